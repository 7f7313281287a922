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
from screen import DOWN, END_OF_FRAME, ENTER, RIGHT, Screen, mouse  # noqa: E402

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
    """Each with the keys that set it up, a text that shows that they did, and the keys that are timed."""
    choose = random.Random(0).choice

    def some(*keys):
        return [choose(keys) for _ in range(PRESSES)]

    in_the_loop = [*typed("end", "reverse-until crowded.py:26"), "5", DOWN, RIGHT, DOWN, RIGHT]
    in_the_fan = typed("start", "until work")
    at_the_chats_end = [*in_the_fan, *typed("reverse-until agent")]
    back_and_forth = [","] * 75 + ["."] * 75 + some("n", "N")[:50]
    clicks = some(*(mouse(0, column, SIZE[1] - 3) for column in range(6, SIZE[0])))
    return {
        "Stepping with the list open": (in_the_loop, "▸ [1] = {'id': 1", some(*"nsNS")),
        "Scrolling the list": (in_the_loop, "▸ [1] = {'id': 1", some(DOWN, PAGE_DOWN)),
        "Clicking anywhere on the timeline": (in_the_loop, "▸ [1] = {'id': 1", clicks),
        "Node to node, with Messages and State": ([*at_the_chats_end, "]"], "9 messages", back_and_forth),
        "Node to node, with Prompt and Diff": ([*at_the_chats_end, "]]6]"], "+ messages[", back_and_forth),
        "Through the parallel tasks": (in_the_fan, "× work", some(*"...,ns")),
        "Continuing among 50 breakpoints": (
            [*breakpoints(trace), *in_the_fan, "4]]"],
            "● 1 on any node",
            ["C"] * 40 + ["c"] * 80 + [">"] + ["C"] * 79,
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
    for name, (set_up, proof, keys) in scenarios(trace).items():
        with tempfile.TemporaryDirectory() as home, Screen.replay(trace, home, size=SIZE) as screen:
            screen.press("".join(set_up) + ":ready", ": ready")
            screen.press("\x03", "q quit", proof)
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
