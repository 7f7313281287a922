"""The turns of a chat with a graph. The debugger reads what is said from the trace."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from contextlib import suppress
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
        # Only now, so that the program's own code is the first to import LangGraph.
        from adb._live.memory import remembering

        self._graph = remembering(graph)
        self._config = config
        self._snapshot: Any = None
        self._has_failed = False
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
        for given, config in self._turns():
            result = None
            try:
                for mode, chunk in self._graph.stream(given, config, stream_mode=_MODES):
                    result = chunk if mode == "values" else result
                self._note_state(self._graph.get_state(self._config), result)
            except (Exception, SystemExit) as error:
                needs_a_loop = isinstance(error, NotImplementedError | TypeError) and "sync" in str(error).lower()
                _tell("error", error=error, text="Start adb with --async for this graph." if needs_a_loop else "")
                with suppress(Exception):
                    self._snapshot = self._graph.get_state(self._config)
                self._note_failure()

    async def converse_within_loop(self) -> None:
        self._note_state(await self._graph.aget_state(self._config))
        for given, config in self._turns():
            result = None
            try:
                async for mode, chunk in self._graph.astream(given, config, stream_mode=_MODES):
                    result = chunk if mode == "values" else result
                self._note_state(await self._graph.aget_state(self._config), result)
            except Exception as error:
                _tell("error", error=error)
                with suppress(Exception):
                    self._snapshot = await self._graph.aget_state(self._config)
                self._note_failure()

    def _turns(self) -> Iterator[tuple[object, object]]:
        """Each turn's input and config."""
        while (text := _native.await_turn()) is not None:
            _tell("user", text=text)
            try:
                given = inputs.understand(text, self._graph, self._snapshot, has_failed=self._has_failed)
            except inputs.InputError as error:
                _tell("error", text=str(error))
            else:
                asks_again = given is None and self._has_failed and self._snapshot.interrupts
                yield given, _before_any_answer(self._snapshot) if asks_again else self._config

    def _note_failure(self) -> None:
        self._has_failed = True
        if self._snapshot.interrupts:
            way_on = "An empty message runs that step afresh, and any other begins a new turn."
            _tell("notice", text=f"The question no longer waits for an answer. {way_on}")

    def _note_state(self, snapshot: Any, result: object = None) -> None:
        self._snapshot, self._has_failed = snapshot, False
        if snapshot.interrupts:
            _tell("interrupt", value=snapshot.interrupts[0].value)
        elif snapshot.next:
            _tell("notice", text=f"The graph has paused before {', '.join(snapshot.next)}. An empty message goes on.")
        elif result is not None:
            _tell("result", value=result)


def _before_any_answer(snapshot: Any) -> object:
    """LangGraph keeps an answer that has made a node fail, unless it is told to fork. It does not fork a fork."""
    return snapshot.parent_config if snapshot.metadata.get("source") == "fork" else snapshot.config


def _tell(kind: str, **fields: object) -> None:
    _native.event("chat", kind, fields)


def _is_only_async(step: object) -> bool:
    has_async_side = getattr(step, "afunc", None) is not None or getattr(step, "coroutine", None) is not None
    return has_async_side and getattr(step, "func", None) is None
