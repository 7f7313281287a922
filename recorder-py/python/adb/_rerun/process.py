"""Rerunning a whole process, for `adb rerun`."""

from __future__ import annotations

import atexit
import os
import sys

from adb._rerun.state import Fork, Rerun, RerunStopped, Voice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import TracebackType


def enter(settings: dict[str, list[str]], mark_stopped: Callable[[], None], *, is_first: bool) -> None:
    """Serves from now until the interpreter exits. A child is served too, so that it cannot go live unseen."""

    def on_stop(explanation: str) -> None:
        mark_stopped()
        _say(f"adb: {explanation}")

    (path,), (name,), (on_miss,) = settings["rerun"], settings["rerun_name"], settings["on_miss"]
    voice = Voice(_say, on_stop, policy="--on-miss {}", tool="--live-tool {}")
    rerun = Rerun(path, name, on_miss, settings.get("live_tool", ()), voice)
    if is_first and "fork" in settings:
        rerun.fork = Fork(int(settings["fork_span"][0]), settings["fork_value"], settings["fork"][0])
    rerun.begin()
    _hide_the_stop()
    atexit.register(_leave, rerun, os.getpid() if is_first else None)


def _leave(rerun: Rerun, first: int | None) -> None:
    """What is in place stays so, since daemon threads and other exit hooks may still make calls."""
    if first == os.getpid() and rerun.explanation is None:
        rerun.note(f"served {rerun.served} call{'' if rerun.served == 1 else 's'} from {rerun.name}")
        for tool in sorted(rerun.live_tools - rerun.tools_called):
            rerun.note(f"no tool named `{tool}` was called, so {rerun.voice.live_tool(tool)} did nothing")
        if rerun.fork is not None and not rerun.fork.is_reached:
            rerun.voice.on_stop(
                f"the run never came to the fork ({rerun.fork.description}); choose an earlier position"
            )
    if rerun.process == os.getpid():
        rerun.close_trace()


def _hide_the_stop() -> None:
    """Its traceback would push the explanation off the screen."""
    show = sys.excepthook

    def show_others(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if kind is not RerunStopped:
            show(kind, error, traceback)

    sys.excepthook = show_others


def _say(text: str) -> None:
    """Past `sys.stderr`, or it would be in the new trace as the program's output."""
    try:
        os.write(2, f"{text}\n".encode(errors="backslashreplace"))
    except OSError:
        return
