"""What the benchmarks share: paths, options and Markdown."""

import argparse
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = ROOT / "fixtures/workloads"
CORE = ("chat", "fanout", "hotloop", "bigstate", "libcall")

sys.path.insert(0, str(ROOT / "tests"))
import driver  # noqa: E402

# Or every process would compile LangGraph anew.
driver.ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)

OPTIONS = {
    "rounds": (int, "how many runs to take the best of"),
    "scale": (float, "a factor for the workloads' sizes"),
    "seconds": (float, "the time cap of a run"),
    "samples": (int, "how many steps to look at"),
}


def parse_options(description, workloads=(), **defaults):
    """Offers the options that are given defaults, and a choice among the workloads."""
    parser = argparse.ArgumentParser(description=description)
    for name, default in defaults.items():
        kind, meaning = OPTIONS[name]
        parser.add_argument(f"--{name}", type=kind, default=default, help=f"{meaning} (default: {default})")
    if workloads:
        parser.add_argument("names", nargs="*", default=workloads, help=f"some of: {', '.join(workloads)}")
    options = parser.parse_args()
    if workloads and (unknown := set(options.names) - set(workloads)):
        parser.error(f"no workload {', '.join(sorted(unknown))}: choose from {', '.join(workloads)}")
    return options


def print_head(title, *columns):
    print(f"{title}, on Python {sys.version.split()[0]}:\n")
    print_row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def figure(number):
    """Three significant digits, and never an exponent."""
    return f"{number:,.{0 if abs(number) >= 100 else 1 if abs(number) >= 10 else 2}f}"


def ratio(larger, smaller):
    return f"{figure(larger / smaller)}×"


def milliseconds(seconds):
    return f"{figure(seconds * 1000)} ms"


def size(count):
    return f"{figure(count / 1e6)} MB" if abs(count) >= 1e6 else f"{count / 1e3:.0f} kB"
