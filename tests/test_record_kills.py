"""However a recorded program dies, its trace opens, says that it is unfinished, and shows no wrong value."""

import hashlib
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from driver import ADB, adb, json_lines
from processes import info, running, value_at, write

DOOMED = """
import ctypes, os, resource, signal, sys, time
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
notes = ["first"]
notes.append("last")
time.sleep(3)  # waiting
eval(sys.argv[1])
"""

DEATHS = {
    "os.kill(os.getpid(), signal.SIGKILL)": -signal.SIGKILL,
    "os.killpg(0, signal.SIGKILL)": -signal.SIGKILL,
    "os.kill(os.getpid(), signal.SIGTERM)": -signal.SIGTERM,
    "ctypes.string_at(0)": -signal.SIGSEGV,
    "os.abort()": -signal.SIGABRT,
    "os._exit(7)": 7,
}

# Text that does not compress keeps the writer busy, and the sleep leaves the processor to the other recordings.
BUSY = """
import hashlib, itertools, time
recent = []
print("ready", flush=True)
for turn in itertools.count():
    text = hashlib.shake_128(b"%d" % turn).hexdigest(8000)
    recent.append(turn)
    del recent[:-3]
    time.sleep(0.002)
"""


def test_each_death_leaves_a_trace_with_what_came_before(tmp_path):
    write(tmp_path, doomed=DOOMED)

    def die(number, death):
        trace = tmp_path / f"{number}.adb"
        with running(*ADB, "record", "-o", trace, "doomed.py", death, cwd=tmp_path) as process:
            process.communicate(timeout=60)
        assert process.returncode == DEATHS[death]
        assert info(trace)["status"] == "unfinished", death
        assert value_at(tmp_path / "doomed.py", trace, "waiting", "notes") == "['first', 'last']"

    with ThreadPoolExecutor(len(DEATHS)) as pool:
        list(pool.map(die, range(len(DEATHS)), DEATHS))


def last_turn(trace):
    """The last turn that a trace holds, with its values checked: -1 if there is none, and None if it does not open."""
    commands = ["break busy.py:9", "end", "reverse-continue", "print turn", "print text", "print recent"]
    result = adb("replay", trace, "--json", stdin="\n".join(commands))
    if result.returncode == 2:
        # A commit writes the header before it lengthens the file, so one that was cut short can look like either.
        assert "is damaged" in result.stderr or ("is truncated" in result.stderr and "-journal" in result.stderr)
        return None
    assert "unfinished" in result.stderr
    _, _, moved, turn, text, recent = replies = json_lines(result)
    if any("is damaged" in reply.get("error", "") for reply in replies):
        return None
    if moved["stop"]["reason"] != "breakpoint":
        return -1
    last = int(turn["repr"])
    assert text["repr"] == repr(hashlib.shake_128(b"%d" % last).hexdigest(8000))
    assert recent["repr"] == repr(list(range(last + 1))[-3:]) or not recent["certain"]
    return last


def kill_a_busy_recording(folder, moment):
    """Returns what the trace holds with its journal beside it, whether it has one, and what it holds alone."""
    folder.mkdir()
    write(folder, busy=BUSY)
    with running(*ADB, "record", "busy.py", cwd=folder, preexec_fn=None) as process:
        assert process.stdout.readline() == "ready\n"
        time.sleep(moment)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate(timeout=60)
    has_journal = (folder / "trace.adb-journal").exists()
    whole = last_turn(folder / "trace.adb")
    alone = last_turn(shutil.copy(folder / "trace.adb", folder / "alone.adb")) if has_journal else whole
    shutil.rmtree(folder)
    return whole, has_journal, alone


def test_a_busy_recording_opens_after_a_kill_at_any_of_100_moments(tmp_path):
    chance = random.Random(0)
    moments = [chance.uniform(0, 1.5) for _ in range(100)]
    with ThreadPoolExecutor(8) as pool:
        outcomes = pool.map(kill_a_busy_recording, [tmp_path / str(number) for number in range(100)], moments)
        whole, journals, alone = zip(*outcomes, strict=True)
    assert None not in whole
    assert max(whole) > 0
    print(f"{sum(journals)} of 100 left a journal, {100 - alone.count(None)} open without it")
    print(f"{100 - whole.count(-1)} hold values")
