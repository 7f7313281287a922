"""The routers that tell no callback, such as those of `create_agent`. The others are chains like any other."""

import sys
from types import FrameType, ModuleType
from typing import TYPE_CHECKING

from adb import _native
from adb._taps import quiet
from adb._taps.patches import Patches, find

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit

_SUBJECT = "what some routers answer"


def tap(patches: Patches, module: ModuleType) -> None:
    patches.observe_seam(find(module, "BranchSpec", _SUBJECT), "_finish", _SUBJECT, _finish)


def _finish(branch: object, _writer: object, _input: object, result: object, *_args: object) -> "Visit":
    router = quiet.items(branch)[0]
    if quiet.attribute(router, "trace") is False:
        given = {"input": frame.f_locals["value"]} if (frame := _routing_frame()) else {}
        call = _native.begin("chain", quiet.text(quiet.attribute(router, "name")) or "condition", given)
        _native.end(call, "done", {"output": result})
    return None


def _routing_frame() -> FrameType | None:
    """Only there is the state that the router was given."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_name not in ("_route", "_aroute"):
        frame = frame.f_back
    return frame
