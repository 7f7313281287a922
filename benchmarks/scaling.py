"""Prints how time and bytes grow with ten times the work."""

from common import parse_options, print_head, print_row, ratio
from runs import RunFailed, best_runs, line_steps

GROWING = {"hotloop": "lines", "bigstate": "rows", "fanout": "tasks", "chat": "turns"}


def figures(name, scale, options):
    with best_runs(name, options, scale=scale) as (plain, recorded):
        return line_steps(recorded.trace), plain.cpu, recorded.cpu, recorded.written


def main():
    options = parse_options(__doc__, list(GROWING), rounds=3, scale=1, seconds=300)
    print_head("Growth", "Workload", "Ten times the", "Lines", "Plain time", "Recorded time", "Trace")
    for name in options.names:
        try:
            cells = map(ratio, figures(name, 10, options), figures(name, 1, options))
        except RunFailed as failure:
            cells = "", "", str(failure), ""
        print_row(name, GROWING[name], *cells)


if __name__ == "__main__":
    main()
