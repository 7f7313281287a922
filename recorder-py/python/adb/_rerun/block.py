"""`adb.rerun`: serving a trace to a part of a program, such as a test."""

from __future__ import annotations

import os

from adb import _block, _decorator, _native, _recording
from adb._request import StrPath, checked_flag, checked_path
from adb._rerun import state
from adb._rerun.state import POLICIES, Rerun, Voice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from contextlib import ExitStack
    from types import TracebackType
    from typing import Literal

__tracebackhide__ = True  # For pytest.

recorded_anew: set[str] | None = None
"""Under `pytest --adb-rerecord`, the traces that are new. A test that shares one is served, as it will be later."""

_ANEW = "To record the trace anew, run pytest with --adb-rerecord, or pass rerecord=True."


class RerunError(AssertionError):
    """The code asked for something that the trace lacks, or the trace cannot be served."""


def rerun(
    path: StrPath,
    *,
    on_miss: Literal["stop", "live", "nearest"] = "stop",
    live_tools: str | Iterable[str] = (),
    output: StrPath | None = None,
    rerecord: bool = False,
) -> RerunBlock:
    """Answers every thread's calls of models, tools, retrievers and embeddings from a trace, for a block or a function.

        with adb.rerun("bug.adb"):
            assert graph.invoke(question)["total"] == 72

    Args:
        path: The trace, which may be zipped. Its replies drive your code, so mind where it came from.
        on_miss: For a call that the trace lacks: "stop", make it "live", or serve the "nearest" recorded answer.
        live_tools: The names of tools to run for real.
        output: Where to write a trace of the rerun. By default none is kept.
        rerecord: Make every call for real, and record the block to `path`. The earlier trace is renamed.

    Raises:
        RerunError: On entering the block if the trace cannot be opened, and on leaving it if the rerun stopped.
    """
    if on_miss not in POLICIES:
        raise ValueError(f"on_miss must be 'stop', 'live' or 'nearest', not {on_miss!r}")
    names = [live_tools] if isinstance(live_tools, str) else list(live_tools)
    if not all(isinstance(name, str) for name in names):
        raise TypeError("live_tools must be the names of tools, such as [search.name]")
    written = None if output is None else checked_path("output", output)
    return RerunBlock(checked_path("path", path), on_miss, names, written, checked_flag("rerecord", rerecord))


class RerunBlock(_decorator.AnyBlock):
    """What `rerun` returns: a context manager and a decorator. Each use serves the trace from its beginning."""

    def __init__(self, path: str, on_miss: str, live_tools: list[str], output: str | None, rerecord: bool) -> None:
        self._path = path
        self._on_miss = on_miss
        self._live_tools = live_tools
        self._output = output
        self._rerecord = rerecord
        self._rerun: Rerun | None = None
        self._exits: list[ExitStack] = []

    @property
    def served(self) -> int:
        """How many calls the latest use has answered from the trace."""
        return 0 if self._rerun is None else self._rerun.served

    def __enter__(self) -> RerunBlock:
        from contextlib import ExitStack

        if state.current is not None:
            raise RerunError(f"{state.current.name} is being served already; a process has one rerun at a time")
        with ExitStack() as exits:
            if self._rerecord or _is_due(self._path):
                os.makedirs(os.path.dirname(self._path) or os.curdir, exist_ok=True)
                exits.enter_context(_block.record(self._path))
            else:
                self._rerun = self._open()
                exits.callback(self._rerun.end)
                self._record(exits)
                self._rerun.begin()
            self._exits.append(exits.pop_all())
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._exits:
            self._exits.pop().__exit__(kind, error, traceback)
        if not isinstance(error, KeyboardInterrupt):
            self._raise_if_stopped()

    def _raise_if_stopped(self) -> None:
        """Whatever else has gone wrong since the stop comes from it. It is told once."""
        if self._rerun is not None and self._rerun.explanation is not None and not self._rerun.is_told:
            self._rerun.is_told = True
            raise RerunError(f"{self._rerun.explanation}\n{_ANEW}") from None

    def _open(self) -> Rerun:
        if self._output is not None and os.path.realpath(self._output) == os.path.realpath(self._path):
            raise ValueError(f"{self._path} is the trace to rerun; give output another file")
        voice = Voice(_recording.say, lambda _: None, policy='on_miss="{}"', tool='live_tools=["{}"]')
        try:
            rerun = Rerun(self._path, self._path, self._on_miss, self._live_tools, voice)
        except _native.RecordError as error:
            raise RerunError(f"{error}\n{_ANEW}") from None
        if not rerun.reader.about()["has_messages"]:
            raise RerunError(f"{self._path} was shared without its messages, so it has no answers.\n{_ANEW}")
        return rerun

    def _record(self, exits: ExitStack) -> None:
        """The taps tell which task makes a call, so there is a recording even if none is wanted."""
        if self._output is not None:
            exits.enter_context(_block.record(self._output))
        elif _recording.current() is None:
            from tempfile import TemporaryDirectory

            path = os.path.join(exits.enter_context(TemporaryDirectory(prefix="adb-rerun-")), "unwanted.adb")
            if recording := _recording.start(path, _recording.Options(lines=False, children=False)):
                exits.callback(recording.stop, failed=False)


def _is_due(path: str) -> bool:
    if recorded_anew is None or os.path.realpath(path) in recorded_anew:
        return False
    recorded_anew.add(os.path.realpath(path))
    return True
