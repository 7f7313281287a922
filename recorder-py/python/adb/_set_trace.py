"""`adb.set_trace`."""

import sys

from adb import _recording
from adb._taps import marks

_has_advised = False


def set_trace(*_args: object, paused: bool = True, **_kwargs: object) -> None:
    """Stops here under `adb run`, and marks this place in the trace. In a replay, `continue` stops at marks.

    While adb records, `breakpoint()` does the same. Without a recording, the first call says how to start one.
    Other arguments are ignored, so that `PYTHONBREAKPOINT=adb.set_trace` suits any call of `breakpoint()`.

    Args:
        paused: Whether the program stops here for a debugger. Without one it never waits.
    """
    global _has_advised
    if _recording.current() is not None:
        marks.mark(sys._getframe().f_back, paused=paused)
    elif not _has_advised:
        _has_advised = True
        _recording.say(
            "adb: set_trace() marks nothing without a recording; stop here with `adb run SCRIPT`, "
            "or run `adb record SCRIPT`, then `adb replay`"
        )
