"""Runs of a graph, tapped at its loop: state, writes, the debug stream, interrupts and resumes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from langgraph.pregel import _loop
from langgraph.types import Command

from adb import _native
from adb._taps import outcomes, payloads, stores, topology
from adb._taps.numbering import Numbering
from adb._taps.patches import Patches, hide_frame, report
from adb._taps.tasks import Scope, TaskTap

if TYPE_CHECKING:
    from adb._taps.patches import Visit

# Between an observer and the `stream` that entered the loop lie only wrappers, adb's and perhaps other tools'.
_FRAMES_TO_GRAPH = 8
_NULL_TASK = "00000000-0000-0000-0000-000000000000"


def tap(patches: Patches, pregel: ModuleType) -> None:
    RunTap(pregel.Pregel).install(patches)


class _Run(Scope):
    """A loop between its entry and its exit. It holds nothing of the program's."""

    def __init__(self, span: int, path: str, name: str, unreadable: list[str]) -> None:
        super().__init__(span, path)
        self.name = name
        self.unreadable = unreadable
        self.context = {_native.SPAN: span}
        self.took_input = False

    def event(self, kind: str, name: str, fields: dict[str, object]) -> None:
        _native.event(kind, name, fields, span=self.span)

    def checkpoint(self, loop: Any, source: str) -> None:
        fields = {"state": payloads.state(loop, self.unreadable), "step": loop.step - 1, "source": source}
        if self.unreadable:
            fields["unread"] = self.unreadable
        self.event("checkpoint", self.name, fields)

    def writes(self, loop: Any, task: Any, writes: Any, *, cached: bool) -> None:
        fields = {"task": task.id, "writes": list(writes), "cached": cached}
        if cached:
            # The task never begins, so nothing else tells these.
            fields["path"] = self.place(task, loop.step)[1]
            fields.update(("output", value) for channel, value in writes if channel == "__return__")
        self.event("writes", task.name, fields)


class RunTap:
    """Makes a span of each run."""

    def __init__(self, graph_class: type) -> None:
        self._graph_class = graph_class
        self._graphs = Numbering()
        self._runs: dict[int, _Run] = {}
        self._tasks = TaskTap(self._scope_of)

    def install(self, patches: Patches) -> None:
        for owner, name, subject, observer in (
            (_loop.SyncPregelLoop, "__enter__", "the start of runs", self._enter),
            (_loop.AsyncPregelLoop, "__aenter__", "the start of runs", self._enter),
            (_loop.SyncPregelLoop, "__exit__", "the end of runs", self._exit),
            (_loop.AsyncPregelLoop, "__aexit__", "the end of runs", self._exit),
            (_loop.PregelLoop, "tick", "where validators run", self._between_tasks),
            (_loop.PregelLoop, "after_tick", "where reducers run", self._between_tasks),
            (_loop.PregelLoop, "_put_checkpoint", "the state after each step", self._put_checkpoint),
            (_loop.PregelLoop, "_emit", "the debug stream", self._emit),
            (_loop.PregelLoop, "put_writes", "the writes of a Command", self._put_writes),
            (_loop.PregelLoop, "output_writes", "writes", self._output_writes),
            (_loop.PregelLoop, "accept_push", "the restored results of tasks", self._accept_push),
            (self._graph_class, "bulk_update_state", "update_state", _update_state),
            (self._graph_class, "abulk_update_state", "update_state", _update_state),
        ):
            patches.observe(owner, name, subject, observer)
        self._tasks.install(patches)
        patches.on_undo(outcomes.runs_awaiting_error.clear)

    def _scope_of(self, loop: object) -> Scope | None:
        run = self._runs.get(id(loop))
        if run is None:
            _native.gap("cannot record the steps of a graph that was already running; start recording before it")
        return run

    def _enter(self, loop: Any) -> Visit:
        graph = self._calling_graph()
        number, is_new = self._graphs.number(graph)
        name = loop.config.get("run_name") or graph.name
        unreadable = payloads.unreadable_channels(loop)
        span = _native.begin("run", name, _run_fields(loop, number))
        self._runs[id(loop)] = run = _Run(span, self._tasks.path_for_run(), name, unreadable)
        if is_new:
            try:
                run.event("topology", name, {"graph": number, **topology.describe(graph)})
            except Exception as error:
                report("the nodes and edges of graphs", error)
        return run.context, partial(self._entered, run, loop)

    def _calling_graph(self) -> Any:
        """A loop holds no reference to its graph."""
        frame: FrameType | None = sys._getframe(2)
        for _ in range(_FRAMES_TO_GRAPH):
            if frame is None:
                break
            if frame.f_code.co_name in ("stream", "astream"):
                return frame.f_locals["self"]
            frame = frame.f_back
        raise LookupError

    def _entered(self, run: _Run, loop: Any, _result: object, error: BaseException | None) -> None:
        if error is not None:
            del self._runs[id(loop)]
            outcomes.end_by(run.span, error, {})
            return
        if not run.took_input:
            answer = loop.input.resume if issubclass(type(loop.input), Command) else None
            run.event("resume", run.name, {} if answer is None else {"value": answer})
            run.checkpoint(loop, "resume")
        if (runtime := loop.config["configurable"].get("__pregel_runtime")) is not None:
            _CustomStream.attach(runtime)

    def _exit(self, loop: Any, _kind: object, raised: BaseException | None, _traceback: object) -> Visit:
        run = self._runs.get(id(loop))
        return None if run is None else (run.context, partial(self._exited, run, loop, raised))

    def _exited(
        self, run: _Run, loop: Any, raised: BaseException | None, suppressed: object, error: BaseException | None
    ) -> None:
        del self._runs[id(loop)]
        error = raised if error is None else error
        if (interrupts := outcomes.interrupts_of(error)) is not None:
            fields = {"interrupts": interrupts}
            if loop.status in ("interrupt_before", "interrupt_after"):
                fields["when"] = loop.status.removeprefix("interrupt_")
            run.event("interrupt", run.name, fields)
        if error is not None:
            outcomes.end_by(run.span, error, {"output": loop.output} if suppressed else {})
        elif loop.status in ("out_of_steps", "draining"):
            outcomes.runs_awaiting_error[loop.manager.run_id] = run.span
        else:
            _native.end(run.span, "done", {"output": loop.output})

    def _between_tasks(self, loop: object) -> Visit:
        run = self._runs.get(id(loop))
        if run is None:
            return None
        run.begun.clear()
        return run.context, None

    def _put_checkpoint(self, loop: Any, metadata: Any) -> Visit:
        run = self._runs.get(id(loop))
        # With its own metadata, the loop is only saving at its exit what it has reported before.
        if run is None or metadata is loop.checkpoint_metadata:
            return None
        source = metadata["source"]
        run.took_input |= source == "input"
        return None, lambda _result, error: run.checkpoint(loop, source) if error is None else None

    def _emit(self, loop: Any, mode: str, values: Callable[..., object], *args: Any, **_kwargs: object) -> None:
        if mode not in ("tasks", "checkpoints") or (run := self._runs.get(id(loop))) is None:
            return
        if mode == "checkpoints":
            fields = {"payload": payloads.checkpoint(loop, run.unreadable), "step": loop.step - 1}
            run.event("checkpoint_saved", run.name, fields)
        elif values.__name__ == "map_debug_tasks":
            for payload in payloads.tasks(loop, *args):
                run.event("task", payload["name"], {"payload": payload, "step": loop.step})
        else:
            (task, writes), keys = args
            fields = {"payload": payloads.task_result(task, writes, keys), "step": loop.step}
            run.event("task_result", task.name, fields)

    def _put_writes(self, loop: Any, task_id: str, writes: Any, **_kwargs: object) -> Visit:
        if (run := self._runs.get(id(loop))) is None:
            return None
        if task_id == _NULL_TASK:
            run.event("writes", "__input__", {"task": task_id, "writes": list(writes), "cached": False})
        return run.context, None

    def _output_writes(self, loop: Any, task_id: str, writes: Any, *, cached: bool = False) -> None:
        if (run := self._runs.get(id(loop))) is not None and (task := loop.tasks.get(task_id)) is not None:
            run.writes(loop, task, writes, cached=cached)

    def _accept_push(self, loop: Any, *_args: object, **_kwargs: object) -> Visit:
        if (run := self._runs.get(id(loop))) is None:
            return None

        def accepted(task: Any, _error: BaseException | None) -> None:
            if task is not None and task.writes:
                run.writes(loop, task, task.writes, cached=True)

        return None, accepted


