"""Runs of a graph, tapped at its loop: state, writes, the debug stream, interrupts and resumes."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from langgraph.types import Command

from adb import _native
from adb._taps import callers, listeners, outcomes, payloads, quiet, settings, stores, topology
from adb._taps.faults import report
from adb._taps.like_importlib_bootstrap import Watch
from adb._taps.numbering import Marks, Numbering
from adb._taps.patches import Patches, find
from adb._taps.tasks import Scope, TaskTap

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit

_NULL_TASK = "00000000-0000-0000-0000-000000000000"

_WRITING: ContextVar[bool] = ContextVar("adb_writing", default=False)
"""Set inside a stream writer, since a subgraph's may pass its data on to the parent's."""


def tap(patches: Patches, pregel: ModuleType) -> None:
    RunTap().install(patches, pregel)


class _Run(Scope):
    """A loop between its entry and its exit. It holds nothing of the program's."""

    def __init__(self, span: int, path: str, name: str) -> None:
        super().__init__(span, path)
        self.name = name
        self.unreadable: list[str] = []
        self.context = {_native.SPAN: span}
        self.took_input = False
        self.has_checkpoint = False
        self.file = 0
        """The latest file that was told of its graph and its store, if any was."""

    def event(self, kind: str, name: str, fields: dict[str, object]) -> None:
        _native.event(kind, name, fields, span=self.span)

    def checkpoint(self, loop: Any, source: str, parent: object) -> None:
        fields = {"state": payloads.state(loop, self.unreadable), "step": loop.step - 1, "source": source}
        if self.unreadable:
            fields["unread"] = self.unreadable
        if loop.checkpointer is not None:
            fields["id"] = loop.checkpoint["id"]
            if not self.has_checkpoint:
                fields["parent"] = parent
        self.has_checkpoint = True
        if listeners.on_event is not None and not self.path:
            fields |= listeners.on_event("checkpoint", fields)
        self.event("checkpoint", self.name, fields)

    def writes(self, loop: Any, task: Any, writes: Any, *, cached: bool) -> None:
        fields = {"task": task.id, "writes": list(writes), "cached": cached}
        if cached:
            # The task never begins, so nothing else tells these.
            fields["path"] = self.place(task, loop.step)[1]
            fields.update(("output", value) for channel, value in writes if quiet.text(channel) == "__return__")
        self.event("writes", task.name, fields)


