"""Making instances of data classes and exceptions without running their constructors or validators."""

import contextlib
import dataclasses
import types
from typing import Any

from adb import _native
from adb._rerun import classes, validation_errors
from adb._rerun.shelf import Unservable, extends, short_name
from adb._taps import quiet
from adb._taps.subclasses import with_descendants

_SLOTS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_OF_A_MODEL = ("__pydantic_extra__", "__pydantic_private__")


class StandIn(types.SimpleNamespace):
    """The plain attributes of something that an error held, such as an HTTP response."""


def fill(instance: object, attributes: dict[str, Any]) -> None:
    """Puts values in slots or in `__dict__`. No property is set, and nothing special is shadowed."""
    for name, value in attributes.items():
        if name.startswith("__") and name not in (*_OF_A_MODEL, "__notes__"):
            continue
        definer = quiet.definer(type(instance), name)
        if definer is not None and isinstance(slot := quiet.namespace_of(definer)[name], _SLOTS):
            with contextlib.suppress(AttributeError):  # It is read-only.
                slot.__set__(instance, value)
        else:
            object.__getattribute__(instance, "__dict__")[name] = value


def complete(instance: Any, attributes: dict[str, Any]) -> None:
    """Fills a data class's instance. A field that the class has gained since gets its default."""
    kind = type(instance)
    given = [
        name for name, value in attributes.items() if not name.startswith("__") and not _is_default(kind, name, value)
    ]
    for name in _declared(kind):
        if name not in attributes:
            attributes[name] = _default(kind, name)
    if hasattr(kind, "__pydantic_fields_set__"):
        attributes = dict.fromkeys(_OF_A_MODEL) | attributes
        object.__setattr__(instance, "__pydantic_fields_set__", set(given))
    elif hasattr(kind, "__fields_set__"):
        object.__setattr__(instance, "__fields_set__", set(given))
    fill(instance, attributes)


def _declared(kind: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(kind):
        return {field.name: field for field in dataclasses.fields(kind) if field.init}
    return getattr(kind, "__pydantic_fields__", {})


def _is_default(kind: type, name: str, value: object) -> bool:
    """A trace does not say which of a model's fields were set, so those that have their defaults count as unset."""
    field = getattr(kind, "__pydantic_fields__", {}).get(name)
    if field is None or type(value) not in (type(None), bool, int, float, str, list, dict):
        return False
    default = field.default_factory() if field.default_factory in (list, dict) else field.default
    return type(default) is type(value) and bool(default == value)


def _default(kind: type, name: str) -> object:
    field = _declared(kind)[name]
    if not isinstance(field, dataclasses.Field):
        if not field.is_required():
            return field.get_default(call_default_factory=True)
    elif field.default is not dataclasses.MISSING:
        return field.default
    elif field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    raise Unservable(f"gave a {kind.__name__} without `{name}`, which that class now requires")


def new_error(of: "_native.Class", args: tuple[Any, ...], title: Any, details: Any) -> BaseException:
    """`title` and `details` are what pydantic's `ValidationError` keeps out of sight."""
    if not extends(of, "builtins.Exception"):
        raise Unservable(f"was ended by {short_name(of)}")
    kind: Any = classes.find(of, classes.is_error)
    if kind is not None and classes.full_name(kind) == "pydantic_core._pydantic_core.ValidationError":
        return validation_errors.rebuild(kind, title or "the recorded data", details)
    if kind is None:
        kind = _like(of)
    built_in: Any = next(base for base in quiet.lineage_of(kind) if quiet.module_of(base) == "builtins")
    error: BaseException = built_in.__new__(kind, *args)
    # The trace lacks what some keep as C numbers, such as the `start` of a UnicodeError.
    with contextlib.suppress(TypeError):
        built_in.__init__(error, *args)
    fill(error, {"args": args})
    return error


def _like(of: "_native.Class") -> type:
    """For a class that only the tool's own code would have imported. An `except` may still name one of its bases."""
    imported = {classes.full_name(kind): kind for kind in with_descendants(Exception) if classes.is_error(kind)}
    bases: list[type] = []
    for base in filter(None, map(imported.get, of["bases"])):
        if not any(quiet.extends(base, chosen) for chosen in bases):
            bases.append(base)
    return type(short_name(of), tuple(bases), {"__module__": of["module"], "__qualname__": of["name"]})
