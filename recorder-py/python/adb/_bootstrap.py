"""Recording a whole process, for the `sitecustomize` of `adb record`."""

import atexit
import sys

from adb import _recording


def record_process(*, path: str, exact: bool, lines: bool, include: list[str], exclude: list[str]) -> None:
    """Records from now until the interpreter exits. If that cannot be done, the program runs unrecorded."""
    try:
        recording = _recording.start(
            path, _recording.Options(exact=exact, lines=lines, include=include, exclude=exclude)
        )
    except Exception as error:
        _recording.say(f"adb: the program runs unrecorded: {error}")
        return
    if recording is not None:
        # Exit hooks run in reverse order, so the program's own are recorded too.
        atexit.register(lambda: recording.stop(failed=_ended_in_exception()))


def _ended_in_exception() -> bool:
    if getattr(sys, "last_value", None) is None:
        return False
    # pytest and consoles also set these, for exceptions that they caught below the outermost frame.
    traceback = getattr(sys, "last_traceback", None)
    return traceback is None or traceback.tb_frame.f_back is None
