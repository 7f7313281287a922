"""Prints how long a live debugger takes to answer, and what breakpoints that never hit cost."""

import itertools
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from common import WORKLOADS, milliseconds, parse_options, print_head, print_row, ratio
from driver import ADB, adb
from frames import SIZE, time_of
from live import Live, place, sessions
from processes import running, until
from screen import ENTER, Screen

SAMPLES = 100

TIMED = """
    import sys, time
    import chat

    def never_called():
        {unreached}

    def prose(seed, real=chat.prose):
        now = time.monotonic()
        return real(seed)  # hit

    chat.prose = prose
    chat.main(4)
    began = time.perf_counter()
    chat.main(chat.SIZE)
    print(time.perf_counter() - began, file=sys.stderr, flush=True)
    if sys.argv[1:]:
        input()
""".format(unreached="\n        ".join(f"n = {number}" for number in range(30)))

UNREACHED = [
    *(f"program.py:{line}" for line in range(6, 36)),
    *(f"{kind} absent{number}" for kind in ("node", "tool", "exception", "state") for number in range(5)),
]
FALSE = [
    *(f"chat.py:{line} if {name} == -{number}" for line, name in ((30, "i"), (52, "chars")) for number in range(1, 21)),
    *(f"tool search if $args['page'] == -{number}" for number in range(1, 11)),
]


def timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def attaching(recording):
    """From starting `adb attach` to its first answer about the program's stack."""
    folder = recording.script.parent
    env = {"ADB_SOCKET_FOLDER": str(folder)}
    with running(*ADB, "record", "program.py", "wait", cwd=folder, env=env) as program:
        program.stderr.readline()
        (session,) = until(lambda: sessions(env))
        for _ in range(SAMPLES):
            began = time.perf_counter()
            with Live(recording, "attach", session["pid"], env=env) as live:
                live.do("where")
                yield time.perf_counter() - began


def commands(recording):
    times = {name: [] for name in ("From a hit to the stop", "A step", "The stack", "A watch")}
    with Live(recording, "run", "program.py") as live:
        live.break_at("hit", "if seed > 0")
        live.do("watch len($state['messages'])")
        for _ in range(2 * SAMPLES):
            live.do("continue")
            waited = time.monotonic() - float(live.value("now"))
            others = (timed(live.do, command) for command in ("step", "where", "print $state['messages'][-1:]"))
            for samples, seconds in zip(times.values(), (waited, *others), strict=True):
                samples.append(seconds)
    return times


def screen_updates(recording):
    """From the key that steps the program to the finished frame, late in the chat."""
    folder = recording.script.parent
    with Screen([*ADB, "run", "--break-at-start", "program.py"], folder, size=SIZE, cwd=folder) as screen:
        screen.wait_for("PRESENT  stopped")
        screen.press(f":break program.py:{recording.line('hit')} if seed == 150{ENTER}c", "seed = 150")
        for _ in range(SAMPLES):
            yield time_of(screen, "s")
        screen.press(f":quit{ENTER}")
        screen.wait_for_exit()


def seconds_with(recording, breakpoints):
    if breakpoints is None:
        printed = adb("record", "-o", "plain.adb", "program.py", cwd=recording.script.parent).stderr
    else:
        with Live(recording, "run", "program.py") as live:
            for trigger in breakpoints:
                live.do(f"break {trigger}")
            reply = live.do("continue")
            assert (reply["stop"]["reason"], reply.get("conditions", [])) == ("end", []), reply
        printed = live.printed
    return next(float(line) for line in printed.splitlines() if not line.startswith("adb"))


def main():
    options = parse_options(__doc__, rounds=9)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        recording = place(Path(name), TIMED)
        shutil.copy(WORKLOADS / "chat.py", name)
        print_head("A live debugger on the chat workload", "", "Median", "95th percentile")
        rows = {"Attaching": list(attaching(recording)), **commands(recording)}
        for title, times in (rows | {"A step on the full screen": list(screen_updates(recording))}).items():
            print_row(title, *map(milliseconds, (statistics.median(times), statistics.quantiles(times, n=20)[-1])))

        print()
        print_head("Fifty breakpoints that never hit", "Breakpoints", "Against `adb record`")
        cases = {"": None, "None": [], "On what never runs": UNREACHED, "With false conditions on what runs": FALSE}
        best = dict.fromkeys(cases, float("inf"))
        for _, (title, breakpoints) in itertools.product(range(options.rounds), cases.items()):
            best[title] = min(best[title], seconds_with(recording, breakpoints))
        for title in filter(None, cases):
            print_row(title, ratio(best[title], best[""]))


if __name__ == "__main__":
    main()
