"""Log records."""

from __future__ import annotations

from adb import _native
from adb._taps import quiet
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from logging import Logger, LogRecord
    from types import ModuleType


def tap(patches: Patches, logging: ModuleType) -> None:
    # A handler of adb's own would turn off `basicConfig` and the handler of last resort.
    patches.observe(logging.Logger, "callHandlers", "log records", _record)


def _record(logger: Logger, record: LogRecord) -> None:
    # Formatting would call the arguments' `__str__`, so it is left to whoever reads the trace.
    attributes = quiet.entries(object.__getattribute__(record, "__dict__"))
    # A notebook's kernel logs each of its messages, for no one to see.
    if quiet.text(attributes["name"]) == "IPKernelApp":
        return
    fields = {"level": attributes["levelname"], "msg": attributes["msg"], "args": attributes["args"]}
    raised = attributes["exc_info"]
    if type(raised) is tuple and len(raised) == 3 and raised[1] is not None:
        fields["error"] = raised[1]
    _native.event("log", quiet.text(attributes["name"]) or quiet.attribute(logger, "name"), fields)
