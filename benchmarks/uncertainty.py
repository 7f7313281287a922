"""Counts the line steps of a trace that have a marked value in scope, by asking a replay."""

import random
import time
from collections import Counter

from common import driver

# JSON never shortens a value, so a step with megabytes in scope is slow to look at.
PATIENCE_SECONDS = 30
# Enough positions to find the lines among the calls, returns and events.
POSITIONS_PER_SAMPLE = 100


def doubts_at_steps(trace, samples):
    """The doubts about locals and globals, and all that they reach, at each of a uniform sample of line steps."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with driver.Replay(driver.Recording(None, trace, None)) as replay:
        end, found = replay.move("end")["position"], []
        # At random, since a fixed stride could fall on the same line of a loop every time.
        for position in random.Random(0).sample(range(end), min(end, samples * POSITIONS_PER_SAMPLE)):
            if replay.move(f"goto {position}")["kind"] == "line":
                variables = replay.do("locals")["variables"] + replay.do("globals")["variables"]
                found.append({variable["doubt"] for variable in variables})
                if len(found) == samples or time.monotonic() > deadline:
                    break
    return found


def shares(trace, samples):
    """Two cells: the steps where a value may be out of date, and those where a part of one is withheld."""
    steps = doubts_at_steps(trace, samples)
    counts = Counter(doubt for doubts in steps for doubt in doubts if doubt)
    uncertain = counts.pop("interval", 0)
    others = ", ".join(f"{count / len(steps):.0%} {doubt}" for doubt, count in sorted(counts.items()))
    return f"{uncertain / len(steps):.1%} of {len(steps):,}", others or "none"
