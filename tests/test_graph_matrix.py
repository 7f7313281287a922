"""Every shape of graph through every entry point, on the newest LangGraph and on the oldest that adb supports."""

import ast
import json
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from driver import PROGRAMS, adb, json_lines, run

OLDEST = Path(sys.prefix, "oldest/site-packages")
LACKING = {"newest": [], "oldest": ["timeout", "error_handler", "delta_channel"]}
DEBUG_KINDS = {"task": "task", "task_result": "task_result", "checkpoint_saved": "checkpoint"}

# What differs between any two runs: ids, times and addresses.
VOLATILE = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b|\d{4}-\d\d-\d\dT[\d:.+]+|0x[0-9a-f]+|elapsed: [\d.]+"
)


def steady(text):
    return VOLATILE.sub("?", text)


def outcome(run):
    got = [steady(chunk) for chunk in run["got"]]
    return sorted(got) if run["is_racy"] else got


class Canonical(ast.NodeTransformer):
    """Evens out the order of dicts, and the empty or constant fields that a message's own `repr` leaves out."""

    def visit_Dict(self, node):
        entries = sorted(zip(node.keys, map(self.visit, node.values), strict=True), key=lambda entry: entry[0].value)
        return ast.Dict([key for key, _ in entries], [value for _, value in entries])

    def visit_Call(self, node):
        implied = ("None", "[]", "{}", "False", "'success'", "'?'")
        if "Message" in node.func.id:
            kept = [field for field in node.keywords if field.arg != "type" and ast.unparse(field.value) not in implied]
            node.keywords = sorted(kept, key=lambda field: field.arg)
        return self.generic_visit(node)


@cache
def canonical(payload):
    return ast.unparse(Canonical().visit(ast.parse(payload)))


def tally(debug_events, mask=steady):
    return Counter((kind, step, canonical(mask(payload))) for kind, step, payload in debug_events)


def events_by_cell(trace):
    """Each cell writes its name as it begins."""
    result = adb("events", trace, "--json", "--values", "--kind", ",".join(["output", "custom_stream", *DEBUG_KINDS]))
    assert (result.returncode, result.stderr) == (0, "")
    cells = {}
    for event in json_lines(result):
        kind, fields = event["kind"], {name: value["repr"] for name, value in event["fields"].items()}
        if kind == "output":
            cell = cells[ast.literal_eval(fields["text"]).strip()] = {"debug": [], "written": []}
        elif kind == "custom_stream":
            cell["written"].append(fields["data"])
        else:
            cell["debug"].append([DEBUG_KINDS[kind], int(fields["step"]), fields["payload"]])
    return cells


def difference(actual, expected):
    surplus, lack = Counter(actual) - Counter(expected), Counter(expected) - Counter(actual)
    return f"  has {list(surplus)}\n  lacks {list(lack)}" if surplus or lack else f"  is {actual}\n  not {expected}"


def comparisons(name, cells, events):
    """What should be equal in one cell, as (subject, actual, expected)."""
    plain, recorded = cells[name]["plain"], cells[name]["recorded"]
    yield "output", outcome(recorded), outcome(plain)
    yield "custom stream", sorted(events["written"]), sorted(repr({"in": node}) for node in recorded["written"])
    if name.endswith(("debug subgraphs", "all subgraphs")):
        yield "debug events, ids and all", tally(events["debug"], str), tally(recorded["debug"], str)
    # A model's reply shows whether it was streamed.
    mode = "all" if "streamed" in str(events["debug"]) else "debug"
    reference = cells[f"{'astream' if name.startswith('a') else 'stream'} {mode} subgraphs"]["plain"]
    actual, expected = tally(events["debug"]), tally(reference["debug"])
    if name.endswith("batch"):
        yield "debug events", set(actual), set(expected)
    elif name.endswith("abandoned"):
        yield "debug events that no whole run has", actual - expected, Counter()
    elif not name.endswith("cancelled"):
        yield "debug events", actual, expected


@pytest.mark.parametrize("version", ["newest", pytest.param("oldest", marks=pytest.mark.any_backend)])
def test_every_cell_gives_what_it_does_without_adb_and_records_the_debug_stream(version, tmp_path):
    assert OLDEST.is_dir(), "make test-python installs the oldest LangGraph"
    environment = {"PYTHONPATH": str(OLDEST)} if version == "oldest" else {}
    result = run(sys.executable, PROGRAMS / "matrix/cells.py", *LACKING[version], cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert re.findall("^adb: (?!recorded).*", result.stderr, re.MULTILINE) == []
    check(tmp_path, version)


def check(folder, version):
    report = json.loads((folder / "cells.json").read_text())
    assert (report["version"] == "0.6.11") == (version == "oldest")
    faults = []
    for shape, cells in report["shapes"].items():
        events = events_by_cell(folder / f"{shape}.adb")
        assert events["astream debug subgraphs"]["debug"]
        assert ("raised" in str(cells["ainvoke"]["plain"]["got"])) == (shape in ("failure", "timeout")), shape
        faults += [
            f"{shape} through {name}: {subject}\n{difference(actual, expected)}"
            for name in cells
            for subject, actual, expected in comparisons(name, cells, events[name])
            if actual != expected
        ]
    assert not faults, "\n".join(faults)
