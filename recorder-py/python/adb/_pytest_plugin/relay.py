"""Taking the recorder's warnings to the summary. On stderr, pytest would swallow them or hand them to a test."""

from collections.abc import Generator

import pytest

from adb import _native
from adb._recording import say

__tracebackhide__ = True

_SHOWN = 5


class Relay:
    def __init__(self) -> None:
        self._unsaid = dict.fromkeys(_native.hold_warnings(True))

    # Outside the recorder's own wrapper, which closes the trace. On a report they arrive from xdist's workers too.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        vars(report).update(adb_warnings=_native.hold_warnings(True))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._unsaid |= dict.fromkeys(getattr(report, "adb_warnings", ()))

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._take_lines():
            terminalreporter.line(line, yellow=True)

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        """There may have been no summary."""
        lines = self._take_lines()
        _native.hold_warnings(False)
        if not hasattr(config, "workerinput"):
            for line in lines:
                say(line)

    def _take_lines(self) -> list[str]:
        warnings, self._unsaid = list(self._unsaid | dict.fromkeys(_native.hold_warnings(True))), {}
        if len(warnings) > _SHOWN:
            warnings[_SHOWN:] = [f"and {len(warnings) - _SHOWN} more"]
        return [f"adb: warning: {warning}" for warning in warnings]
