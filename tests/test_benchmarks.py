"""The benchmarks' count of uncertain steps, which would look just as good if it could see nothing."""

import sys

import pytest
from driver import ROOT, record, run

HIDDEN_CHANGE = """
    def fill():
        box = {"shelves": [[]]}
        for _ in map(box["shelves"][0].append, range(20)):
            pass

    fill()
"""


@pytest.mark.parametrize(("flags", "is_uncertain"), [((), True), (("--exact",), False)])
def test_doubt_deep_inside_a_local_counts(tmp_path, flags, is_uncertain):
    trace = record(tmp_path, HIDDEN_CHANGE, *flags, env={"ADB_SWEEP_BUDGET": "0"}).trace
    count = "import sys, uncertainty; print(uncertainty.shares(sys.argv[1], 1000)[0])"
    result = run(sys.executable, "-c", count, trace, cwd=ROOT / "benchmarks")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("0.0%") != is_uncertain
