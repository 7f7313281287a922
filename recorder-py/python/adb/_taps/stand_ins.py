"""Making a wrapper pass for the function that it wraps."""

from __future__ import annotations

from adb._taps import quiet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]


class _BuiltIn(staticmethod):  # type: ignore[type-arg]
    """Like a built-in function, it does not become a method in a class. Its base calls through without a frame."""

    def __get__(self, _instance: object, _owner: type | None = None) -> _BuiltIn:
        return self

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return repr(vars(self)["__wrapped__"])

    # Sets such as `os.supports_fd` hold the original.
    def __eq__(self, other: object) -> bool:
        return self is other or bool(vars(self)["__wrapped__"] == other)

    def __hash__(self) -> int:
        return hash(vars(self)["__wrapped__"])


def stand_in(wrapper: Function, original: Function) -> Function:
    """The wrapper, with the original's names and its way of binding."""
    is_built_in = quiet.is_exactly(original, type(len), _BuiltIn)
    if is_built_in or type(original) is type(wrapper):
        for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(wrapper, attribute, getattr(original, attribute))
        vars(wrapper).update(getattr(original, "__dict__", ()))
    vars(wrapper)["__wrapped__"] = original
    if is_built_in:
        wrapper = _BuiltIn(wrapper)
        vars(wrapper)["__wrapped__"] = original
    return wrapper
