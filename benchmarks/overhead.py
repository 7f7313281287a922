"""Prints what recording costs on each workload, as the tables in docs/performance.md."""

from common import CORE, milliseconds, parse_options, print_head, print_row, ratio, size
from runs import RunFailed, best_runs, line_steps
from uncertainty import shares

# Each table's title, clock and workloads.
TABLES = [
    ("Recording, in CPU time of all threads", "cpu", CORE),
    ("Recording an agent that waits for its model, in wall time", "wall", ("create_agent",)),
    (
        "Recording what else agents hold, in CPU time of all threads",
        "cpu",
        ("document", "embeddings", "dataframe", "tokens", "recursion", "threads"),
    ),
]
COLUMNS = ("Workload", "Lines", "Plain", "Recorded", "Added", "Trace", "Uncertain steps", "Other marks")


def cells(name, clock, options):
    try:
        with best_runs(name, options, clock=clock) as (plain, recorded):
            before, after = getattr(plain, clock), getattr(recorded, clock)
            return (
                f"{line_steps(recorded.trace):,}",
                milliseconds(before),
                ratio(after, before),
                milliseconds(after - before),
                size(recorded.written),
                *(shares(recorded.trace, options.samples) if options.samples else ("", "")),
            )
    except RunFailed as failure:
        return "", "", str(failure), "", "", "", ""


def main():
    everything = [name for *_, names in TABLES for name in names]
    options = parse_options(__doc__, everything, rounds=5, scale=1, seconds=60, samples=1000)
    for title, clock, names in TABLES:
        if chosen := [name for name in names if name in options.names]:
            print_head(title, *COLUMNS)
            for name in chosen:
                print_row(name, *cells(name, clock, options))
            print()


if __name__ == "__main__":
    main()
