"""Prints what `adb record` adds to a script that imports LangGraph and runs one node."""

import sys
import tempfile
import time
from pathlib import Path

from common import WORKLOADS, driver, milliseconds, parse_options, print_head, print_row, ratio

SCRIPT = WORKLOADS / "one_node.py"
COMMANDS = (sys.executable, SCRIPT), (Path(sys.executable).with_name("adb"), "record", SCRIPT)


def timed(command):
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        result = driver.run(*command, cwd=folder)
        seconds = time.perf_counter() - started
    assert result.returncode == 0, result.stderr
    return seconds, result.stdout


def main():
    options = parse_options(__doc__, rounds=10)
    # The first round only fills the caches of bytecode and of files.
    rounds = [list(map(timed, COMMANDS)) for _ in range(1 + options.rounds)][1:]
    assert all(plain[1] == recorded[1] for plain, recorded in rounds), "adb changed the script's output"
    plain, recorded = (min(runs)[0] for runs in zip(*rounds, strict=True))
    print_head("Start-up, in wall time", "`python script.py`", "`adb record script.py`", "Added", "Ratio")
    print_row(*map(milliseconds, (plain, recorded, recorded - plain)), ratio(recorded, plain))


if __name__ == "__main__":
    main()
