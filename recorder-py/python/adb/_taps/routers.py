"""The routers that tell no callback, such as those of `create_agent`. The others are chains like any other."""

from types import ModuleType
from typing import TYPE_CHECKING

from adb import _native
from adb._taps import callers, quiet
from adb._taps.patches import Patches, find

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit

_SUBJECT = "what some routers answer"


def tap(patches: Patches, module: ModuleType) -> None:
    patches.observe_seam(find(module, "BranchSpec", _SUBJECT), "_finish", _SUBJECT, _finish)


def _finish(branch: object, _writer: object, _input: object, result: object, *_args: object) -> "Visit":
    router = quiet.items(branch)[0]
    if quiet.attribute(router, "trace") is False:
        given = {"input": callers.variable("value", "BranchSpec._route", "BranchSpec._aroute")}
        call = _native.begin("chain", quiet.text(quiet.attribute(router, "name")) or "condition", given)
        _native.end(call, "done", {"output": result})
    return None
