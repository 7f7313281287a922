"""The rules about models, tools and stores. Each case in programs/findings_calls declares all of its findings."""

import sys

import pytest
from driver import PROGRAMS, adb, json_lines, run

pytestmark = pytest.mark.any_backend

MODULES = ("swallowed", "tool_calls", "resumes", "replies", "histories", "stores", "sound")
HINTS = ("history-lost", "store-miss")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings")
    result = run(sys.executable, "-B", PROGRAMS / "findings_calls/record_all.py", *MODULES, cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder, json_lines(result)


def is_as_expected(result, expected):
    findings = json_lines(result)
    return (
        result.returncode == any(kind not in HINTS for kind, *_ in expected)
        and [finding["kind"] for finding in findings] == [kind for kind, *_ in expected]
        and all(
            word in finding["message"]
            for finding, (_, *words) in zip(findings, expected, strict=True)
            for word in words
        )
    )


@pytest.mark.parametrize("module", MODULES)
def test_each_case_has_its_findings_and_no_others(recorded, module):
    folder, cases = recorded
    checked = [(case, adb("check", folder / case["trace"], "--json")) for case in cases if case["module"] == module]
    assert checked
    wrong = [
        (case, result.stdout, result.stderr) for case, result in checked if not is_as_expected(result, case["expected"])
    ]
    assert not wrong
