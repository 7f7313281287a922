"""Where in the graph a call is made, in terms that outlast an edit of the graph."""

import re
from collections.abc import Collection
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from adb._rerun import outlines
from adb._rerun.state import PLACE
from adb._taps import settings, threads

_STEP = re.compile(r"(?:^|(?:#\d+)?/)-?\d+:")
_INDEXED = re.compile(r"(.*?)((?:\[\d+\])*)", re.DOTALL)


class Place:
    """A task's path without its steps, which an inserted node would shift. Outside any graph the path is empty."""

    def __init__(self, path: str = "") -> None:
        tasks = [found for name in _STEP.split(path)[1:] if (found := _INDEXED.fullmatch(name))]
        self.route = tuple(task[1] for task in tasks)
        """The nodes, from the outermost graph's."""
        self.indexes = "".join(task[2] for task in tasks)
        """Which `Send` or `@task` of its step each is."""
        self.has_own_input = bool(tasks and tasks[-1][2])
        self.shown = "/".join(task[0] for task in tasks)
        self.run: object = None

    @cached_property
    def inputs(self) -> int:
        """Stands for what the outermost run, the innermost one and a `Send` or a `@task` were given."""
        try:
            return hash(self._inputs())
        except RecursionError:
            return 0

    def _inputs(self) -> tuple[outlines.Outline, ...]:
        return ()


class LivePlace(Place):
    def __init__(self, path: str = "", task: Any = None, loop: Any = None, first_writer: object = None) -> None:
        super().__init__(path)
        outer: LivePlace | None = None if loop is None else threads.look_up(PLACE)
        self.run = loop
        self.root: Any = loop if outer is None else outer.root
        self.input = None if task is None else task.input
        self.first_writer = first_writer
        self.nodes: Collection[str] = () if loop is None else loop.nodes
        self.thread = None if loop is None else str(settings.configurable(self.root.config).get("thread_id"))
        self._given = [] if loop is None else [self.root.input, loop.input, *[task.input] * self.has_own_input]

    @cached_property
    def setting(self) -> object:
        """Stands for the outermost run's context and config."""
        return None if self.root is None else settings.of_run(self.root.config)

    def _inputs(self) -> tuple[outlines.Outline, ...]:
        return tuple(map(outlines.outline, self._given))


def enter_task(task: object, loop: object, path: str, first_writer: object) -> dict[ContextVar[Any], Any]:
    return {PLACE: LivePlace(path, task, loop, first_writer)}


def here() -> LivePlace:
    return threads.look_up(PLACE) or LivePlace()
