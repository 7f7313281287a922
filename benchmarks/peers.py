"""Prints what other recorders cost on the same workloads. `make bench` installs them."""

from common import CORE, parse_options, print_head, print_row, ratio, size
from recorders import RECORDERS
from runs import PINS, RunFailed, best_runs


def cell(name, recorder, options):
    if recorder == "SqliteSaver" and name != "chat":  # The others take one step, and no checkpointer.
        return ""
    try:
        with best_runs(name, options, recorder=recorder) as (plain, recorded):
            return f"{ratio(recorded.cpu, plain.cpu)}, {size(recorded.written)}"
    except RunFailed as failure:
        return str(failure)


def main():
    options = parse_options(__doc__, CORE, rounds=3, scale=1, seconds=60)
    print_head("Other recorders, in CPU time of all threads and bytes written", "Recorder", *options.names)
    for recorder in RECORDERS:
        if recorder != "plain":
            label = f"{recorder} {PINS.get(recorder, '')}".strip()
            print_row(label, *(cell(name, recorder, options) for name in options.names))


if __name__ == "__main__":
    main()
