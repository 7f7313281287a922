"""Starting and stopping the one recording that a process can have."""

from __future__ import annotations

import _thread
import atexit
import os
import sys

from adb import _installation, _native, _taps
from adb._taps import exits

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
        settings_folders: Iterable[str] = (),
    ) -> None:
        self.exact = exact
        self.lines = lines
        self.include = list(include)
        self.exclude = list(exclude)
        self.redact = redact
        self.max_size = max_size
        self.keep_files = keep_files
        self.children = children
        self.settings_folders = list(settings_folders)


class Recording:
    """The native recorder together with the taps that feed it."""

    def __init__(self, path: str, options: Options) -> None:
        self.path = path
        self._options = options
        stem = os.path.splitext(path)[0]
        self._stem = stem.removesuffix(f".pid{os.getpid()}")
        """That of the first process's trace."""
        self._is_child = self._stem != stem
        self.patches = _taps.install()
        exits.tap(self.patches, self.stop)

    def stop(self, *, failed: bool | None) -> str | None:
        """Closes the trace and returns its path, if it was written. Does nothing if the recording has ended.

        If `failed` is None, the trace says that it is unfinished.
        """
        global _current
        with _lock:
            if _current is not self:
                return None
            _current = None
            self.patches.undo()
            unmatched = _native.unmatched_includes() if self._options.lines and not self._is_child else []
            path = _native.stop(failed=failed, packages=_installation.imported_packages())
        if path is not None and unmatched:
            patterns = " and ".join(map(repr, unmatched))
            say(f"adb: --include {patterns} matched no code that ran; give a path, a glob or a module's name")
        return path

    def is_going_on(self) -> bool:
        """It has not been stopped, and no fault has ended it."""
        return _current is self

    def follow_fork(self) -> bool:
        """In a forked child, goes on in a file of its own. Returns whether it does."""
        self.path, self._is_child = f"{self._stem}.pid{os.getpid()}.adb", True
        return _native.leave_parent(self.path if self._options.children and not _is_about_to_exec() else None)


def start(path: str, options: Options, *, deferred: bool = False) -> Recording | None:
    """Starts a recording, or returns nothing if one is going on.

    The file of a `deferred` one is made only once a line of user code or a graph has run.
    """
    global _current
    with _lock:
        if _current is not None:
            return None
        folders = {
            "libraries": _installation.library_folders(),
            "own": os.path.dirname(__file__),
            "settings": options.settings_folders + _settings_folders(),
        }
        _native.start(path, options, folders, deferred=deferred, on_fault=_give_up)
        recording = _current = Recording(path if os.path.isabs(path) else os.path.join(os.getcwd(), path), options)
        if _native.file_number() == 0:
            _give_up()
        return recording


def current() -> Recording | None:
    return _current


def current_path() -> str | None:
    """The newest file of the recording that is going on."""
    return None if _current is None else _current.path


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


def _give_up() -> None:
    """The native recorder has ended. This may be called at any line of any thread, so it waits for no lock."""
    global _current
    recording, _current = _current, None
    if recording is not None:
        recording.patches.undo()


def _is_about_to_exec() -> bool:
    """Whether this is the child in which `subprocess` runs a `preexec_fn`."""
    forker = sys._getframe(2).f_back
    return forker is not None and forker.f_code.co_qualname == "Popen._execute_child"


def _after_fork() -> None:
    global _lock
    _lock = type(_lock)()
    if _current is not None and not _current.follow_fork():
        _give_up()


def _stop_at_exit() -> None:
    """Whoever began a forked child's recording may have stayed behind in the parent."""
    if _current is not None:
        _current.stop(failed=getattr(sys, "last_value", None) is not None)


atexit.register(_stop_at_exit)
os.register_at_fork(after_in_child=_after_fork)