class RunTap:
    """Makes a span of each run."""

    def __init__(self) -> None:
        self._described = Marks()
        self._graphs = Numbering(self._described.discard)
        self._runs: dict[int, _Run] = {}
        self._tasks = TaskTap(self._scope_of)
        self._sees_starts = self._sees_checkpoints = False

    def install(self, patches: Patches, pregel: ModuleType) -> None:
        loops = find(pregel, "_loop", "runs and their nodes")
        sync, awaited = (
            find(loops, name, "the start and end of runs") for name in ("SyncPregelLoop", "AsyncPregelLoop")
        )
        loop = find(loops, "PregelLoop", "the steps of runs")
        graph = find(pregel, "Pregel", "update_state")
        # A list, so that the second is tapped whatever becomes of the first.
        self._sees_starts = all([
            patches.observe_seam(sync, "__enter__", "the start of runs", self._enter),
            patches.observe_seam(awaited, "__aenter__", "the start of runs", self._enter),
        ])  # fmt: skip
        self._sees_checkpoints = patches.observe_seam(
            loop, "_put_checkpoint", "the state after each step, and resumes", self._put_checkpoint
        )
        for owner, name, subject, observer in (
            (sync, "__exit__", "the end of runs", self._exit),
            (awaited, "__aexit__", "the end of runs", self._exit),
            (loop, "tick", "where validators run", self._between_tasks),
            (loop, "after_tick", "where reducers run", self._between_tasks),
            (loop, "_emit", "the debug stream", self._emit),
            (loop, "put_writes", "the writes of a Command", self._put_writes),
            (loop, "output_writes", "writes", self._output_writes),
            (loop, "accept_push", "the restored results of tasks", self._accept_push),
            (graph, "bulk_update_state", "update_state", _update_state),
            (graph, "abulk_update_state", "update_state", _update_state),
        ):
            patches.observe_seam(owner, name, subject, observer)
        self._tasks.install(patches, pregel)
        patches.on_undo(outcomes.runs_awaiting_error.clear)

    def _scope_of(self, loop: object) -> Scope | None:
        run = self._runs.get(id(loop))
        if run is None and self._sees_starts:
            _native.gap("cannot record the steps of a graph that was already running; start recording before it")
        return run

    def _begin(self, loop: Any) -> _Run:
        """Begins a run's span, with as much as can be told of it."""
        name, graph = "LangGraph", None
        listeners.has_seen_a_run = True
        fields: dict[str, object] = {}
        try:
            graph = _calling_graph()
            name = quiet.text(quiet.entries(loop.config).get("run_name")) or quiet.text(quiet.attribute(graph, "name"))
            fields["graph"] = self._graphs.number(graph)
            fields = _run_fields(loop, fields["graph"])
        except Exception as error:
            report("the details of runs", error)
        self._runs[id(loop)] = run = _Run(_native.begin("run", name, fields), self._tasks.path_for_run(), name)
        try:
            run.unreadable = payloads.unreadable_channels(loop)
            if "graph" in fields:
                self._introduce(run, loop, graph)
        except Exception as error:
            report("the nodes and edges of graphs", error)
        return run

    def _introduce(self, run: _Run, loop: Any, graph: object) -> None:
        """Tells the file of a run's graph and store. A new file may begin with the run, or in the middle of it."""
        run.file = _native.file_number()
        if self._described.add(number := self._graphs.number(graph)):
            run.event("topology", run.name, {"graph": number, **topology.describe(graph, loop)})
        stores.introduce(getattr(loop, "store", None))

    def _enter(self, loop: Any, *_args: object, **_kwargs: object) -> Visit:
        run = self._begin(loop)
        return run.context, partial(self._entered, run, loop)

    def _entered(self, run: _Run, loop: Any, _result: object, error: BaseException | None) -> None:
        if error is not None:
            del self._runs[id(loop)]
            outcomes.end_by(run.span, error, {})
            return
        _watch_custom_stream(loop)
        if not run.took_input and self._sees_checkpoints:
            answer = quiet.attribute(loop.input, "resume") if quiet.is_a(loop.input, Command) else None
            run.event("resume", run.name, {} if answer is None else {"value": answer})
            run.checkpoint(loop, "resume", loop.checkpoint["id"])

    def _exit(self, loop: Any, _exc_type: object, exc_value: BaseException | None, *_args: object) -> Visit:
        run = self._runs.get(id(loop))
        return None if run is None else (run.context, partial(self._exited, run, loop, exc_value))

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
            outcomes.runs_awaiting_error[outcomes.chain_key(loop.manager.run_id)] = run.span
        else:
            _native.end(run.span, "done", {"output": loop.output})

    def _between_tasks(self, loop: object, *_args: object, **_kwargs: object) -> Visit:
        if (run := self._runs.get(id(loop))) is None:
            if self._sees_starts:
                return None
            run = self._begin(loop)
            _watch_custom_stream(loop)
        run.begun.clear()
        if run.file not in (0, _native.file_number()):
            self._introduce(run, loop, _calling_graph())
        return run.context, None

    def _put_checkpoint(self, loop: Any, metadata: Any, *_args: object, **_kwargs: object) -> Visit:
        run = self._runs.get(id(loop))
        # With its own metadata, the loop is only saving at its exit what it has reported before.
        if run is None or metadata is loop.checkpoint_metadata:
            return None
        source, parent = metadata["source"], loop.checkpoint["id"]
        run.took_input |= source == "input"
        return None, lambda _result, error: run.checkpoint(loop, source, parent) if error is None else None

    def _emit(self, loop: Any, mode: str, values: Callable[..., object], *args: Any, **_kwargs: object) -> None:
        if mode not in ("tasks", "checkpoints") or (run := self._runs.get(id(loop))) is None:
            return
        if mode == "checkpoints":
            fields = {"payload": payloads.checkpoint(loop, run.unreadable), "step": loop.step - 1}
            run.event("checkpoint_saved", run.name, fields)
        elif len(args) == 1:
            for payload in payloads.tasks(loop, values, *args):
                run.event("task", payload["name"], {"payload": payload, "step": loop.step})
        else:
            (task, writes), keys = args
            fields = {"payload": payloads.task_result(task, writes, keys), "step": loop.step}
            run.event("task_result", task.name, fields)

    def _put_writes(self, loop: Any, task_id: str, writes: Any, *_args: object, **_kwargs: object) -> Visit:
        if (run := self._runs.get(id(loop))) is None:
            return None
        if task_id == _NULL_TASK:
            run.event("writes", "__input__", {"task": task_id, "writes": list(writes), "cached": False})
        return run.context, None

    def _output_writes(
        self, loop: Any, task_id: str, writes: Any, *_args: object, cached: bool = False, **_kwargs: object
    ) -> None:
        if (run := self._runs.get(id(loop))) is not None and (task := loop.tasks.get(task_id)) is not None:
            run.writes(loop, task, writes, cached=cached)

    def _accept_push(self, loop: Any, *_args: object, **_kwargs: object) -> Visit:
        if (run := self._runs.get(id(loop))) is None:
            return None

        def accepted(task: Any, _error: BaseException | None) -> None:
            if task is not None and task.writes:
                run.writes(loop, task, task.writes, cached=True)

        return None, accepted


