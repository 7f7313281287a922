"""Prints the time from a key to its finished frame on a real terminal, as the table in docs/performance.md."""

import os
import random
import select
import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from driver import adb, json_lines  # noqa: E402
from screen import DOWN, END_OF_FRAME, ENTER, HOME, RIGHT, Screen, mouse  # noqa: E402

# Lines, items of the list, messages and parallel tasks.
SMALL, LARGE = (10_000, 100, 100, 20), (10_000_000, 10_000, 1_000, 200)
SIZE = (200, 50)
PRESSES = 200
KEY_REPEAT = 1 / 30
PAGE_DOWN = "\x1b[6~"


def typed(*commands):
    return [f":{command}{ENTER}" for command in commands]


def breakpoints(trace):
    """Fifty: on every line that ran, on nodes, tools and models, and with conditions."""
    files = ("crowded.py", "chat.py", "fanout.py")
    listings = json_lines(adb("replay", trace, "--json", *(f"-clist {file}:1,200" for file in files)))
    lines = [
        f"{listing['file']}:{line['line']}" for listing in listings for line in listing["lines"] if line["runs"] > 1
    ]
    places = ["node", "tool", "llm", "crowded.py:24 if i % 1000 == 7", "crowded.py:26 if row['id'] == 0", *lines]
    return typed(*(f"break {place}" for place in (places * 2)[:50]))


def scenarios(trace):
    """Each with the keys that set it up, and those that are timed."""
    choose = random.Random(0).choice
    in_the_loop = [*typed("end", "reverse-until crowded.py:26"), "5", HOME, DOWN, RIGHT, DOWN, RIGHT]
    at_the_chats_end = typed("until work", "reverse-until agent")
    walk = [choose("nsNS") for _ in range(PRESSES)]
    back_and_forth = [","] * 75 + ["."] * 75 + [choose("nN") for _ in range(50)]
    clicks = [mouse(0, choose(range(6, SIZE[0])), SIZE[1] - 3) for _ in range(PRESSES)]
    return {
        "Stepping with the list open": (in_the_loop, walk),
        "Scrolling the list": (in_the_loop, [choose([DOWN, PAGE_DOWN]) for _ in range(PRESSES)]),
        "Clicking anywhere on the timeline": (in_the_loop, clicks),
        "Node to node, with Messages and State": ([*at_the_chats_end, "]"], back_and_forth),
        "Node to node, with Prompt and Diff": ([*at_the_chats_end, "]", "]", "6", "]"], back_and_forth),
        "Through the parallel tasks": (typed("until work"), [choose("..,ns") for _ in range(PRESSES)]),
        "Continuing among 50 breakpoints": (
            [*breakpoints(trace), *typed("until work"), "4", "]", "]"],
            ["C"] * 60 + [">"] + ["C"] * 80 + ["c"] * 59,
        ),
    }


def time_of(screen, key):
    """Seconds until the end of the next frame. Nothing is emulated meanwhile, so only adb is timed."""
    time.sleep(KEY_REPEAT)
    while select.select([screen.ours], [], [], 0)[0]:
        os.read(screen.ours, 1 << 20)
    received, started = b"", time.perf_counter()
    os.write(screen.ours, key.encode())
    while END_OF_FRAME not in received:
        received += os.read(screen.ours, 1 << 20)
    return time.perf_counter() - started


def measure(trace):
    """The 95th percentile and the slowest of each scenario, in milliseconds."""
    for name, (set_up, keys) in scenarios(trace).items():
        with tempfile.TemporaryDirectory() as home, Screen.replay(trace, home, size=SIZE) as screen:
            screen.press("".join(set_up) + ":ready", ": ready")
            screen.press("\x03", "q quit")
            times = [1000 * time_of(screen, key) for key in keys]
        yield name, statistics.quantiles(times, n=20)[-1], max(times)


def main():
    print("| Keys | Small trace | Large trace | Ratio | Slowest |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        traces = [Path(folder, name) for name in ("small.adb", "large.adb")]
        for trace, sizes in zip(traces, (SMALL, LARGE), strict=True):
            adb("record", "-o", trace, ROOT / "fixtures/workloads/crowded.py", *sizes).check_returncode()
        for (name, small, _), (_, large, slowest) in zip(*map(measure, traces), strict=True):
            print(f"| {name} | {small:.1f} ms | {large:.1f} ms | {large / small:.1f}x | {slowest:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
