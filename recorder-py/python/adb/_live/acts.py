"""What a debugger does to a halted program. The recorder calls these, with no line traced."""

from __future__ import annotations

import gc
import sys

from adb import _installation, _native
from adb._live.names import Names
from adb._live.waking import wake as wake
from adb._live.waking import wakeable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    Outcome = tuple[bool, str, dict[str, object] | None]
    """Whether it succeeded, what to tell the user, and the fields of its note in the trace if anything was done."""

_CO_COROUTINE = 0x80
_ALLOW_TOP_LEVEL_AWAIT = 0x2000


def evaluate(
    source: str, within: FrameType | BaseException | int | dict[str, Any] | None, ended: tuple[str, int, int] | None
) -> Outcome:
    """`within` is a frame, the address of a suspended one, an exception that has `ended` one, or a module's globals."""
    if within is None or isinstance(within, dict):
        names = Names(None, within)
    elif (frame := _find_frame(within, ended)) is not None:
        names = Names(frame, frame.f_globals, has_ended=isinstance(within, BaseException))
    else:
        return False, "that frame has ended; `print` reads what it had", None
    try:
        try:
            code, is_expression = compile(source, "<eval>", "eval", _ALLOW_TOP_LEVEL_AWAIT), True
        except SyntaxError:
            code, is_expression = compile(source, "<eval>", "exec", _ALLOW_TOP_LEVEL_AWAIT), False
    except (SyntaxError, ValueError) as error:
        remedy = "; `eval` is Python's own, and only `print` knows the `$` names" if "$" in source else ""
        return False, _describe(error) + remedy, None
    # The result is left out, since it may be a secret under no name.
    fields: dict[str, object] = {"source": source}
    try:
        names.expect(source)
        value = _run(code, names)
        return True, _encodable(repr(value)) if is_expression else "", fields
    except BaseException as error:
        # Python remembers an interrupt that has ended an `exec` until the next, and would exit as if by Ctrl-C.
        exec("", {})
        if type(error) is NameError and error.name == names.kept is not None:
            return False, f"a running function's variable cannot be deleted; try `eval {names.kept} = None`", fields
        return False, _describe(error), fields


def _run(code: CodeType, names: Names) -> object:
    try:
        with wakeable():
            value = eval(code, names)
        return _await(value) if code.co_flags & _CO_COROUTINE else value
    finally:
        names.settle()


def _await(coroutine: Any) -> object:
    """In a loop and a thread of its own, since the program's loop may be the very thing that is stopped."""
    import asyncio
    import contextvars
    import threading
    from concurrent.futures import Future

    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(coroutine))
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(_native.untraced, run), daemon=True)
    thread.start()
    # An interrupt is noticed only between two waits.
    while thread.is_alive():
        thread.join(0.02)
    return outcome.result()


def _find_frame(within: FrameType | BaseException | int, ended: tuple[str, int, int] | None) -> FrameType | None:
    if isinstance(within, int):
        # The recorder holds no suspended frame, so it is found through its coroutine or its generator.
        kinds = {"coroutine": "cr_frame", "generator": "gi_frame", "async_generator": "ag_frame"}
        owners = (it for it in gc.get_objects() if type(type(it)) is type and type(it).__name__ in kinds)
        frames = (getattr(owner, kinds[type(owner).__name__], None) for owner in owners)
        return next((frame for frame in frames if id(frame) == within), None)
    if not isinstance(within, BaseException):
        return within
    # Outermost first. An exception that is raised again has its earlier frames last, and may have one twice.
    passed, traceback = dict[int, "FrameType"](), within.__traceback__
    while traceback is not None:
        passed[id(traceback.tb_frame)], traceback = traceback.tb_frame, traceback.tb_next
    if ended is None:
        libraries, all_frames = tuple(_installation.library_folders()), [*passed.values()]
        own = [frame for frame in all_frames if not frame.f_code.co_filename.startswith(libraries)]
        return next(reversed(own or all_frames[:1]), None)
    alike = [frame for frame in passed.values() if (frame.f_code.co_qualname, frame.f_code.co_firstlineno) == ended[:2]]
    return next(iter(alike[ended[2] :]), None)


def _describe(error: BaseException) -> str:
    return _encodable(f"{type(error).__name__}: {error}".removesuffix(": "))


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def edit(task: int | None, key: str, text: str) -> Outcome:
    from adb._live import writes

    return writes.edit(task, key, text)


def prepare_to_die() -> None:
    _native.note_packages(_installation.imported_packages())
    sys.stdout.flush()
    sys.stderr.flush()
