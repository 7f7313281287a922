"""The rules about state and routes, each on graphs that have its fault and on healthy twins of those.

A case is a function in `programs/findings_graph`. Its docstring is `Healthy…`, or else has a line `KIND: TEXT` for each
finding. `…` in the text stands for anything, and may begin a further line. The first finding is on the case's line that
ends in `# look`, if it has one.
"""

import ast
import re
import sys
from pathlib import Path

import pytest
from driver import PROGRAMS, json_lines, run

CASES = PROGRAMS / "findings_graph"
OLDEST = Path(sys.prefix, "oldest/site-packages")
MODULES = sorted(path.stem for path in CASES.glob("*.py") if path.stem not in ("kit", "record"))


# These raise without adb too, as that LangGraph does not read the lazy annotations of Python 3.14.
BEYOND_THE_OLDEST = {
    "dropped_key.in_a_dataclass",
    "dropped_key.from_a_tool",
    "duplicated_items.whole_model",
    "state_mutated_copies.changed_in_a_model_and_returned",
}


def cases():
    for module in MODULES:
        source = (CASES / f"{module}.py").read_text(encoding="utf-8")
        marked = [number for number, line in enumerate(source.split("\n"), 1) if line.endswith("# look")]
        for case in ast.parse(source).body:
            if isinstance(case, ast.FunctionDef | ast.AsyncFunctionDef) and (doc := ast.get_docstring(case)):
                lines = [] if doc.startswith("Healthy") else doc.replace("\n…", "…").split("\n")
                expected = [line.split(": ", 1) for line in lines]
                line = next((line for line in marked if case.lineno <= line <= case.end_lineno), None)
                yield pytest.param(f"{module}.{case.name}", expected, line, id=f"{module}.{case.name}")


def assert_found(findings, expected):
    assert sorted(finding["kind"] for finding in findings) == sorted(kind for kind, _ in expected), findings
    for kind, text in expected:
        (finding,) = (finding for finding in findings if finding["kind"] == kind)
        told = finding["message"] + (f" ({finding['doubt']})" if finding["doubt"] else "")
        assert re.search(".*".join(map(re.escape, text.split("…"))), told), told
        assert finding["certain"] != text.endswith("(redacted)"), finding


@pytest.fixture(scope="module", params=["newest", pytest.param("oldest", marks=pytest.mark.any_backend)])
def outcomes(request, tmp_path_factory):
    """For each case, the type of the exception that it raised, and its findings."""
    assert OLDEST.is_dir(), "make test-python installs the oldest LangGraph"
    environment = {"PYTHONPATH": str(OLDEST)} if request.param == "oldest" else {}
    folder = tmp_path_factory.mktemp(request.param)
    result = run(sys.executable, CASES / "record.py", *MODULES, cwd=folder, env=environment)
    assert result.returncode == 0, result.stderr
    assert " was not checked: " not in result.stderr
    outcomes = {}
    for row in json_lines(result):
        if "case" in row:
            outcomes[row["case"]] = (row["raised"], findings := [])
        else:
            findings.append(row)
    return outcomes


@pytest.mark.parametrize(("name", "expected", "line"), list(cases()))
def test_a_case_gives_its_findings_and_no_others(outcomes, name, expected, line, request):
    if ".newest" in name and name not in outcomes:
        pytest.skip("the oldest LangGraph lacks what this needs")
    if (
        name in BEYOND_THE_OLDEST
        and sys.version_info >= (3, 14)
        and request.node.callspec.params["outcomes"] == "oldest"
    ):
        pytest.skip("the oldest LangGraph cannot run this on this Python")
    raised, findings = outcomes[name]
    assert raised is None or raised in dict(expected).get("crash", ""), "the case itself is broken"
    assert_found(findings, expected)
    if line is not None:
        assert [finding["line"] for finding in findings if finding["kind"] == expected[0][0]] == [line]
