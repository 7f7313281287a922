"""What the program asks. It is taken from the recorder's own fields, so that both sides are read alike."""

from functools import cached_property
from typing import Any
from uuid import UUID
from weakref import WeakKeyDictionary

from adb._rerun import interception, outlines, places
from adb._rerun.state import Rerun

_heard: "WeakKeyDictionary[UUID, Request]" = WeakKeyDictionary()
"""The calls that have begun, for as long as their managers live."""


class Request:
    """A live call that has yet to be answered."""

    def __init__(self, kind: str, name: str, fields: dict[str, Any]) -> None:
        self.kind = kind
        self.name = name
        self.fields = fields
        self.place = places.here()
        self.span: Any = None
        """What the recorder knows it by."""

    @cached_property
    def outline(self) -> outlines.Node:
        try:
            return outlines.request(self.name, self.kind, self.fields, outlines.outline)
        except RecursionError:
            return outlines.unknown("nested too deeply to compare")

    def __str__(self) -> str:
        return f"the {self.kind} `{self.name}`" + (f" in `{self.place.shown}`" if self.place.route else "")


def hear(kind: str, name: str, fields: dict[str, Any], run_id: UUID) -> None:
    _heard.pop(run_id, None)
    # Early versions of LangChain go on to put injected arguments into a tool's dict.
    _heard[run_id] = Request(kind, name, {key: it.copy() if type(it) is dict else it for key, it in fields.items()})


def of(rerun: Rerun, visit: interception.Visit, kind: str) -> list[Request]:
    """What a call of an intercepted method asks: one thing, or for an LLM one for each prompt."""
    found = []
    for manager in visit.managers:
        if (request := _heard.get(manager.run_id)) is not None and request.kind == kind:
            del _heard[manager.run_id]
            request.span = manager.run_id
            found.append(request)
    if not found or len(found) < len(visit.managers):
        unseen = f"the {kind} `{getattr(visit.owner, 'name', None) or type(visit.owner).__name__}`"
        if rerun.on_miss != "live":
            rerun.stop(
                f"adb did not see the call of {unseen}{interception.call_site()} begin, so it cannot serve it.\n"
                f"Call it with `invoke` or `stream` while adb records, or allow it with {rerun.voice.policy('live')}."
            )
        rerun.note(f"{unseen} runs for real, since adb did not see its call begin")
        return []
    return found