def _calling_graph() -> object:
    """A loop holds no reference to its graph."""
    if (graph := callers.variable("self", "Pregel.stream", "Pregel.astream")) is None:
        raise LookupError
    return graph


def _run_fields(loop: Any, graph: object) -> dict[str, object]:
    _native.note_secrets(settings.configurable(loop.config))
    fields = {"input": loop.input, "namespace": loop.checkpoint_ns, "graph": graph}
    address = settings.configurable(loop.checkpoint_config)
    fields.update((key, address[key]) for key in ("thread_id", "checkpoint_id") if address.get(key) is not None)
    fields["recursion_limit"] = quiet.entries(loop.config)["recursion_limit"]
    if (digest := settings.of_run(loop.config)) is not None:
        fields["context_digest"] = digest
    if loop.checkpointer is not None:
        fields["checkpointer"] = quiet.name_of(type(loop.checkpointer))
        fields["durability"] = loop.durability
    if loop.store is not None and (store := stores.introduce(loop.store)) is not None:
        fields["store"] = store
    return fields


def _update_state(graph: object, config: object, supersteps: object, *_args: object, **_kwargs: object) -> Visit:
    def updated(result: object, error: BaseException | None) -> None:
        common: dict[str, object] = {} if error is None else {"error": error}
        asked, made = settings.configurable(config), settings.configurable(result)
        ids = {
            "thread_id": asked.get("thread_id"),
            "id": made.get("checkpoint_id"),
            "parent": asked.get("checkpoint_id"),
        }
        common.update((name, value) for name, value in ids.items() if value is not None)
        updates = [quiet.items(update) for step in quiet.items(supersteps) for update in quiet.items(step)]
        if error is None and not (updates and all(updates)):
            _native.gap("cannot record a bulk_update_state without running its sequences' code; pass it lists")
        for values, as_node, *_ in ((*update, None) for update in updates if update):
            fields = {"values": values} if as_node is None else {"values": values, "as_node": as_node}
            _native.event("update_state", quiet.attribute(graph, "name"), fields | common)

    return None, updated


def _watch_custom_stream(loop: Any) -> None:
    """Neither the loop nor callbacks see what a run's stream writer is given."""
    runtime = settings.configurable(loop.config)["__pregel_runtime"]
    # The runtime is frozen, and was made for this run.
    object.__setattr__(runtime, "stream_writer", _CUSTOM_STREAM.around(runtime.stream_writer))


def _write_custom(c: object) -> Visit:
    if _WRITING.get():
        return None
    _native.event("custom_stream", "", {"data": c})
    return {_WRITING: True}, None


_CUSTOM_STREAM = Watch("custom stream data", _write_custom)
