"""What a library keeps in a local variable and tells no callback."""

import sys
from types import FrameType

_FRAMES = 14
"""Only wrappers lie between, adb's and perhaps other tools'. A caller further out is not the one that is meant."""


def variable(name: str, *functions: str) -> object:
    """A variable of the nearest caller that has one of these qualified names, or None if there is none."""
    frame = _nearest(functions)
    return None if frame is None else frame.f_locals[name]


def variables(names: tuple[str, ...], *functions: str) -> list[object]:
    """The same for several, since reading a frame's variables copies them all."""
    known = dict.fromkeys(names) if (frame := _nearest(functions)) is None else frame.f_locals
    return [known[name] for name in names]


def _nearest(functions: tuple[str, ...]) -> FrameType | None:
    frame: FrameType | None = sys._getframe(2)
    for _ in range(_FRAMES):
        if frame is None or frame.f_code.co_qualname in functions:
            return frame
        frame = frame.f_back
    return None
