"""Tasks: the real start and end of each node or `@task`, its raw return and its retries."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from adb import _native
from adb._taps import listeners, outcomes, quiet, threads
from adb._taps.like_importlib_bootstrap import Instead
from adb._taps.patches import Patches, find

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit

NO_RETURN = object()

_TASK: ContextVar[int] = ContextVar("adb_task")
"""The innermost task's span. `SPAN` moves on from it, to runs and to the coroutines that user code starts."""
threads.carry(_TASK)

_CALLED_FROM: ContextVar[_native.Handover | None] = ContextVar("adb_called_from", default=None)
"""Where an async `@task` was called. It begins later, in a copy of that context."""


class Scope:
    """What the tasks of one run need to know of it."""

    def __init__(self, span: int, path: str) -> None:
        self.span = span
        self.path = path
        """What the paths of its tasks start with."""
        self.begun: dict[object, tuple[int, str]] = {}
        """The span and the path of each task of this step, by LangGraph's own path."""

    def place(self, task: Any, step: int) -> tuple[int, str]:
        """A task's parent span and its stable path."""
        # The path of a `@task` holds that of the task that called it.
        caller = self.begun.get(_key(task.path[1])) if type(task.path[1]) is tuple else None
        parent, prefix = (self.span, self.path) if caller is None else (caller[0], f"{caller[1]}/")
        indexes = [f"[{part}]" for part in task.path if type(part) is int]
        return parent, "".join((prefix, str(step), ":", task.name, *indexes))


def _key(path: Any) -> object:
    """A task's path without the program's own kind of string, which may name a node."""
    if type(path) is tuple:
        return tuple(map(_key, path))
    return path if type(path) is int else quiet.text(path)


class Running:
    """A task between its start and its end."""

    __slots__ = ("attempt", "edit", "first_writer", "is_written", "loop", "name", "output", "path", "runs", "span")

    def __init__(self, span: int, path: str, task: Any, loop: Any) -> None:
        self.loop = loop
        self.is_written = False
        self.edit: Callable[[], object] | None = None
        """Set by a debugger: gives what to write in place of the output."""
        self.span = span
        self.path = path
        self.name = task.name
        self.attempt = 1
        self.runs = 0
        self.output = NO_RETURN
        # A `@task` lists no writers; its only one is its last step.
        writers = task.writers or quiet.items(quiet.attribute(task.proc, "steps"))[-1:]
        self.first_writer = writers[0] if writers else None

    def returned(self, output: object) -> None:
        self.output = output
        _native.event("node_return", self.name, {"output": output}, span=self.span)


running_tasks: dict[int | None, Running] = {}
"""By their spans."""


def _note_caller(*_args: object, **_kwargs: object) -> Visit:
    return {_CALLED_FROM: _native.hand_over()}, None


class TaskTap:
    """Makes a span of each task."""

    def __init__(self, scope_of: Callable[[object], Scope | None]) -> None:
        self._scope_of = scope_of

    def install(self, patches: Patches, pregel: ModuleType) -> None:
        patches.on_undo(running_tasks.clear)
        runner = find(pregel, "_runner", "the start and end of nodes")
        patches.observe_seam(runner, "run_with_retry", "the start and end of nodes", self._begin)
        patches.observe_seam(runner, "arun_with_retry", "the start and end of nodes", self._begin)
        patches.observe_seam(runner, "_acall", "where tasks are called", _note_caller)
        # A node's own `on_chain_end` comes after its routers, and never if what it returned is refused.
        writer = find(find(pregel, "_write", "what nodes return"), "ChannelWrite", "what nodes return")
        patches.observe_seam(writer, "invoke", "what nodes return", self._write)
        patches.observe_seam(writer, "ainvoke", "what nodes return", self._write)
        # The one call that is made just when a task is tried again, while its exception is still in hand.
        patches.observe_seam(find(pregel, "_retry", "retries"), "patch_configurable", "retries", self._configure)

    def path_for_run(self) -> str:
        """What the paths start with in a run that begins here."""
        task = running_tasks.get(threads.look_up(_TASK))
        if task is None:
            return ""
        task.runs += 1
        return f"{task.path}/" if task.runs == 1 else f"{task.path}#{task.runs}/"

    def _begin(self, task: Any, *_args: object, configurable: Any, **_kwargs: object) -> Visit:
        # A task's only link to its loop is the method that it would schedule a `@task` with.
        loop = configurable["__pregel_call"].keywords["schedule_task"].__self__
        scope = self._scope_of(loop)
        if scope is None:
            return None
        parent, path = scope.place(task, loop.step)
        fields = {"input": task.input, "triggers": task.triggers, "id": task.id}
        span = _native.begin(
            "task", task.name, fields, parent=parent, step=loop.step, path=path, handover=_CALLED_FROM.get()
        )
        scope.begun[_key(task.path)] = (span, path)
        running_tasks[span] = running = Running(span, path, task, loop)
        context: dict[ContextVar[Any], Any] = {_native.SPAN: span, _TASK: span}
        if listeners.on_task is not None:
            context |= listeners.on_task(task, loop, path, running.first_writer)
        return context, partial(self._end, running, task)

    def _end(self, running: Running, task: Any, result: object, error: BaseException | None) -> None:
        running_tasks.pop(running.span, None)
        if error is None and running.first_writer is None:
            running.returned(result)
        fields: dict[str, object] = {"writes": list(task.writes)}
        if running.output is not NO_RETURN:
            fields["output"] = running.output
        if error is None:
            _native.end(running.span, "done", fields)
        else:
            outcomes.end_by(running.span, error, fields)

    def _write(self, writer: object, input: object, *args: object, **_kwargs: object) -> Instead | None:
        running = running_tasks.get(_TASK.get(None))
        if running is None or writer is not running.first_writer or running.output is not NO_RETURN:
            return None
        running.returned(input)
        running.is_written = True
        return None if running.edit is None else Instead(writer, running.edit(), *args)

    def _configure(self, _config: object, patch: dict[str, object], *_args: object, **_kwargs: object) -> None:
        if "__pregel_resuming" in patch and (running := running_tasks.get(_TASK.get(None))) is not None:
            fields: dict[str, object] = {"attempt": running.attempt, "error": sys.exception()}
            running.attempt += 1
            running.output, running.is_written = NO_RETURN, False
            _native.event("node_retry", running.name, fields, span=running.span)
