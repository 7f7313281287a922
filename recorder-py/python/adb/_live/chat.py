"""The turns of a chat with a graph. The debugger reads what is said from the trace."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from typing import Any

from adb import _native
from adb._live import inputs
from adb._live.process import option

# Asking for messages is what makes models stream their tokens.
_MODES = ["messages", "values"]


def thread_config() -> dict[str, Any]:
    return {"configurable": {"thread_id": option("thread_id") or str(uuid.uuid4())}}


class Chat:
    def __init__(self, graph: Any, name: str, config: dict[str, Any]) -> None:
        self._graph = _remembering(graph)
        self._config = config
        self._snapshot: Any = None
        memory = "" if self._graph.checkpointer is graph.checkpointer else ", which is kept in memory"
        thread = config["configurable"]["thread_id"]
        _tell("notice", text=f"This is `{name}`, in the thread {thread}{memory}. {inputs.advice(graph)}")

    def needs_a_loop(self) -> bool:
        """Whether a node, a tool or the checkpointer has no sync side."""
        graphs = [self._graph, *(graph for _, graph in self._graph.get_subgraphs(recurse=True))]
        steps = [node.bound for graph in graphs for node in getattr(graph, "nodes", {}).values()]
        branches = [getattr(getattr(graph, "builder", None), "branches", {}) for graph in graphs]
        steps += [branch.path for by_node in branches for named in by_node.values() for branch in named.values()]
        steps += [tool for step in steps for tool in getattr(step, "tools_by_name", {}).values()]
        has_loop = type(self._graph.checkpointer).__name__.startswith("Async")
        return has_loop or any(map(_is_only_async, steps))

    def converse(self) -> None:
        self._note_state(self._graph.get_state(self._config))
        for given in self._turns():
            result = None
            try:
                for mode, chunk in self._graph.stream(given, self._config, stream_mode=_MODES):
                    result = chunk if mode == "values" else result
            except (Exception, SystemExit) as error:
                needs_a_loop = isinstance(error, NotImplementedError | TypeError) and "sync" in str(error).lower()
                _tell("error", error=error, text="Start adb with --async for this graph." if needs_a_loop else "")
                self._snapshot = None
            else:
                self._note_state(self._graph.get_state(self._config), result)

    async def converse_within_loop(self) -> None:
        self._note_state(await self._graph.aget_state(self._config))
        for given in self._turns():
            result = None
            try:
                async for mode, chunk in self._graph.astream(given, self._config, stream_mode=_MODES):
                    result = chunk if mode == "values" else result
            except Exception as error:
                _tell("error", error=error)
                self._snapshot = None
            else:
                self._note_state(await self._graph.aget_state(self._config), result)

    def _turns(self) -> Iterator[object]:
        while (text := _native.await_turn()) is not None:
            _tell("user", text=text)
            try:
                given = inputs.understand(text, self._graph, self._snapshot)
            except inputs.InputError as error:
                _tell("error", text=str(error))
            else:
                yield given

    def _note_state(self, snapshot: Any, result: object = None) -> None:
        self._snapshot = snapshot
        if snapshot.interrupts:
            _tell("interrupt", value=snapshot.interrupts[0].value)
        elif snapshot.next:
            _tell("notice", text=f"The graph has paused before {', '.join(snapshot.next)}. An empty message goes on.")
        elif result is not None:
            _tell("result", value=result)


def _tell(kind: str, **fields: object) -> None:
    _native.event("chat", kind, fields)


def _remembering(graph: Any) -> Any:
    """A copy with a checkpointer and a store in memory, unless it has its own. LangGraph's server does the same."""
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
    from langgraph.store.memory import InMemoryStore

    parts: dict[str, object] = {} if graph.store is not None else {"store": InMemoryStore()}
    if not isinstance(graph.checkpointer, BaseCheckpointSaver):
        parts["checkpointer"] = InMemorySaver(serde=JsonPlusSerializer(pickle_fallback=True))
    return graph.copy(parts)


def _is_only_async(step: object) -> bool:
    has_async_side = getattr(step, "afunc", None) is not None or getattr(step, "coroutine", None) is not None
    return has_async_side and getattr(step, "func", None) is None
