"""The calls and the tasks of a trace."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import Any

from adb import _native
from adb._rerun import outlines
from adb._rerun.places import Place
from adb._rerun.recorded_outlines import Facts, Outliner
from adb._rerun.shelf import Shelf

_CALLS = ("model", "tool", "retriever", "embedding")
_EFFECTS = ["store_write", "tool_writes", "custom_stream", "custom_event"]


class Task(Place):
    """A recorded task, or the place outside all of them."""

    def __init__(self, catalog: Catalog, span: _native.Span | None = None, runs: tuple[int, int] = (0, 0)) -> None:
        """`runs` has the spans of the outermost run and of its own."""
        super().__init__("" if span is None else span["path"] or "")
        self.span = span
        self.root, self.own_run = runs
        self.run = None if span is None else self.own_run
        self.calls: list[Call] = []
        self._catalog = catalog

    @cached_property
    def begun_with(self) -> list[dict[str, Any]]:
        """The fields of the first events of the outermost run, of its own run and of itself."""
        return [self._catalog.shelf.event(position)[1] for position in self._starts()]

    @property
    def id(self) -> object:
        """LangGraph's, which is the same for each attempt."""
        return None if self.span is None else self.begun_with[2].get("id")

    @property
    def setting(self) -> object:
        return None if self.span is None else self.begun_with[0].get("context_digest")

    @property
    def thread(self) -> str | None:
        return None if self.span is None else str(self.begun_with[0].get("thread_id"))

    def _starts(self) -> list[int]:
        spans = (
            [] if self.span is None else [*(self._catalog.spans[run] for run in (self.root, self.own_run)), self.span]
        )
        return [span["start"] for span in spans]

    def _inputs(self) -> tuple[outlines.Outline, ...]:
        given = [*zip(self.begun_with, self._starts(), strict=True)][: 2 + self.has_own_input]
        return tuple(self._catalog.outliner.outline(fields.get("input"), at, Facts()) for fields, at in given)


class Call:
    def __init__(self, number: int, span: _native.Span, task: Task, outer: Call | None) -> None:
        self.number = number
        self.span = span
        self.task = task
        self.outer = outer
        self.inner: list[Call] = []
        self.runs_a_graph = False
        self.tokens: list[int] = []
        self.effects: list[tuple[int, str]] = []
        """The positions and the kinds of what it did through LangGraph and LangChain."""
        self.is_used = False
        # These are known once the catalog has listed its kind.
        self.request = outlines.NONE
        self.facts = Facts()
        self.id: object = None
        self.turn: object = None
        self.injected: object = None


class Catalog:
    def __init__(self, reader: _native.Reader) -> None:
        self.shelf = Shelf(reader)
        self.outliner = Outliner(self.shelf)
        self.spans = reader.spans()
        self.tasks: dict[int, Task] = {}
        self._calls: dict[str, list[Call]] = defaultdict(list)
        self._listed: set[str] = set()
        self.checkpoints: dict[int, list[int]] = defaultdict(list)
        """Their positions, by the span of their run."""
        innermost = self._walk()
        for position, span, kind in reader.events(["checkpoint", "llm_token", *_EFFECTS]):
            call = innermost[span] if span < len(innermost) else None
            if kind == "checkpoint":
                self.checkpoints[span].append(position)
            elif kind == "llm_token" and call is not None:
                call.tokens.append(position)
            while kind in _EFFECTS and call is not None:
                call.effects.append((position, kind))
                call = call.outer

    def _walk(self) -> list[Call | None]:
        """Returns the innermost call around each span."""
        outside: tuple[Task, tuple[int, int], Call | None] = Task(self), (0, 0), None
        around: list[tuple[Task, tuple[int, int], Call | None]] = []
        for number, span in enumerate(self.spans):
            parent = span["parent"]
            task, runs, call = around[parent] if parent is not None and parent < number else outside
            if span["kind"] == "run":
                runs, caller = (runs[0] or number, number), call
                while caller is not None and not caller.runs_a_graph:
                    caller.runs_a_graph, caller = True, caller.outer
            elif span["kind"] == "task":
                task = self.tasks[number] = Task(self, span, runs)
            elif span["kind"] in _CALLS:
                call = Call(number, span, task, call)
                self._calls[span["kind"]].append(call)
                task.calls.append(call)
                if call.outer is not None:
                    call.outer.inner.append(call)
            around.append((task, runs, call))
        return [call for *_, call in around]

    def calls(self, kind: str) -> list[Call]:
        """Those of one kind, with their requests, in the order in which they began."""
        if kind not in self._listed:
            for call in self._calls[kind]:
                self._read_request(call)
            self._listed.add(kind)
        return self._calls[kind]

    @cached_property
    def interrupted_tools(self) -> dict[object, list[Call]]:
        """By the ids of their tasks."""
        found = defaultdict(list)
        for call in self.calls("tool"):
            if call.span["outcome"] == "interrupted":
                found[call.task.id].append(call)
        return found

    def _read_request(self, call: Call) -> None:
        start = call.span["start"]
        _, fields = self.shelf.event(start)
        call.id, call.turn, call.injected = map(fields.get, ("tool_call_id", "turn", "injected_digest"))
        try:
            call.request = outlines.request(
                call.span["name"], call.span["kind"], fields, lambda it: self.outliner.outline(it, start, call.facts)
            )
        except RecursionError:
            call.request = outlines.unknown("nested too deeply")
