"""Prints how long `adb diff` takes against recording its two traces, as the table in docs/performance.md."""

import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from driver import adb  # noqa: E402

WORKLOAD = ROOT / "fixtures/workloads/rounds.py"
NEVER = 1_000
CASES = {"Nowhere": NEVER, "In the last step": NEVER - 1, "From the first step on": 0}
ROUNDS = 3


def seconds(*arguments, status=0):
    started = time.perf_counter()
    result = adb(*arguments)
    assert result.returncode == status, result.stderr
    return time.perf_counter() - started


def main():
    print(f"Python {sys.version.split()[0]}\n\n| The runs differ | Recording both | Diff | Ratio |\n|---|---|---|---|")
    for name, changed_from in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            traces = {Path(folder, "a.adb"): NEVER, Path(folder, "b.adb"): changed_from}
            recording = sum(
                min(seconds("record", "-o", trace, WORKLOAD, step) for _ in range(ROUNDS))
                for trace, step in traces.items()
            )
            diff = min(seconds("diff", *traces, status=int(changed_from != NEVER)) for _ in range(ROUNDS))
            print(f"| {name} | {recording:.1f} s | {diff:.1f} s | {diff / recording:.2f}x |")


if __name__ == "__main__":
    main()
