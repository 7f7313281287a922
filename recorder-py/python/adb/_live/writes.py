"""`set`: changing what a running task writes. It is changed on its way to the first writer, so routers see it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adb import _native, _recording
from adb._edits import EditError, edited, parse_value
from adb._taps.tasks import NO_RETURN, Running, running_tasks

if TYPE_CHECKING:
    from adb._live.acts import Outcome


class _Edit:
    """The values that have been set for one task."""

    def __init__(self, task: Running) -> None:
        self._task = task
        self.values: dict[str, object] = {}
        self.noted: object = NO_RETURN
        """The edited output that the trace has, until it is written."""

    def applied_to(self, output: object, values: dict[str, object]) -> object:
        task = self._task
        return edited(output, values, task.loop, shown=task.name, is_node=task.name in task.loop.nodes)

    def __call__(self) -> object:
        output, self.noted = self.noted, NO_RETURN
        if output is NO_RETURN:
            try:
                output = self.applied_to(self._task.output, self.values)
            except EditError as error:
                _recording.say(f"adb: nothing was set: {error}")
                return self._task.output
            _native.event("edit", "", {"output": output}, span=self._task.span)
        return output


def edit(span: int | None, key: str, text: str) -> Outcome:
    task = running_tasks.get(span)
    if task is None:
        return (
            False,
            "this node has yet to begin, or has ended; `break node after` stops where its write can be set",
            None,
        )
    if task.is_written or task.first_writer is None:
        return False, f"this node has made its write; `break node {task.name} after` stops in time to change it", None
    pending = task.edit if isinstance(task.edit, _Edit) else _Edit(task)
    values, has_returned = pending.values | {key: parse_value(text)}, task.output is not NO_RETURN
    try:
        output = pending.applied_to(task.output if has_returned else {}, values)
    except EditError as error:
        return False, str(error), None
    task.edit, pending.values = pending, values
    fields: dict[str, object] = {"node": task.name, "values": {key: values[key]}}
    if has_returned:
        fields["output"] = pending.noted = output
    return True, f"`{task.name}` will write {key} = {values[key]!r}", fields
