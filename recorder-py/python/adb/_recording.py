"""Starting and stopping the one recording that a process can have."""

from __future__ import annotations

import _thread
import os
import sys

from adb import _installation, _native, _taps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_lock = _thread.RLock()  # type: ignore[attr-defined,unused-ignore]  # Older stubs lack it.
_current: Recording | None = None


class Options:
    """How to record. A limit that is `None` has its default."""

    def __init__(
        self,
        *,
        exact: bool = False,
        lines: bool = True,
        include: Iterable[str] = (),
        exclude: Iterable[str] = (),
        redact: bool = True,
        max_size: int | None = None,
        keep_files: int | None = None,
        children: bool = True,
    ) -> None:
        self.exact = exact
        self.lines = lines
        self.include = list(include)
        self.exclude = list(exclude)
        self.redact = redact
        self.max_size = max_size
        self.keep_files = keep_files
        self.children = children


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


def start(path: str, options: Options, *, deferred: bool = False) -> Recording | None:
    """Starts a recording, or returns nothing if one is going on.

    The file of a `deferred` one is made only once a line of user code or a graph has run.
    """
    global _current
    with _lock:
        if _current is not None:
            return None
        _native.start(
            path,
            exact=options.exact,
            lines=options.lines,
            include=options.include,
            exclude=options.exclude,
            redact=options.redact,
            deferred=deferred,
            settings_folders=_settings_folders(),
            library_folders=_installation.library_folders(),
            own_folder=os.path.dirname(__file__),
        )
        _current = Recording()
        return _current


def _settings_folders() -> list[str]:
    """Where to look for pyproject.toml: from the script's folder, and then from the working one."""
    script = sys.argv[0] if getattr(sys, "argv", None) and type(sys.argv[0]) is str else ""
    return [os.path.dirname(script) or os.curdir, os.curdir] if script.endswith(".py") else [os.curdir]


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
