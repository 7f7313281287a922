"""What a library keeps in a local variable and tells no callback."""

import sys
from types import FrameType

_FRAMES = 14
"""Only wrappers lie between, adb's and perhaps other tools'. A caller further out is not the one that is meant."""


def variable(name: str, *functions: str) -> object:
    """A variable of the nearest caller that has one of these qualified names, or None if there is none."""
    frame: FrameType | None = sys._getframe(1)
    for _ in range(_FRAMES):
        if frame is None:
            break
        if frame.f_code.co_qualname in functions:
            return frame.f_locals[name]
        frame = frame.f_back
    return None
