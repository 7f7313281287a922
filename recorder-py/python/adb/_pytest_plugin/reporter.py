"""Saying where the traces are. That travels on the reports, so it arrives from xdist's workers too."""

import shlex

import pytest

from adb import _files
from adb._pytest_plugin.folder import Folder


def attach(report: pytest.TestReport, traces: list[str], problem: str | None) -> None:
    vars(report).update(adb_traces=traces, adb_problem=problem)
    if report.failed and traces:
        text = "\n".join(map(_replay_command, traces))
        # A section of the traceback is also shown with --show-capture=no, and in JUnit XML.
        if (add_section := getattr(report.longrepr, "addsection", None)) is not None:
            add_section("adb trace", text)
        else:
            report.sections.append(("adb trace", text))


def _replay_command(trace: str) -> str:
    return f"adb replay {shlex.quote(_files.shown(trace))}"


class Reporter:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._traces: dict[str, list[str]] = {}
        self._failed: dict[str, None] = {}
        self._problems: dict[str, str] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        """A test that killed its xdist worker has left an unfinished trace."""
        if (trace := self._folder.trace_of(crashitem)).exists():
            attach(report, [str(trace)], None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        traces, problem = getattr(report, "adb_traces", []), getattr(report, "adb_problem", None)
        self.note(report.nodeid, traces, problem, failed=report.failed)

    def note(self, node_id: str, traces: list[str], problem: str | None, *, failed: bool) -> None:
        self._traces[node_id] = traces
        if failed:
            self._failed[node_id] = None
        if problem is not None:
            self._problems[node_id] = problem

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        recorded = sum(map(bool, self._traces.values()))
        if not recorded and not self._problems:
            return
        terminalreporter.section("adb traces")
        for node_id in filter(self._traces.get, self._failed):
            terminalreporter.line(node_id)
            for trace in self._traces[node_id]:
                terminalreporter.line(f"    {_replay_command(trace)}")
        if recorded:
            terminalreporter.line(f"adb: recorded {_tests(recorded)} in {self._folder}")
        # Not a Python warning, which `-W error` would turn into a failure.
        if self._problems:
            first = next(iter(self._problems.values()))
            terminalreporter.line(f"adb: warning: could not record {_tests(len(self._problems))}: {first}", yellow=True)

    def pytest_unconfigure(self) -> None:
        self._folder.remove_if_unused()


def _tests(count: int) -> str:
    return f"{count} test" if count == 1 else f"{count} tests"
