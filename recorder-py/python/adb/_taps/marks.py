"""`breakpoint()`, which marks its place in the trace. It waits only for a debugger that is there."""

from __future__ import annotations

import os
import sys

from adb import _native
from adb._taps.faults import report
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def tap(patches: Patches) -> None:
    previous = getattr(sys, "breakpointhook", sys.__breakpointhook__)

    def breakpointhook(*args: object, **kwargs: object) -> object:
        # The program may have kept this hook, and put it back after the recording.
        if not patches.active:
            return previous(*args, **kwargs)
        if sys.flags.ignore_environment or os.environ.get("PYTHONBREAKPOINT") != "0":
            mark(sys._getframe().f_back, paused=kwargs.get("paused"))
        return None

    patches.replace(sys, "breakpointhook", breakpointhook)


def mark(caller: FrameType | None, *, paused: object) -> None:
    """The event names its own place, since the caller's lines may not be recorded."""
    try:
        if caller is not None:
            place = {"file": caller.f_code.co_filename, "line": caller.f_lineno, "function": caller.f_code.co_name}
            _native.event("mark", "", {**place, "paused": paused is not False})
    except Exception as error:
        report("marks", error)
