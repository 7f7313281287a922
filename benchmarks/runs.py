"""Runs workloads in new processes, under caps on time, memory and disk."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from common import ROOT, WORKLOADS, driver, size
from peak_memory import peak_memory

PEERS = Path(os.environ.get("BENCH_PEERS", Path(sys.prefix, "peers")))
PINS = dict(
    line.split("==") for line in (ROOT / "requirements/peers.txt").read_text().splitlines() if not line.startswith("#")
)
NEEDS = {"dataframe": "pandas"}
MEMORY_CAP, DISK_CAP = 4e9, 2e9
POLL_SECONDS = 0.2
# A run that takes longer is not repeated: noise matters little there, and the peers would take an hour.
LONG_SECONDS = 10


class RunFailed(Exception):
    """Its text fits a table's cell."""


@dataclass
class Run:
    cpu: float
    wall: float
    memory: int
    result: str
    written: int
    trace: Path


def bytes_in(folder):
    total = 0
    for file in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):  # Journals come and go.
            total += file.stat().st_size if file.is_file() else 0
    return total


def environment(name, recorder):
    folders = [WORKLOADS]
    for package in PINS.keys() & {recorder, NEEDS.get(name)}:
        folders.append(PEERS / package / "site-packages")
        if not folders[-1].is_dir():
            raise RunFailed("does not install" if package == recorder else f"needs {package}")
    variables = {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    if budget := os.environ.get("ADB_SWEEP_BUDGET"):  # For seeing that uncertainty is really counted.
        variables["ADB_SWEEP_BUDGET"] = budget
    return driver.ENVIRONMENT | variables


def wait_within_caps(process, folder, seconds):
    deadline = time.monotonic() + seconds
    try:
        while process.poll() is None:
            if time.monotonic() > deadline:
                raise RunFailed(f"over {seconds:g} s")
            if peak_memory(process.pid) > MEMORY_CAP:
                raise RunFailed("out of memory")
            if bytes_in(folder) > DISK_CAP:
                raise RunFailed(f"over {size(DISK_CAP)}")
            time.sleep(POLL_SECONDS)
    finally:
        with contextlib.suppress(ProcessLookupError):  # The whole group, as py-tt-debug forks.
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run_once(name, recorder, scale, parent, seconds):
    """Leaves what the recorder wrote in a new folder under `parent`."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    for part in ("warm-up", "timed"):
        (folder / part).mkdir()
    command = [sys.executable, ROOT / "benchmarks/measure.py", name, recorder, str(scale), folder]
    output, errors = folder / "stdout", folder / "stderr"
    with output.open("w") as stdout, errors.open("w") as stderr:
        process = subprocess.Popen(
            command, env=environment(name, recorder), stdout=stdout, stderr=stderr, process_group=0
        )
    wait_within_caps(process, folder, seconds)
    if process.returncode:
        cause = errors.read_text(errors="replace").strip().rpartition("\n")[2] or f"status {process.returncode}"
        print(f"{name} under {recorder}: {cause}", file=sys.stderr)
        raise RunFailed("not supported" if cause.startswith("NotImplementedError") else "crashes")
    figures = json.loads(output.read_text().splitlines()[-1])
    return Run(**figures, written=bytes_in(folder / "timed"), trace=folder / "timed/trace.adb")


@contextlib.contextmanager
def best_runs(name, options, *, recorder="adb", scale=1, clock="cpu"):
    """The fastest plain and recorded runs, which take turns so that noise meets both. The trace lasts for the block."""
    with tempfile.TemporaryDirectory() as folder:
        plain, recorded = [], []
        for _ in range(options.rounds):
            recorded.append(run_once(name, recorder, scale * options.scale, folder, options.seconds))
            plain.append(run_once(name, "plain", scale * options.scale, folder, options.seconds))
            if recorded[-1].result != plain[-1].result:
                if recorder == "adb":
                    sys.exit(f"adb changed the result of {name} from {plain[-1].result} to {recorded[-1].result}")
                raise RunFailed("changes the result")
            if recorded[-1].wall > LONG_SECONDS:
                break
        yield [min(runs, key=lambda run: getattr(run, clock)) for runs in (plain, recorded)]


def line_steps(trace):
    """How many lines a trace holds. It must be whole, or its cost would be understated."""
    (info,) = driver.json_lines(driver.adb("info", trace, "--json"))
    if info["status"] != "finished" or info["gaps"] or info.get("part"):
        sys.exit(f"The trace is not whole: {info}")
    return info["line_steps"]
