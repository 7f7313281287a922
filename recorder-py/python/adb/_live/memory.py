"""The memory that a chat gives a graph that has none."""

from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.store.memory import InMemoryStore

_KEPT = "kept"


def remembering(graph: Any) -> Any:
    """A copy with a checkpointer and a store in memory, unless it has its own. LangGraph's server does the same."""
    parts: dict[str, object] = {} if graph.store is not None else {"store": InMemoryStore()}
    if not isinstance(graph.checkpointer, BaseCheckpointSaver):
        parts["checkpointer"] = InMemorySaver(serde=_Tolerant())
    return graph.copy(parts)


class _Tolerant:
    """Keeps the very object where it cannot write one, since a graph without a checkpointer may hold anything."""

    def __init__(self) -> None:
        self._serializer = JsonPlusSerializer()
        self._kept: dict[bytes, object] = {}

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        try:
            return self._serializer.dumps_typed(obj)
        except Exception:
            self._kept[key := b"%d" % id(obj)] = obj
            return _KEPT, key

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        return self._kept[data[1]] if data[0] == _KEPT else self._serializer.loads_typed(data)
