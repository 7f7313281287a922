"""Prints how time and bytes grow with ten times the work."""

from common import parse_options, print_head, print_row, ratio
from runs import RunFailed, best_runs, line_steps
from uncertainty import shares

# What grows, and the smaller of the two scales.
GROWING = {
    "hotloop": ("lines", 1),
    "bigstate": ("rows", 1),
    "fanout": ("tasks", 1),
    "chat": ("turns", 1),
    "document": ("text", 0.1),
    "embeddings": ("floats", 1),
    "dataframe": ("rows", 0.1),
    "tokens": ("tokens", 0.1),
    "recursion": ("depth", 0.1),
    "threads": ("lines", 1),
}
COLUMNS = ("Workload", "Ten times the", "Lines", "Plain time", "Recorded time", "Trace", "Uncertain steps")


def measure(name, scale, options):
    with best_runs(name, options, scale=scale) as (plain, recorded):
        uncertain = shares(recorded.trace, options.samples)[0]
        return (line_steps(recorded.trace), plain.cpu, recorded.cpu, recorded.written), uncertain


def main():
    options = parse_options(__doc__, list(GROWING), rounds=3, scale=1, seconds=300, samples=200)
    print_head("Growth", *COLUMNS)
    for name in options.names:
        unit, scale = GROWING[name]
        try:
            (small, _), (large, uncertain) = (measure(name, scale * times, options) for times in (1, 10))
            cells = *map(ratio, large, small), uncertain
        except RunFailed as failure:
            cells = "", "", str(failure), "", ""
        print_row(name, unit, *cells)


if __name__ == "__main__":
    main()
