"""What a tool writes to the state behind its result's back, as the file tools of deepagents do."""

from collections import deque
from itertools import islice
from typing import Any

from adb import _native
from adb._taps import quiet, settings


class _Watch:
    """A task's writes while it has a tool running. Tools that overlap are each given what came before their end."""

    def __init__(self, writes: deque[Any]) -> None:
        self.writes = writes
        self.told = len(writes)
        self.tools = 0


_by_task: dict[int, _Watch] = {}
_by_call: dict[int, _Watch] = {}


def begin(call: int, config: object) -> None:
    send: Any = settings.configurable(config).get("__pregel_send")
    if quiet.is_exactly(send, type(len)) and type(writes := send.__self__) is deque:
        _by_call[call] = watch = _by_task.setdefault(id(writes), _Watch(writes))
        watch.tools += 1


def end(call: int, span: Any) -> None:
    if (watch := _by_call.pop(call, None)) is None:
        return
    watch.tools -= 1
    if watch.tools == 0:
        _by_task.pop(id(watch.writes), None)
    new = [*islice(watch.writes.copy(), watch.told, None)]
    watch.told += len(new)
    # `interrupt()` keeps its answers there.
    if writes := [write for write in new if quiet.text(quiet.items(write)[0]) != "__resume__"]:
        _native.event("tool_writes", "", {"writes": writes}, span=span)


def forget() -> None:
    _by_task.clear()
    _by_call.clear()
