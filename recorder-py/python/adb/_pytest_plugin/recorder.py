"""Recording each test from its setup to its teardown. Nothing here raises into a test, or prints into its output."""

import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import pytest

from adb import _files, _recording, _sharing
from adb._pytest_plugin.folder import Folder
from adb._pytest_plugin.reporter import attach
from adb._taps import output

__tracebackhide__ = True

Wrapper = Generator[None, object, object]


class Recorder:
    def __init__(self, folder: Folder, *, keeps_all: bool) -> None:
        self._folder = folder
        self._keeps_all = keeps_all
        self._test: _Test | None = None

    # Innermost, so that pytest's capture has put its streams in place.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        self._test = _Test(item.nodeid, keeps_all=self._keeps_all)
        self._test.start(self._folder)
        return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        self._follow_capture()
        return (yield)

    pytest_runtest_teardown = pytest_fixture_setup = pytest_runtest_call

    # Outermost, so that xfail has had its say.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (test := self._test) is not None:
            test.note(report)
            if report.when == "teardown":
                self._test = None
                test.finish()
            attach(report, test.traces(), test.problem)
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Ctrl-C and `pytest.exit` leave a test without a teardown report."""
        test, self._test = self._test, None
        if test is not None:
            test.failed = True
            test.finish()
            if (reporter := session.config.pluginmanager.get_plugin("adb-reporter")) is not None:
                reporter.note(test.node_id, test.traces(), test.problem, failed=True)

    def _follow_capture(self) -> None:
        if self._test is not None:
            self._test.follow_capture()


class _Test:
    def __init__(self, node_id: str, *, keeps_all: bool) -> None:
        self.node_id = node_id
        self.failed = False
        self.problem: str | None = None
        self._keeps_all = keeps_all
        self._skipped = False
        self._path: str | None = None
        self._recording: _recording.Recording | None = None
        self._own_traces: list[_sharing.Trace] = []
        self._tapped = [sys.stdout]

    def start(self, folder: Folder) -> None:
        _sharing.before_opening.append(self._give_way)
        with self._noting_problems():
            path = folder.clear_for(self.node_id)
            self._recording = _recording.start(path, _recording.Options(children=self._keeps_all))
            if self._recording is None:
                self.problem = "a recording was already going on, and holds them"
            elif self._recording.is_going_on():
                self._path = path

    def follow_capture(self) -> None:
        """`capsys` and `capfd` put new streams in place for each phase. `capteesys` passes on to the old ones."""
        kind = type(sys.stdout)
        is_capture = kind.__module__ == "_pytest.capture" and kind.__name__ != "TeeCaptureIO"
        if self._recording is not None and is_capture and sys.stdout not in self._tapped:
            self._tapped.append(sys.stdout)
            output.tap(self._recording.patches)

    def note(self, report: pytest.TestReport) -> None:
        self.failed |= report.failed
        self._skipped |= report.skipped and not hasattr(report, "wasxfail")

    def traces(self) -> list[str]:
        paths = [self._path, *(trace.path for trace in self._own_traces)] if self._path else []
        return list(dict.fromkeys(filter(None, paths)))

    def finish(self) -> None:
        _sharing.before_opening.remove(self._give_way)
        self._stop()
        if self._path is not None and not (self.failed or (self._keeps_all and not self._skipped)):
            path, self._path = self._path, None
            with self._noting_problems():
                _files.discard(_files.family(path))

    def _give_way(self, trace: _sharing.Trace) -> None:
        """A test that records must get the file that it would get without the plugin."""
        self._own_traces.append(trace)
        self._stop()

    def _stop(self) -> None:
        recording, self._recording = self._recording, None
        if recording is not None:
            with self._noting_problems():
                recording.stop(failed=self.failed)

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.problem = str(error)
