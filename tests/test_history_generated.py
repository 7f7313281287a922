"""`last` and `history` find just the changes that printing a value at every position of a generated program finds."""

import os
from itertools import pairwise

import pytest
from driver import adb, json_lines, record
from program_generator import generate

SEEDS = range(int(os.environ.get("ADB_TEST_SEEDS", "3")))

EXPRESSIONS = [
    *("xs", "ys", "wide", "table", "box", "slim", "queue", "ring", "groups", "ordered", "data", "text", "n", "shared"),
    *("SEEN", "TOTAL", "xs[0]", "ys[-1]", "box.items[0]", "table['b']", "len(xs) + n", "[xs, box.count]", "ys[1:]"),
    *("table.items()", "[item for item in ys if item]"),
]


def ask(recording, commands):
    replies = json_lines(adb("replay", recording.trace, "--json", stdin="\n".join(commands)))
    assert len(replies) == len(commands)
    return replies


def stacks_in_main(recording):
    """The stack at each position from the call of `main` to its return."""
    (end,) = ask(recording, ["end"])
    replies = ask(recording, [command for at in range(end["stop"]["position"]) for command in (f"goto {at}", "where")])
    stacks = {reply["position"]: reply["stack"] for reply in replies[1::2]}
    return {position: stack for position, stack in stacks.items() if any(it["function"] == "main" for it in stack)}


def brute_force(recording, stacks):
    """For each expression, the positions at which it prints something else than at the one before."""
    commands = []
    for position, stack in stacks.items():
        (level,) = [level["index"] for level in stack if level["function"] == "main"]
        commands += [f"goto {position}", f"frame {level}", *(f"print {it}" for it in EXPRESSIONS)]
    replies, stride = ask(recording, commands), 2 + len(EXPRESSIONS)
    changes = {}
    for index, expression in enumerate(EXPRESSIONS, 2):
        values = zip(stacks, (reply.get("repr") for reply in replies[index::stride]), strict=True)
        changes[expression] = [position for (_, old), (position, new) in pairwise(values) if old != new]
    return changes


def history(replay, expression, stacks):
    reply = replay.do(f"history {expression}")
    rows = reply["changes"] if reply["omitted"] == 0 else []
    while len(rows) < reply["total"]:
        rows += replay.do(f"history {expression} from {len(rows) + 1}")["changes"]
    return [row for row in rows if min(stacks) < row["shown_at"] <= max(stacks)]


@pytest.mark.parametrize("seed", SEEDS)
def test_last_and_history_agree_with_brute_force(seed, tmp_path):
    recording = record(tmp_path, generate(seed), "--exact")
    stacks = stacks_in_main(recording)
    truth = brute_force(recording, stacks)
    assert sum(map(len, truth.values())) > 2 * len(EXPRESSIONS)
    with recording.replay() as replay:
        for expression, positions in truth.items():
            replay.do(f"goto {max(stacks)}")
            rows = history(replay, expression, stacks)
            assert [row["shown_at"] for row in rows] == positions, expression
            for row in reversed(rows):
                reply = replay.do(f"last {expression}")
                assert reply["change"] | {"number": row["number"]} == row, expression
                assert reply["stop"]["position"] == row["position"] < row["shown_at"]
                assert reply["stop"]["kind"] == "line", (expression, row)
                # The line is still running, or has only just ended, when the change shows.
                running = [(it["name"], it["line"]) for it in stacks[row["shown_at"] - 1]]
                assert (row["function"], row["line"]) in running, (expression, row)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_change_that_was_found_late_is_bracketed(seed, tmp_path_factory):
    exact = record(tmp_path_factory.mktemp("exact"), generate(seed), "--exact")
    sparing = record(tmp_path_factory.mktemp("sparing"), generate(seed), env={"ADB_SWEEP_BUDGET": "0"})
    stacks = stacks_in_main(exact)
    with exact.replay() as knowing, sparing.replay() as guessing:
        for replay in (knowing, guessing):
            replay.do(f"goto {max(stacks)}")
        for expression in ("wide", "table", "box", "queue", "groups", "SEEN"):
            truth = {row["shown_at"]: row["position"] for row in history(knowing, expression, stacks)}
            for row in history(guessing, expression, stacks):
                if row["interval"] is None:
                    assert truth.get(row["shown_at"]) == row["position"], (expression, row)
                else:
                    start, end = row["interval"]
                    assert any(start < position <= end for position in truth), (expression, row)
