"""Rebuilding a recorded answer as new objects. Nothing that could be called is ever made."""

import collections
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from adb import _native
from adb._rerun import classes, instances, leaves
from adb._rerun.outlines import PLACEHOLDER
from adb._rerun.shelf import MAPPINGS, Shelf, Stored, Unservable, is_object, short_name

REDACTED = "has a placeholder such as [redacted:1] where the real one had a secret"
CUT = "has only the beginning of a text that was too long to record"
UNCERTAIN = "may differ from the real one, which library code changed at an unknown moment"

_FACTORIES = {kind.__name__: kind for kind in (list, dict, set, int, float, str)}
_CONTAINERS: dict[str, Callable[[], Any]] = {
    "List": list,
    "Set": set,
    "Deque": collections.deque,
    "Dict": dict,
    "OrderedDict": collections.OrderedDict,
    "DefaultDict": collections.defaultdict,
    "Counter": collections.Counter,
}
# What a forged or an outdated object can make a constructor raise.
_MISFITS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, OSError, RecursionError)


@dataclass
class Notes:
    """What the rebuilding of one answer is told, and tells."""

    renamed: dict[Any, Any] = field(default_factory=dict)
    """Texts, such as a tool call's id, that are others now."""
    title: Any = None
    """That of the `ValidationError` that it is."""
    flaws: set[str] = field(default_factory=set)
    """How the result differs from the real value."""
    instances: list[object] = field(default_factory=list)


class Rebuilder:
    """Rebuilds values as they were at one position, with their aliases and cycles."""

    def __init__(self, shelf: Shelf, position: int, notes: Notes | None = None) -> None:
        self._shelf = shelf
        self._position = position
        self._notes = notes or Notes()
        self._flaws = self._notes.flaws
        self._made: dict[int, Any] = {}
        self._is_in_error = False

    def value(self, value: Any) -> Any:
        if type(value) is str:
            if PLACEHOLDER.search(value):
                self._flaws.add(REDACTED)
            return self._notes.renamed.get(value, value)
        if type(value) is not tuple:
            if type(value) is bytes and b"[redacted:" in value:
                self._flaws.add(REDACTED)
            return value
        tag, subject = value
        if tag == "cut":
            self._flaws.add(CUT)
            return self.value(subject)
        if tag == "object":
            return self._object(subject)
        if self._is_in_error or tag == "unbound":
            return None
        raise _refusal(self._shelf.class_of(subject), is_class=tag == "class")

    def _object(self, number: int) -> Any:
        if number in self._made:
            return self._made[number]
        stored = self._shelf.object(number, self._position)
        if not stored.is_certain and not self._is_in_error:
            self._flaws.add(UNCERTAIN)
        try:
            made = self._make(number, stored)
        except (Unservable, *_MISFITS) as error:
            self._made.pop(number, None)
            if not self._is_in_error:
                raise error if isinstance(error, Unservable) else _refusal(stored.of) from None
            # What an error holds is seldom read, and is no reason to lose the error.
            made = self._made[number] = instances.StandIn()
            instances.fill(made, self._attributes(stored))
        self._made[number] = made
        return made

    def _make(self, number: int, stored: Stored) -> Any:
        of, kind = stored.of, stored.of["kind"]
        if kind == "Exception":
            return self._error(number, stored)
        if not of["is_whole"]:
            raise Unservable(f"gave a {short_name(of)} that the trace does not hold whole")
        if kind in ("Model", "Dataclass", "Instance"):
            made = self._made[number] = object.__new__(_needed(of, classes.holds_data))
            instances.complete(made, self._attributes(stored))
            self._notes.instances.append(made)
            return made
        if kind == "Enum":
            enum, name = _needed(of, classes.is_enum), self.value(stored.fields["name"])
            return enum.__members__[name] if name in enum.__members__ else enum(self.value(stored.fields["value"]))
        if kind == "Tuple" and of["module"] != "builtins":
            return _needed(of, classes.is_named_tuple)._make(map(self.value, stored.items))
        if kind in ("Tuple", "FrozenSet"):
            return (tuple if kind == "Tuple" else frozenset)(map(self.value, stored.items))
        if kind in leaves.KINDS and of["module"].startswith(leaves.MODULES):
            fields = {name: self.value(value) for name, value in stored.fields.items()}
            return leaves.KINDS[kind](of["name"], fields, stored.items)
        if kind not in _CONTAINERS and kind != "Scalar":
            raise _refusal(of)
        if of["module"] not in ("builtins", "collections") and not of["module"].startswith("langchain_core."):
            self._flaws.add(f"has a plain value in place of a {short_name(of)}")
        return self.value(stored.fields["__value__"]) if kind == "Scalar" else self._container(number, stored)

    def _container(self, number: int, stored: Stored) -> Any:
        kind = stored.of["kind"]
        made: Any = collections.deque(maxlen=stored.fields.get("maxlen")) if kind == "Deque" else _CONTAINERS[kind]()
        self._made[number] = made
        if kind == "DefaultDict" and (factory := stored.fields.get("default_factory")) is not None:
            made.default_factory = _FACTORIES[self._shelf.class_of(factory[1])["name"]]
        if kind in MAPPINGS:
            for key, item in stored.pairs:
                made[self.value(key)] = self.value(item)
        else:
            (made.update if kind == "Set" else made.extend)(map(self.value, stored.items))
        return made

    def _attributes(self, stored: Stored) -> dict[str, Any]:
        fields = {name: value for name, value in stored.fields.items() if name not in ("__traceback__", "__context__")}
        if is_object(held := fields.pop("__dict__", None)):
            namespace = self._shelf.object(held[1], self._position)
            if not namespace.is_certain and not self._is_in_error:
                self._flaws.add(UNCERTAIN)
            fields.update((name, value) for name, value in namespace.pairs if type(name) is str)
        return {name: self.value(value) for name, value in fields.items()}

    def _error(self, number: int, stored: Stored) -> BaseException:
        was_in_error, self._is_in_error = self._is_in_error, True
        try:
            args, details = (self.value(stored.fields.get(name)) for name in ("args", "errors"))
            error = self._made[number] = instances.new_error(stored.of, tuple(args or ()), self._notes.title, details)
            attributes = self._attributes(stored)
        finally:
            self._is_in_error = was_in_error
        if isinstance(cause := attributes.get("__cause__"), BaseException):
            error.__cause__ = cause
        # An unset member, such as the `filename` of an OSError, reads as None and prints otherwise.
        unset = [name for name in stored.fields if attributes.get(name) is None or name == "errors"]
        instances.fill(error, {name: value for name, value in attributes.items() if name not in unset})
        return error


def _needed(of: "_native.Class", suits: Callable[[type], bool]) -> Any:
    if (kind := classes.find(of, suits)) is None:
        raise _refusal(of)
    return kind


def _refusal(of: "_native.Class", *, is_class: bool = False) -> Unservable:
    name = f"{of['module']}.{of['name']}"
    if is_class or of["kind"] == "Function":
        return Unservable(f"gave {name} itself, and adb rebuilds nothing that can be called")
    return Unservable(f"gave a {name}, and adb rebuilds only plain values and data classes that are already imported")
