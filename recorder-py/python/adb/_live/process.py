"""A process that was started for a debugger."""

from __future__ import annotations

import os
import sys

from adb import _native, _recording
from adb._live import streams
from adb._taps import listeners
from adb._taps.imports import ImportWatcher
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from adb._bootstrap import Settings

settings: Settings = {}


def option(name: str) -> str | None:
    return settings.get(name, [None])[0]


def prepare(given: Settings) -> None:
    """Comes before the recording, which taps the streams that it finds."""
    settings.update(given)
    # Ctrl-C and a terminal that closes are for the debugger alone.
    os.setsid()
    if option("asks_for_input"):
        streams.ask_for_input()
    if option("output_is_recorded"):
        streams.keep_recorded_output_back()


def await_debugger() -> None:
    if option("graph") is None:
        ImportWatcher({"langgraph.pregel"}, _chat_at_the_end).watch(Patches())
    _native.await_debugger()


def _chat_at_the_end(_name: str, _module: ModuleType) -> None:
    """Python calls this function of `threading` first when it exits, while threads and pools still work."""
    threading = vars(sys.modules["threading"])
    shut_down, script, pid = threading["_shutdown"], vars(sys.modules["__main__"]), os.getpid()
    file = script.get("__file__")

    def chat_and_shut_down() -> None:
        # Python takes a script's `__file__` away once it has run to its end, which `sys.exit` prevents.
        has_ended = not hasattr(sys, "last_value") and ("__file__" not in script or script["__spec__"] is not None)
        try:
            if has_ended and not listeners.has_seen_a_run and os.getpid() == pid and _recording.current() is not None:
                from adb._live import graphs

                script["__file__"] = file
                graphs.chat_with_script()
        finally:
            shut_down()

    threading["_shutdown"] = chat_and_shut_down
