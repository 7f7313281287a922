"""Starting and stopping the one recording that a process can have."""

from __future__ import annotations

import _thread
import os
import sys

from adb import _installation, _native, _taps

_lock = _thread.RLock()  # type: ignore[attr-defined,unused-ignore]  # Older stubs lack it.
_current: Recording | None = None


class Recording:
    """The native recorder together with the taps that feed it."""

    def __init__(self) -> None:
        self.patches = _taps.install()

    def stop(self, *, failed: bool) -> str | None:
        """Closes the trace and returns the line that describes it. Does nothing in the child of a fork."""
        global _current
        with _lock:
            if _current is not self:
                return None
            _current = None
            self.patches.undo()
            return _native.stop(failed=failed, packages=_installation.imported_packages())


def start(path: str, *, exact: bool, lines: bool, include: list[str], exclude: list[str]) -> Recording | None:
    """Starts a recording, or returns nothing if one is going on."""
    global _current
    with _lock:
        if _current is not None:
            return None
        _native.start(
            path,
            exact=exact,
            lines=lines,
            include=include,
            exclude=exclude,
            library_folders=_installation.library_folders(),
            own_folder=os.path.dirname(__file__),
        )
        _current = Recording()
        return _current


def say(line: str) -> None:
    """Writes a line to stderr, if the program has left one that works."""
    try:
        sys.stderr.write(f"{line}\n")
        sys.stderr.flush()
    except (AttributeError, OSError, ValueError):
        return


def _leave_to_parent() -> None:
    """The writer's thread does not survive a fork, and its file belongs to the parent."""
    global _current, _lock
    _lock = type(_lock)()
    recording, _current = _current, None
    _native.abandon()
    if recording is not None:
        recording.patches.undo()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
