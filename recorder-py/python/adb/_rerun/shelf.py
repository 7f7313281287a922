"""A trace's objects and events, one level at a time."""

from typing import Any, NamedTuple

from adb import _native

UNBOUND = ("unbound", 0)
MAPPINGS = ("Dict", "OrderedDict", "DefaultDict", "Counter")


class Unservable(Exception):
    """A recorded answer cannot be given. Its text completes "the recorded call"."""


class Stored(NamedTuple):
    """An object at one position. What it holds are values as `_native.Reader` gives them."""

    of: "_native.Class"
    fields: dict[str, Any]
    items: list[Any]
    is_certain: bool
    steady_until: int

    @property
    def pairs(self) -> list[tuple[Any, Any]]:
        return list(zip(self.items[::2], self.items[1::2], strict=False))


class Shelf:
    def __init__(self, reader: _native.Reader) -> None:
        self.reader = reader
        self._classes: dict[int, _native.Class] = {}

    def class_of(self, number: int) -> "_native.Class":
        if number not in self._classes:
            self._classes[number] = self.reader.class_of(number)
        return self._classes[number]

    def object(self, number: int, position: int) -> Stored:
        class_number, values, is_certain, steady_until = self.reader.object(number, position)
        of = self.class_of(class_number)
        fields = {name: value for name, value in zip(of["fields"], values, strict=False) if value != UNBOUND}
        return Stored(of, fields, values[len(of["fields"]) :], is_certain, steady_until)

    def event(self, position: int) -> tuple[str, dict[str, Any]]:
        """Its name and its fields."""
        name, names, values = self.reader.event(position)
        return name, dict(zip(names, values, strict=True))


def is_object(value: object) -> bool:
    return type(value) is tuple and value[0] == "object"


def short_name(of: "_native.Class") -> str:
    """The class's `__name__`. That of a generic model has its arguments in brackets."""
    name, bracket, arguments = of["name"].partition("[")
    return name.rpartition(".")[2] + bracket + arguments


def extends(of: "_native.Class", base: str) -> bool:
    return base in of["bases"] or base == f"{of['module']}.{of['name']}"
