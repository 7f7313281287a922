"""The outlines of recorded values. They are made without the program's classes."""

import sys
from dataclasses import dataclass
from typing import Any

from adb._rerun import leaves, outlines
from adb._rerun.objects import Rebuilder
from adb._rerun.outlines import DICT, LIST, PLACEHOLDER, Node, Outline, unknown
from adb._rerun.shelf import MAPPINGS, Shelf, Stored, Unservable, extends, is_object, short_name

_LARGEST = 10_000_000
"""In values, each counted as often as it is held. A forged trace could double that at every level."""


@dataclass
class Facts:
    """What is true of some values taken together."""

    steady_until: int = sys.maxsize
    size: int = 0
    has_secret: bool = False
    unknown: str | None = None
    """The class of an object whose contents are not compared."""

    def add(self, other: "Facts") -> None:
        self.steady_until = min(self.steady_until, other.steady_until)
        self.size += other.size
        self.has_secret |= other.has_secret
        self.unknown = self.unknown or other.unknown


class Outliner:
    """Keeps each object's outline until it changes, as every prompt repeats the messages of the last."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._known: dict[int, tuple[int, Outline, Facts]] = {}
        self._open: set[int] = set()

    def outline(self, value: Any, position: int, facts: Facts) -> Outline:
        facts.size += 1
        if type(value) is not tuple:
            facts.has_secret |= type(value) is str and PLACEHOLDER.search(value) is not None
            return outlines.outline(value)
        tag, subject = value
        if tag == "object":
            return self._object(subject, position, facts)
        if tag in ("cut", "unbound"):
            return unknown(f"{tag} in the trace")
        of = self._shelf.class_of(subject)
        if tag == "opaque":
            facts.unknown = short_name(of)
        return unknown("function" if of["kind"] == "Function" else short_name(of))

    def _object(self, number: int, position: int, facts: Facts) -> Outline:
        if number in self._open:
            return unknown("cycle")
        known = self._known.get(number)
        if known is None or not known[0] <= position < known[2].steady_until:
            own = Facts()
            self._open.add(number)
            try:
                made = self._make(number, position, own)
            finally:
                self._open.discard(number)
            if own.size > _LARGEST:
                made, own.size = unknown("too large to compare"), 1
            known = self._known[number] = position, made, own
        facts.add(known[2])
        return known[1]

    def _make(self, number: int, position: int, facts: Facts) -> Outline:
        def inner(value: Any) -> Outline:
            return self.outline(value, position, facts)

        stored = self._read(number, position, facts)
        kind, name = stored.of["kind"], short_name(stored.of)
        if kind in MAPPINGS:
            return outlines.entries(DICT, ((inner(key), inner(item)) for key, item in stored.pairs))
        if kind in ("List", "Tuple", "Deque"):
            return Node(LIST, tuple(map(inner, stored.items)))
        if kind in ("Set", "FrozenSet"):
            return outlines.unordered(map(inner, stored.items))
        if kind in ("Enum", "Scalar"):
            return inner(stored.fields.get("value" if kind == "Enum" else "__value__"))
        if kind in ("Model", "Dataclass") and not extends(stored.of, "langchain_core.runnables.base.Runnable"):
            attributes = self._attributes(stored, position, facts)
            if extends(stored.of, "langchain_core.messages.base.BaseMessage"):
                return outlines.message(attributes, inner)
            return outlines.entries(name, ((key, inner(item)) for key, item in attributes.items()))
        if kind in leaves.KINDS:
            try:
                made = outlines.outline(Rebuilder(self._shelf, position).value(("object", number)))
            except Unservable:
                made = unknown(name)
            if made != unknown(name):
                return made
        facts.unknown = name
        return unknown(name)

    def _attributes(self, stored: Stored, position: int, facts: Facts) -> dict[str, Any]:
        attributes = {name: value for name, value in stored.fields.items() if not name.startswith("__")}
        for holder in ("__dict__", "__pydantic_extra__"):
            if is_object(stored.fields.get(holder)):
                attributes.update(self._read(stored.fields[holder][1], position, facts).pairs)
        return attributes

    def _read(self, number: int, position: int, facts: Facts) -> Stored:
        stored = self._shelf.object(number, position)
        facts.steady_until = min(facts.steady_until, stored.steady_until)
        return stored
