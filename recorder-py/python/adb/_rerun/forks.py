"""`--set`: changing what one task writes. It is changed on its way to the first writer, so routers see it."""

import ast
import dataclasses
import json
from functools import cache
from typing import Any

from adb._rerun import places
from adb._rerun.catalog import Catalog, Task
from adb._rerun.desk import reading
from adb._rerun.interception import Visit
from adb._rerun.state import Rerun


def parse_value(text: str) -> object:
    """JSON, or else a Python literal, or else the text itself."""
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return text


def write(rerun: Rerun, visit: Visit) -> Any:
    place, fork = places.here(), rerun.fork
    if visit.owner is place.first_writer and fork is not None and not fork.is_reached:
        with reading(rerun):
            if _target(rerun.desk.catalog, fork.span).is_reached_by(place):
                values = {key: parse_value(value) for key, _, value in (it.partition("=") for it in fork.values)}
                visit.args = (_edited(rerun, place, visit.args[0], values), *visit.args[1:])
                rerun.reach_fork()
    return visit.call()


def _edited(rerun: Rerun, place: places.LivePlace, output: Any, values: dict[str, object]) -> object:
    from langgraph.types import Command

    loop: Any = place.run
    # In the functional API there is no state, and a task's write is what it returns.
    if "__previous__" in loop.specs or place.route[-1] not in place.nodes:
        if not isinstance(output, dict):
            rerun.stop(f"`{place.shown}` returned a {type(output).__name__}, and --set needs a dict")
        return output | values
    is_several = isinstance(output, list | tuple) and any(isinstance(it, Command) for it in output)
    commands = [it if isinstance(it, Command) else Command(update=it) for it in (output if is_several else [output])]
    keys = [key for key in loop.specs if not key.startswith(("__", "branch:", "join:"))]
    if (unknown := [key for key in values if key not in keys]) and not any(it.graph for it in commands):
        rerun.stop(f"the state of `{place.shown}` has no key `{unknown[0]}`; it has {', '.join(keys) or 'none'}")
    updates = [[pair for pair in it._update_as_tuples() if pair[0] not in values] for it in commands]
    updates[-1] += values.items()
    edited = [dataclasses.replace(it, update=update) for it, update in zip(commands, updates, strict=True)]
    return edited if is_several else edited[0] if isinstance(output, Command) else dict(updates[0])


class _Target:
    """Knows a recorded task again by its place, and by how many had written from there before it."""

    def __init__(self, catalog: Catalog, span: int) -> None:
        self._task = task = catalog.tasks[span]
        peers = [it for it in catalog.tasks.values() if _is_at(it, task) and it.span and it.span["outcome"] == "done"]
        # Runs that went on side by side may now write in another order.
        self._goes_by_inputs = any(_overlap(catalog, it, task) and it.inputs != task.inputs for it in peers)
        peers = [it for it in peers if not self._goes_by_inputs or it.inputs == task.inputs]
        self._to_pass = peers.index(task)

    def is_reached_by(self, place: places.LivePlace) -> bool:
        if not _is_at(place, self._task) or (self._goes_by_inputs and place.inputs != self._task.inputs):
            return False
        self._to_pass -= 1
        return self._to_pass == -1


def _is_at(one: places.Place, other: places.Place) -> bool:
    return (one.route, one.indexes) == (other.route, other.indexes)


def _overlap(catalog: Catalog, one: Task, other: Task) -> bool:
    earlier, later = (catalog.spans[run] for run in sorted((one.own_run, other.own_run)))
    return earlier is not later and (earlier["end"] is None or earlier["end"] > later["start"])


_target = cache(_Target)
"""A process has one fork."""
