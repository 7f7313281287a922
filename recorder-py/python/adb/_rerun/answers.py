"""What a recorded call answered."""

from typing import Any

from adb._rerun.catalog import Call
from adb._rerun.objects import Notes, Rebuilder
from adb._rerun.shelf import Shelf, Unservable, is_object

_LONGEST_WAIT = 120
_WAIT_IF_UNTOLD = 5
"""Early versions of LangChain do not report that a call was cancelled."""


class Answer:
    """Reading it raises Unservable if it cannot be given."""

    def __init__(self, shelf: Shelf, call: Call, *, is_nearest: bool, edit: str | None) -> None:
        self.shelf = shelf
        self.call = call
        self.is_nearest = is_nearest
        self.edit = edit
        """What a fork has put in its place."""
        self.outcome = call.span["outcome"]
        self._end = call.span["end"] or 0
        self._ending = shelf.event(self._end)[1] if self._end else {}
        self.notes = Notes(title=self._ending.get("title"))

    @property
    def seconds_to_cancel(self) -> float:
        """How long a call that was cancelled is held open, for the same timeout to cancel it again."""
        if self.edit is not None or self.outcome not in (None, "cancelled"):
            return 0
        return _WAIT_IF_UNTOLD if self.outcome is None else min(_LONGEST_WAIT, 1 + 1.2e-6 * self.call.span["micros"])

    def has(self, field: str) -> bool:
        return field in self._ending

    def field(self, name: str) -> Any:
        """One of its last event."""
        if self.outcome in (None, "cancelled"):
            raise Unservable("was cancelled before it had answered" if self.outcome else "had not answered yet")
        if name not in self._ending:
            raise Unservable(f"has no {name} in the trace")
        return self._rebuilder(self._end).value(self._ending[name])

    def error(self) -> Exception | None:
        """What it raised, even if it went on to handle that itself."""
        if self.outcome == "done" and not self.has("error"):
            return None
        if not isinstance(error := self.field("error"), Exception):
            raise Unservable("raised something that is no error")
        return error

    def raised_through(self) -> object:
        """The name of the function that LangChain's runner had called when the error came."""
        entry: Any = self._ending.get("error")
        for field in ("__traceback__", "tb_next", "function"):
            entry = self.shelf.object(entry[1], self._end).fields.get(field) if is_object(entry) else None
        return entry

    def event(self, position: int) -> tuple[str, dict[str, Any]]:
        """The name and the rebuilt fields of an event inside it."""
        name, fields = self.shelf.event(position)
        rebuilder = self._rebuilder(position)
        return name, {field: rebuilder.value(value) for field, value in fields.items()}

    def _rebuilder(self, position: int) -> Rebuilder:
        return Rebuilder(self.shelf, position, self.notes)
