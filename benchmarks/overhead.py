"""Prints what recording costs on each workload, as the table in docs/performance.md."""

import contextlib
import importlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import adb

WORKLOADS = ("chat", "fanout", "hotloop", "bigstate", "libcall")
FOLDER = Path(__file__).parent.parent / "fixtures/workloads"
ROUNDS = 5
WARM_UP_SIZE = 10


def measure_here(name: str, trace: str | None = None) -> float:
    """CPU seconds of all threads, with starting the recorder and closing the file but without imports."""
    sys.path.insert(0, str(FOLDER))
    workload = importlib.import_module(name)
    for size in (WARM_UP_SIZE, workload.SIZE):
        started = time.process_time()
        with adb.record(trace) if trace else contextlib.nullcontext():
            workload.main(size)
    return time.process_time() - started


def measure_in_new_process(*arguments: str) -> float:
    return float(subprocess.run([sys.executable, __file__, *arguments], capture_output=True, check=True).stdout)


def main() -> None:
    print(f"Python {sys.version.split()[0]}\n\n| Workload | Plain | Recorded | Trace |\n|---|---|---|---|")
    for name in WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "trace.adb")
            rounds = [(measure_in_new_process(name), measure_in_new_process(name, str(trace))) for _ in range(ROUNDS)]
            plain, recorded = map(min, zip(*rounds, strict=True))
            print(f"| {name} | {plain * 1000:.0f} ms | {recorded / plain:.1f}x | {trace.stat().st_size // 1000} kB |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(measure_here(*sys.argv[1:]))
    else:
        main()