def _run_fields(loop: Any, graph: int) -> dict[str, object]:
    fields = {"input": loop.input, "namespace": loop.checkpoint_ns, "graph": graph}
    address = loop.checkpoint_config["configurable"]
    fields.update((key, address[key]) for key in ("thread_id", "checkpoint_id") if address.get(key) is not None)
    fields["recursion_limit"] = loop.config["recursion_limit"]
    if loop.checkpointer is not None:
        fields["checkpointer"] = type(loop.checkpointer).__name__
        fields["durability"] = loop.durability
    if loop.store is not None and (store := stores.introduce(loop.store)) is not None:
        fields["store"] = store
    return fields


def _update_state(graph: Any, config: Any, supersteps: Any) -> Visit:
    def updated(_result: object, error: BaseException | None) -> None:
        common: dict[str, object] = {} if error is None else {"error": error}
        if type(config) is dict and type(address := config.get("configurable")) is dict and "thread_id" in address:
            common["thread_id"] = address["thread_id"]
        for updates in _plain_items(supersteps):
            for update in _plain_items(updates):
                values, as_node, *_ = (*_plain_items(update), None)
                fields = {"values": values} if as_node is None else {"values": values, "as_node": as_node}
                _native.event("update_state", graph.name, fields | common)

    return None, updated


def _plain_items(sequence: Any) -> list[Any]:
    base: Any = tuple if issubclass(type(sequence), tuple) else list
    return list(base.__iter__(sequence))


class _CustomStream:
    """Stands in for a run's stream writer, whose data neither the loop nor callbacks see."""

    def __init__(self, write: Callable[..., None]) -> None:
        self._write = write

    @classmethod
    def attach(cls, runtime: Any) -> None:
        # A subgraph may have inherited its parent's. The runtime is frozen, and was made for this run.
        if type(runtime.stream_writer) is not cls:
            object.__setattr__(runtime, "stream_writer", cls(runtime.stream_writer))

    def __call__(self, c: object) -> None:
        _native.event("custom_stream", "", {"data": c})
        try:
            self._write(c)
        except BaseException as error:
            hide_frame(error)
            raise
