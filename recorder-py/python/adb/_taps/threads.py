"""Carrying the current span and line into threads, pools and asyncio tasks."""

from __future__ import annotations

import _thread

from adb import _native
from adb._taps import like_importlib_bootstrap
from adb._taps.patches import Patches, find

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextvars import ContextVar
    from types import ModuleType
    from typing import Any, TypeVar

    from adb._taps.like_importlib_bootstrap import Visit

    T = TypeVar("T")
    Handover = tuple[_native.Handover | None, dict[ContextVar[Any], Any]]

_SUBJECT = "which task a thread works for"
_carried: list[ContextVar[Any]] = []
_last_to_go: ContextVar[Any] = type(_native.SPAN)("adb_last_to_go")


class _Inherited(_thread._local):
    values: dict[ContextVar[Any], Any] | None = None


_inherited = _Inherited()


def carry(variable: ContextVar[Any]) -> None:
    """Makes `look_up` follow one of adb's variables into the threads that are given work under it."""
    _carried.append(variable)


def look_up(variable: ContextVar[T]) -> T | None:
    """A variable's value here, or else where this thread was given its work."""
    value = variable.get(None)
    return inherited(variable) if value is None else value


def inherited(variable: ContextVar[T]) -> T | None:
    """A variable's value where this thread was given its work."""
    return None if _inherited.values is None else _inherited.values.get(variable)


def tap_threads(patches: Patches, threading: ModuleType) -> None:
    starting: dict[int, Handover] = {}

    def start(thread: object) -> Visit:
        key = id(thread)
        starting[key] = _hand_over()

        def started(_result: object, _error: BaseException | None) -> None:
            starting.pop(key, None)

        return None, started

    def boot(thread: object) -> None:
        if (handover := starting.get(id(thread))) is not None:
            _take_over(handover)

    def end(_thread: object) -> None:
        _take_over((None, {}))
        # Python clears a thread's context after its `threading.local` values.
        _last_to_go.set(_native.LastToGo(ends_thread=True))

    patches.observe(threading.Thread, "start", _SUBJECT, start)
    # The new thread calls this while `start` waits for it, and has returned from it before `run`.
    first_call = "_set_native_id" if hasattr(threading.Thread, "_set_native_id") else "_set_ident"
    patches.observe(threading.Thread, first_call, _SUBJECT, boot)
    patches.observe(threading.Thread, "_delete", _SUBJECT, end)


def tap_pools(patches: Patches, pools: ModuleType) -> None:
    def submit(item: Any, *_args: object, **_kwargs: object) -> None:
        item._adb_handover = _hand_over()

    def run(item: Any, *_args: object) -> Visit:
        # As the newest attribute, it outlasts the item's arguments and its future.
        item._adb_last_to_go = _native.LastToGo(ends_thread=False)
        _take_over(getattr(item, "_adb_handover", (None, {})))
        return None, finished

    def finished(_result: object, _error: BaseException | None) -> None:
        _take_over((None, {}))

    item = find(pools, "_WorkItem", _SUBJECT)
    patches.observe(item, "__init__", _SUBJECT, submit)
    patches.observe(item, "run", _SUBJECT, run)


def tap_event_loops(patches: Patches, base_events: ModuleType) -> None:
    def create_task(loop: Any, coro: object, **_options: object) -> Visit:
        _native.note_task(coro)
        return (None, _drop_own_frames) if loop._debug else None

    patches.observe(base_events.BaseEventLoop, "create_task", "where asyncio tasks are made", create_task)


def _drop_own_frames(task: object, _error: BaseException | None) -> None:
    """In debug mode, asyncio says where a task was created."""
    if stack := getattr(task, "_source_traceback", None):
        stack[:] = [frame for frame in stack if frame.filename != like_importlib_bootstrap.__file__]


def _hand_over() -> Handover:
    values = {variable: value for variable in _carried if (value := look_up(variable)) is not None}
    return _native.hand_over(), values


def _take_over(handover: Handover) -> None:
    origin, _inherited.values = handover
    _native.adopt(origin)
