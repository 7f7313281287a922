"""Prints what replay commands take on 100,000 and on 10 million lines of hotloop."""

import random
import statistics
import subprocess
import sys
import tempfile
import time

from common import WORKLOADS, driver, milliseconds, parse_options, print_head, print_row, ratio, size
from peak_memory import peak_memory
from runs import line_steps, run_once

MILLIONS_OF_LINES = (0.1, 10)
# The `adb` command, which waits once Python has started, so that the clock can leave that out.
LAUNCHER = "import os; from adb.__main__ import main; print(flush=True); os.read(0, 1); main()"


def place(text):
    lines = (WORKLOADS / "hotloop.py").read_text().splitlines()
    return f"hotloop.py:{next(number for number, line in enumerate(lines, 1) if text in line)}"


IN_NODE, IN_HELPER = place("x = mix("), place("return c ^")
# Each command, the line from which it is given, and what sets its session up.
COMMANDS = {
    "`goto`": (None, None),
    "`step`": ("step", IN_NODE),
    "`reverse-step`": ("reverse-step", IN_NODE),
    "`next`": ("next", IN_NODE),
    "`reverse-next`": ("reverse-next", place("y = x %")),
    "`finish` from a short call": ("finish", IN_HELPER),
    "`reverse-finish` from a short call": ("reverse-finish", IN_HELPER),
    "`finish` from the node": ("finish", IN_NODE),
    "`reverse-finish` from the node": ("reverse-finish", IN_NODE),
    "`where`": ("where", IN_HELPER),
    "`print`": ("print total", IN_NODE),
    "`next` with a watch": ("next", IN_NODE, "watch total + x"),
    "`goto` with a watch": (None, None, "watch total + x"),
    "`last` of a recent change": ("last total", IN_NODE),
    "`last` of a value set at the start": ("last state", IN_NODE),
}


def launch(*arguments):
    command = [sys.executable, "-c", LAUNCHER, *map(str, arguments)]
    process = subprocess.Popen(
        command, env=driver.ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )
    process.stdout.readline()
    return process


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


class Session(driver.Replay):
    """A replay that times its opening, and adds its peak memory to a list."""

    def __init__(self, trace, peaks):
        self.process, self.peaks = launch("replay", trace, "--json"), peaks
        self.opening = seconds(self.do, "\nstart")

    def __exit__(self, *error):
        self.peaks.append(peak_memory(self.process.pid))
        super().__exit__(*error)


def time_command(session, samples, command, line, *set_up):
    """Seconds at each of some scattered positions."""
    end, rng = session.move("end")["position"], random.Random(0)
    for preparation in set_up:
        session.do(preparation)
    for _ in range(samples):
        jump = seconds(session.do, f"goto {int(end * rng.uniform(0.02, 0.98))}")
        if command:
            assert session.move(f"until {line}")["reason"] == "until"
        yield seconds(session.do, command) if command else jump


def time_search(session):
    started = time.perf_counter()
    session.do(f"break {IN_NODE} if i < 0")
    reply = session.do("continue")
    assert reply["stop"]["reason"] == "end", reply
    assert not reply.get("conditions"), reply
    return time.perf_counter() - started


def time_check(trace):
    process = launch("check", trace, "--json")
    elapsed = seconds(process.communicate, "\n")
    assert process.returncode == 0
    return elapsed


def one_round(trace, samples, peaks):
    """The times of each row. Each has a new process, so that none finds the caches as another left them."""
    with Session(trace, peaks) as session:
        times = {"Opening": [session.opening]}
    for label, case in COMMANDS.items():
        with Session(trace, peaks) as session:
            times[label] = list(time_command(session, samples, *case))
    with Session(trace, peaks) as session:
        times["Searching the whole run with a condition"] = [time_search(session)]
    return times | {"`adb check`": [time_check(trace)]}


def measure(millions, options):
    """The number of lines, each row's times in its best round, and the peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        run, peaks = run_once("hotloop", "adb", millions * options.scale, folder, options.seconds), []
        rounds = [one_round(run.trace, options.samples, peaks) for _ in range(options.rounds)]
        best = {label: min((times[label] for times in rounds), key=sum) for label in rounds[0]}
        return line_steps(run.trace), best | {"Recording the run, for comparison": [run.wall]}, max(peaks)


def main():
    options = parse_options(__doc__, rounds=3, scale=1, seconds=600, samples=50)
    lines, (small, large), peaks = zip(*(measure(millions, options) for millions in MILLIONS_OF_LINES), strict=True)
    print_head("Replay, in wall time", "Command", *(f"{count:,} lines" for count in lines), "Ratio", "Slowest")
    for label in small:
        means = statistics.mean(small[label]), statistics.mean(large[label])
        slowest = milliseconds(max(large[label])) if len(large[label]) > 1 else ""
        print_row(label, *map(milliseconds, means), ratio(*reversed(means)), slowest)
    print_row("Peak resident memory", *map(size, peaks), ratio(*reversed(peaks)), "")
    start = min(seconds(driver.adb, "--version") for _ in range(options.rounds))
    print(f"\nNo figure includes starting Python and loading adb, which takes {milliseconds(start)} for a command.")


if __name__ == "__main__":
    main()
