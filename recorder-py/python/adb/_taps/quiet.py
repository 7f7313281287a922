"""Reading the program's objects without running their code.

Nearly any expression can run some: `isinstance` asks for `__class__`, a truth test for `__len__`, a lookup for a
key's `__hash__`, and even `type(value) in kinds` for a metaclass's `__eq__`. These go to the built-in types instead.
"""

from __future__ import annotations

from adb._native import definer as definer
from adb._native import entries as entries
from adb._native import is_a as is_a
from adb._native import items as items
from adb._native import text as text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

_OF_TYPE = vars(type)
_SLOT = type(_OF_TYPE["__basicsize__"])

name_of: Callable[[type], str] = _OF_TYPE["__name__"].__get__
qualified_name_of: Callable[[type], str] = _OF_TYPE["__qualname__"].__get__
module_of: Callable[[type], str] = _OF_TYPE["__module__"].__get__
lineage_of: Callable[[type], tuple[type, ...]] = _OF_TYPE["__mro__"].__get__
namespace_of: Callable[[type], Mapping[str, Any]] = _OF_TYPE["__dict__"].__get__
arguments_of: Callable[[BaseException], tuple[Any, ...]] = vars(BaseException)["args"].__get__
extends: Callable[[type, type], bool] = type.__subclasscheck__
"""Takes the base first."""


def is_exactly(value: object, *kinds: type) -> bool:
    return id(type(value)) in map(id, kinds)


def comes_from(kind: type | None, *packages: str) -> bool:
    return kind is not None and text(module_of(kind)).startswith(packages)


def field(owner: object, name: str) -> Any:
    """What an instance has in a slot or in its `__dict__`. Raises AttributeError if it has nothing there."""
    base = definer(type(owner), name)
    if base is not None and type(slot := namespace_of(base)[name]) is _SLOT:
        return slot.__get__(owner)
    try:
        return dict.__getitem__(object.__getattribute__(owner, "__dict__"), name)
    except KeyError:
        raise AttributeError(name=name) from None


def attribute(owner: object, name: str) -> Any:
    """Like `field`, with None for what is absent."""
    try:
        return field(owner, name)
    except AttributeError:
        return None
