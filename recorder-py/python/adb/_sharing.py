"""Sharing a process's one recording among the blocks, calls and `start` that overlap. The last to leave ends it."""

from __future__ import annotations

import _thread
import atexit
import os
import sys

from adb import _files, _native, _recording
from adb._cells import Cells
from adb._recording import say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from adb._request import Request

before_opening: list[Callable[[Trace], None]] = []
"""Told when the program is about to begin a recording, so that the pytest plugin can end its own."""

_lock = _thread.RLock()  # type: ignore[attr-defined,unused-ignore]  # Older stubs lack it.
_sessions: list[_Session] = []
"""Those that are open, oldest first. A fault has ended the recording of all but the last."""
_started: Share | None = None
_has_warned = False


class Trace:
    """The file of a recording."""

    path: str | None
    """Its absolute path, or None if it was not kept. With `keep="on-failure"` it is final only after the recording."""

    def __init__(self, path: str | None) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"<adb.Trace {self.path!r}>"


class _Session:
    """A recording that the program asked for, or else its share of one that `adb record` or a parent began."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.shares = 0
        self.failed = False
        self.is_wanted = False
        try:
            self.path = request.path if os.path.isabs(request.path) else os.path.join(os.getcwd(), request.path)
        except OSError as error:
            raise _native.RecordError(f"cannot write {request.path}: {error.strerror}; give a whole path") from None
        self.written = self.path if request.keeps_always else _files.pending_name(self.path)
        self.trace = Trace(None)
        for listener in before_opening:
            listener(self.trace)
        cells = Cells()
        self.recording = _recording.start(self.written, request.options)
        self._shared = self.recording or _recording.current()
        self.trace.path = _recording.current_path()
        if self.recording is not None:
            cells.follow(self.recording.patches)

    def is_recording(self) -> bool:
        return self in _sessions and self._shared is not None and self._shared.is_going_on()

    def close(self) -> None:
        if self.recording is None:
            return
        path = self.recording.stop(failed=self.failed)
        try:
            if not self.is_wanted:
                self.trace.path = path = None
                _files.discard(_files.family(self.written))
            elif self.written != self.path:
                _files.promote(self.written, self.path)
                self.trace.path = path = self.path
        except (OSError, _native.RecordError) as error:
            say(f"adb: {_files.shown(self.written)} is left where it is: {error}")
        if path is not None and (summary := _native.summary(_files.shown(path))) is not None:
            say(summary)


class Share:
    """Keeps the process recorded until it is released."""

    def __init__(self, request: Request) -> None:
        global _has_warned
        # The interpreter and interactive shells leave here the exception that last reached them.
        self._last_uncaught = getattr(sys, "last_value", None)
        with _lock:
            if not (_sessions and _sessions[-1].is_recording()):
                _sessions.append(_Session(request))
                _has_warned &= _sessions[-1].recording is None
            self._session = session = _sessions[-1]
            session.shares += 1
            session.is_wanted |= request.keeps_always
            if not _has_warned and (session.recording is None or session.request.path != request.path):
                _has_warned = True
                say(f"adb: a recording is already going on; this goes into it, not into {request.path}")
        self.trace = session.trace

    def release(self, *, failed: bool) -> None:
        with _lock:
            session = self._session
            session.shares -= 1
            session.failed |= failed
            session.is_wanted |= failed
            if session.shares == 0 and session in _sessions:
                _sessions.remove(session)
                session.close()

    def is_recording(self) -> bool:
        """It is not in a forked child that is left unrecorded, nor after a fault or the exit hook."""
        return self._session.is_recording()

    def met_uncaught_failure(self) -> bool:
        uncaught = getattr(sys, "last_value", None)
        return uncaught is not self._last_uncaught and is_failure(uncaught)


def start(request: Request) -> Trace:
    global _started
    with _lock:
        if _started is not None and not _started.is_recording():
            stop(None, None)
        if _started is None:
            _started = Share(request)
        else:
            say("adb: a recording is already going on; call adb.stop() before you start another")
        return _started.trace


def stop(failed: bool | None, handled: BaseException | None) -> str | None:
    global _started
    with _lock:
        share, _started = _started, None
        if share is None:
            say("adb: there is nothing to stop, as adb.start() has not been called")
            return None
        share.release(failed=is_failure(handled) or share.met_uncaught_failure() if failed is None else failed)
        return share.trace.path


def is_failure(error: BaseException | None) -> bool:
    """Whether an exception means more than a clean exit, a closed generator, or a graph's interrupt or handover."""
    if type(error) is SystemExit:
        return not (error.code is None or (type(error.code) is int and error.code == 0))
    graph_signal = getattr(sys.modules.get("langgraph.errors"), "GraphBubbleUp", GeneratorExit)
    return error is not None and not issubclass(type(error), (GeneratorExit, graph_signal))


def _close_at_exit() -> None:
    """Ends what is left open: a `start`, a suspended generator, or a block in a daemon thread."""
    with _lock:
        if _started is not None:
            stop(None, None)
        while _sessions:
            _sessions.pop().close()


def _after_fork() -> None:
    """The recording has gone on in a file of the child's own, or has been left to the parent."""
    global _lock
    _lock = type(_lock)()
    for session in _sessions:
        session.trace.path = _recording.current_path() if session.is_recording() else None
    _sessions[:] = filter(_Session.is_recording, _sessions)


atexit.register(_close_at_exit)
os.register_at_fork(after_in_child=_after_fork)
