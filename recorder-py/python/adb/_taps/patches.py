"""Changing other people's classes and modules, and changing them back."""

from __future__ import annotations

import _weakref

from adb._taps import quiet
from adb._taps.faults import lack, report
from adb._taps.like_importlib_bootstrap import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from adb._taps.like_importlib_bootstrap import Function, Observer, Prelude


class Patches:
    """The changes that one recording has made to the process.

    The owner of a function may be None, from a `find` that has reported it missing.
    """

    def __init__(self) -> None:
        self.active = True
        self._undoers: list[Callable[[], object]] = []

    def on_undo(self, undoer: Callable[[], object]) -> None:
        self._undoers.append(undoer)

    def undo(self) -> None:
        self.active = False
        while self._undoers:
            try:
                self._undoers.pop()()
            except Exception as error:
                report("the end of the recording", error)

    def replace(self, owner: object, name: str, replacement: object) -> None:
        """Sets an attribute of a class, a module or an instance until the recording stops."""
        previous = _own(owner, name)
        _set(owner, name, replacement)
        self.on_undo(lambda: _restore(owner, name, replacement, previous))

    def observe(self, owner: object, name: str, subject: str, observer: Observer) -> None:
        """Shows each call of a function or a method to `observer`. Without it, the trace lacks `subject`."""
        if (original := find(owner, name, subject)) is not None:
            self.wrap(owner, name, original, subject, observer)

    def observe_seam(self, owner: Any, name: str, subject: str, observer: Observer) -> bool:
        """Like `observe`, for a private function, whose parameters must still have the observer's names for them.

        Returns whether it is observed.
        """
        if (original := find(owner, name, subject)) is None:
            return False
        if not _takes_arguments_of(observer, original, is_method=quiet.is_a(owner, type)):
            lack(subject, f"in this version of {owner.__name__}, {name} takes other arguments")
            return False
        self.wrap(owner, name, original, subject, observer)
        return True

    def wrap(
        self,
        owner: object,
        name: str,
        original: Function,
        subject: str,
        observer: Observer,
        prelude: Prelude | None = None,
    ) -> Function:
        """Puts a wrapper in a function's place. The owner may be the program's own class, so it is not kept alive."""
        watch = Watch(subject, observer, prelude)
        wrapper = watch.around(original)
        if type(owner) is type(_weakref):
            # pickle looks a function up in the module that it names.
            wrapper.__module__ = vars(owner)["__name__"]
        was_inherited = _own(owner, name) is None
        _set(owner, name, wrapper)
        references = _weakref.ref(owner), _weakref.ref(wrapper)

        def unwrap() -> None:
            watch.active = False
            owner, wrapper = (reference() for reference in references)
            if owner is not None and wrapper is not None:
                _restore(owner, name, wrapper, None if was_inherited else vars(wrapper)["__wrapped__"])

        self.on_undo(unwrap)
        return wrapper


def find(owner: Any, name: str, subject: str) -> Any:
    """A part of a library. If it is missing, the trace lacks `subject`."""
    part = None if owner is None else getattr(owner, name, None)
    if owner is not None and part is None:
        lack(subject, f"this version of {owner.__name__} has no {name}")
    return part


def _takes_arguments_of(observer: Observer, original: Any, *, is_method: bool) -> bool:
    while hasattr(original, "__wrapped__"):
        original = original.__wrapped__
    given = _positional_names(original)[is_method:]
    wanted = _positional_names(observer)[hasattr(observer, "__self__") + is_method :]
    # Another tool's wrapper may name none.
    return not given or given[: len(wanted)] == wanted


def _positional_names(function: Any) -> list[str]:
    code = getattr(function, "__code__", None)
    return [] if code is None else [name.lstrip("_") for name in code.co_varnames[: code.co_argcount]]


def _own(owner: Any, name: str) -> object:
    is_class = quiet.is_a(owner, type)
    return (quiet.namespace_of(owner) if is_class else object.__getattribute__(owner, "__dict__")).get(name)


def _set(owner: object, name: str, value: object) -> None:
    """Sets or, given None, deletes. Going through the base type keeps a `__setattr__` of the program's from running."""
    base: Any = type if quiet.is_a(owner, type) else object
    if value is None:
        base.__delattr__(owner, name)
    else:
        base.__setattr__(owner, name, value)


def _restore(owner: object, name: str, ours: object, previous: object) -> None:
    # If someone has wrapped ours in turn, it stays where it is and does nothing.
    if _own(owner, name) is ours:
        _set(owner, name, previous)
