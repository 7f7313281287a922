"""Prints the recorder's extra memory on hotloop, up to 50 million lines."""

from common import parse_options, print_head, print_row, size
from runs import best_runs, line_steps

MILLIONS_OF_LINES = (0.5, 5, 50)


def main():
    options = parse_options(__doc__, rounds=1, scale=1, seconds=600)
    print_head("Peak resident memory", "Lines", "Plain", "Recorded", "Extra", "Trace")
    for millions in MILLIONS_OF_LINES:
        with best_runs("hotloop", options, scale=millions) as (plain, recorded):
            sizes = plain.memory, recorded.memory, recorded.memory - plain.memory, recorded.written
            print_row(f"{line_steps(recorded.trace):,}", *map(size, sizes))


if __name__ == "__main__":
    main()
