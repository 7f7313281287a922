"""What a served tool did through LangGraph and LangChain: writes to stores and the state, and custom data."""

import gc
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from langchain_core.callbacks.manager import adispatch_custom_event, dispatch_custom_event

from adb._rerun import places
from adb._rerun.answers import Answer
from adb._rerun.shelf import Unservable
from adb._taps.subclasses import with_descendants


@dataclass
class Effect:
    apply: Callable[[], object]
    awaited: Callable[[], Awaitable[object]] | None = None

    async def aapply(self) -> None:
        if self.awaited is None:
            self.apply()
        else:
            await self.awaited()


def read(answer: Answer) -> list[Effect]:
    effects, store = [], cache(partial(_store, answer))
    for position, kind in answer.call.effects:
        try:
            name, fields = answer.event(position)
        except Unservable:
            if not kind.startswith("custom"):
                raise
            answer.notes.flaws.add("lacks custom data that the tool had streamed, which cannot be rebuilt")
            continue
        if kind == "store_write":
            effects.append(_write(store(fields["store"]), fields))
        elif kind == "tool_writes":
            effects.append(Effect(partial(_send, fields["writes"])))
        elif kind == "custom_event":
            event = name, fields["data"]
            effects.append(Effect(partial(dispatch_custom_event, *event), partial(adispatch_custom_event, *event)))
        else:
            effects.append(Effect(partial(_stream, fields["data"])))
    return effects


def _write(store: Any, fields: dict[str, Any]) -> Effect:
    if fields["value"] is None:
        address = fields["namespace"], fields["key"]
        return Effect(partial(store.delete, *address), partial(store.adelete, *address))
    item = fields["namespace"], fields["key"], fields["value"]
    options = {name: fields[name] for name in ("index", "ttl") if name in fields}
    return Effect(partial(store.put, *item, **options), partial(store.aput, *item, **options))


def _send(writes: object) -> None:
    from langgraph.config import get_config

    get_config()["configurable"]["__pregel_send"](writes)


def _stream(data: object) -> None:
    from langgraph.config import get_stream_writer

    get_stream_writer()(data)


def _store(answer: Answer, number: object) -> object:
    """The run's store if the tool wrote to that, or else the only other one that the program has."""
    from langgraph.store.base import BaseStore

    task, own = answer.call.task, getattr(places.here().run, "store", None)
    if task.span is not None and task.begun_with[1].get("store") == number:
        if own is None:
            raise Unservable("wrote to the graph's store, and now the graph has none")
        return own
    kinds = set(map(id, with_descendants(BaseStore)))
    others = [it for it in gc.get_objects() if id(type(it)) in kinds and it is not own]
    if len(others) != 1:
        raise Unservable(f"wrote to a store that is not the graph's, and the program has {len(others)} such stores")
    return others[0]
