"""`--set`: changing what one task writes. It is changed on its way to the first writer, so routers see it."""

from functools import cache
from typing import Any

from adb._edits import EditError, edited, parse_value
from adb._rerun import places
from adb._rerun.catalog import Catalog, Task
from adb._rerun.desk import reading
from adb._rerun.interception import Visit
from adb._rerun.state import Rerun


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
    try:
        return edited(output, values, place.run, shown=place.shown, is_node=place.route[-1] in place.nodes)
    except EditError as error:
        refusal = str(error)
    rerun.stop(refusal)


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
