"""Every value at every line of a generated program is what `sys.settrace` saw, or is marked."""

import json
import os
import sys

import pytest
from driver import ROOT, adb, json_lines, record, run
from program_generator import generate

SEEDS = range(int(os.environ.get("ADB_TEST_SEEDS", "3")))

# The flags, the environment, and the share of values that may be marked as uncertain.
MODES = {
    "exact": (["--exact"], {}, 0),
    "default": ([], {}, 0.02),
    "probes alone": ([], {"ADB_SWEEP_BUDGET": "0"}, 0.25),
    "public API": (["--exact"], {"ADB_PORTABLE_FRAMES": "1"}, 0),
}


def ask(recording, commands):
    replies = json_lines(adb("replay", recording.trace, "--json", stdin="\n".join(commands)))
    assert len(replies) == len(commands)
    return replies


def line_stops(recording, truth):
    breaks = [f"break program.py:{line}" for line in {line for line, _ in truth}]
    *moves, last = ask(recording, breaks + ["continue"] * (len(truth) + 1))[len(breaks) :]
    assert last["stop"]["reason"] == "end"
    return [move["stop"] for move in moves]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", SEEDS)
def test_values_are_true_or_marked(seed, mode, tmp_path):
    flags, environment, tolerated = MODES[mode]
    recording = record(tmp_path, generate(seed), *flags, env=environment)
    oracle = run(sys.executable, ROOT / "tests/oracle.py", recording.script)
    assert oracle.returncode == 0, oracle.stderr
    truth = json.loads(oracle.stdout)

    stops = line_stops(recording, truth)
    assert [stop["line"] for stop in stops] == [line for line, _ in truth]

    # Backward, so that no answer can lean on the one before.
    questions = []
    for stop, (line, values) in reversed(list(zip(stops, truth, strict=True))):
        questions.append((f"goto {stop['position']}", line, None))
        questions += [(f"print {name}", line, value) for name, value in values.items()]
    uncertain = 0
    for (command, line, value), reply in zip(questions, ask(recording, [q[0] for q in questions]), strict=True):
        assert reply["ok"], f"line {line}: {command}: {reply}"
        if value is not None:
            uncertain += not reply["certain"]
            assert reply["repr"] == value or not reply["certain"], f"line {line}: {command}"
    assert len(questions) > 2000
    assert uncertain <= tolerated * len(questions)
