"""Keeping the last moments of a process that ends without running its exit hooks."""

from __future__ import annotations

import os
import sys
import time

from adb import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, ModuleType

    from adb._taps.patches import Patches

_SUBJECT = "the last second of this process"

# The modules that call `os._exit` when a child of `multiprocessing` has done its work.
_LAUNCHERS = ("multiprocessing.popen_fork", "multiprocessing.forkserver")

# In all, a worker waits for its trace for this long, plus this share of its life.
_FREE_SECONDS = 2.0
_SHARE_OF_TIME = 0.02


def tap(patches: Patches, stop: Callable[..., object]) -> None:
    """Calls the recording's `stop` before `os._exit`, and saves the trace before an `exec`, which may fail."""

    def before_exit(status: object = None, *_args: object, **_kwargs: object) -> None:
        # With any other argument the call raises, and the program goes on.
        if issubclass(type(status), int):
            stop(failed=int.__bool__(status) if _is_called_by_launcher() else None)  # type: ignore[arg-type]

    patches.observe(os, "_exit", _SUBJECT, before_exit)
    for name in ("execv", "execve"):
        patches.observe(os, name, _SUBJECT, lambda *_args, **_kwargs: _native.save())


def _is_called_by_launcher() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") in _LAUNCHERS


def tap_workers(patches: Patches, connection: ModuleType) -> None:
    """Saves a child's trace before it sends a result, since a pool kills its workers as soon as it has the last."""
    began, waited = time.monotonic(), 0.0

    def before_sending(*_args: object, **_kwargs: object) -> None:
        nonlocal waited
        now = time.monotonic()
        is_child = sys.modules["multiprocessing.process"].parent_process() is not None
        if is_child and waited < _FREE_SECONDS + _SHARE_OF_TIME * (now - began):
            _native.save()
            waited += time.monotonic() - now

    for name in ("send", "send_bytes"):
        patches.observe(connection._ConnectionBase, name, _SUBJECT, before_sending)
