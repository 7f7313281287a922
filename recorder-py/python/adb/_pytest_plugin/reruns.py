"""The marker `adb_rerun`: serving a trace to a test, from its setup to its teardown."""

from collections.abc import Generator
from pathlib import Path

import pytest

from adb._rerun import block, state
from adb._taps.patches import Patches

__tracebackhide__ = True

MARKER = "adb_rerun(path, **options): answer the test's model and tool calls from a trace that lies beside its file"

Wrapper = Generator[None, object, object]


class Reruns:
    def __init__(self, *, records_anew: bool) -> None:
        block.recorded_anew = set() if records_anew else None
        self._block: block.RerunBlock | None = None
        self._is_collecting_again = False

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """An agent's module may make its client as it is imported. Keys are made up only if that has failed."""
        report = yield
        if (
            not report.failed
            or self._is_collecting_again
            or block.recorded_anew is not None
            or not _uses_reruns(collector)
        ):
            return report
        keys, self._is_collecting_again = Patches(), True
        try:
            state.supply_keys(keys, for_tools=True)
            again: pytest.CollectReport = collector.ihook.pytest_make_collect_report(collector=collector)
        finally:
            self._is_collecting_again = False
            keys.undo()
        return again

    # Inside the recorder's, so that `--adb-record` gets the test's trace.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        if (marker := item.get_closest_marker("adb_rerun")) is not None and not _is_skipped(item):
            if len(marker.args) != 1:
                raise TypeError('adb_rerun takes one path, as in @pytest.mark.adb_rerun("bug.adb")')
            self._block = block.rerun(item.path.parent / marker.args[0], **marker.kwargs).__enter__()
        return (yield from self.pytest_runtest_call())

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        try:
            return (yield)
        finally:
            if self._block is not None:
                self._block._raise_if_stopped()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        try:
            return (yield)
        finally:
            self._leave()

    def pytest_unconfigure(self) -> None:
        """Ctrl-C leaves a test without its teardown."""
        block.recorded_anew = None
        self._leave()

    def _leave(self) -> None:
        entered, self._block = self._block, None
        if entered is not None:
            entered.__exit__(None, None, None)


def _uses_reruns(collector: pytest.Collector) -> bool:
    if not isinstance(collector, pytest.Module):
        return False
    source = Path(collector.path).read_bytes()
    return b"adb_rerun" in source or b"adb.rerun" in source


def _is_skipped(item: pytest.Item) -> bool:
    """Such a test needs no trace, and must not be recorded over the one that it has."""
    from _pytest.skipping import evaluate_skip_marks

    return evaluate_skip_marks(item) is not None
