"""Wrapping other people's functions so that the program cannot tell, and unwrapping them again."""

from __future__ import annotations

import sys

from adb import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from contextvars import ContextVar, Token
    from typing import Any

    Function = Callable[..., Any]
    After = Callable[[Any, BaseException | None], None]
    """Told a call's result, or its exception."""
    Visit = tuple[dict[ContextVar[Any], Any] | None, After | None] | None
    """What an observer wants of a call: the variables to set for its length, and whom to tell how it went."""
    Observer = Callable[..., Visit]
    """Called with a call's own arguments, just before it."""
    Tokens = list[Token[Any]] | None

_ABSENT = object()
_CO_COROUTINE = 0x80


class Patches:
    """The changes that one recording has made to the process."""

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
        # Going through the base type keeps a `__setattr__` of the program's from running.
        base: Any = type if issubclass(type(owner), type) else object
        attributes = base.__getattribute__(owner, "__dict__")
        previous = attributes.get(name, _ABSENT)
        base.__setattr__(owner, name, replacement)

        def restore() -> None:
            # If someone has wrapped ours in turn, it stays where it is and does nothing.
            if attributes.get(name) is not replacement:
                return
            if previous is _ABSENT:
                base.__delattr__(owner, name)
            else:
                base.__setattr__(owner, name, previous)

        self.on_undo(restore)

    def observe(
        self,
        owner: object,
        name: str,
        subject: str,
        observer: Observer,
        prelude: Callable[..., Awaitable[None]] | None = None,
    ) -> None:
        """Shows each call of a function or a method to `observer`.

        `subject` says what the trace lacks if the function is missing or the observer fails.
        A coroutine function awaits `prelude`, with the same arguments, before anything else.
        """
        original = getattr(owner, name, None)
        if original is None:
            place = getattr(owner, "__name__", "its library")
            _native.gap(f"cannot record {subject}: this version of {place} has no {name}; try a newer adb")
            return
        if is_coroutine_function(original):
            wrapper = self._wrap_coroutine(original, subject, observer, prelude)
        else:
            wrapper = self._wrap(original, subject, observer)
        for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(wrapper, attribute, getattr(original, attribute, getattr(wrapper, attribute)))
        vars(wrapper).update(getattr(original, "__dict__", ()), __wrapped__=original)
        self.replace(owner, name, wrapper)

    def _wrap(self, original: Function, subject: str, observer: Observer) -> Function:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            tokens = after = None
            try:
                if self.active and (visit := observer(*args, **kwargs)):
                    tokens = _set_all(visit[0])
                    after = visit[1]
            except Exception as error:
                report(subject, error)
            try:
                result = original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                self._leave(subject, tokens, after, None, error)
                raise
            else:
                if tokens or after:
                    self._leave(subject, tokens, after, result, None)
                return result
            finally:
                # A traceback keeps this frame alive, as the caller of its own.
                del args, kwargs
                visit = after = None

        return wrapper

    def _wrap_coroutine(
        self, original: Function, subject: str, observer: Observer, prelude: Callable[..., Awaitable[None]] | None
    ) -> Function:
        async def wrapper(*args: Any, **kwargs: Any) -> Any:
            tokens = after = None
            try:
                if self.active and prelude is not None:
                    await prelude(*args, **kwargs)
                if self.active and (visit := observer(*args, **kwargs)):
                    tokens = _set_all(visit[0])
                    after = visit[1]
            except Exception as error:
                report(subject, error)
            try:
                result = await original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                self._leave(subject, tokens, after, None, error)
                raise
            else:
                self._leave(subject, tokens, after, result, None)
                return result
            finally:
                del args, kwargs
                visit = after = None

        return wrapper

    def _leave(
        self, subject: str, tokens: Tokens, after: After | None, result: object, error: BaseException | None
    ) -> None:
        for token in tokens or ():
            reset(token)
        if after is not None and self.active:
            try:
                after(result, error)
            except Exception as failure:
                report(subject, failure)


def _set_all(settings: dict[ContextVar[Any], Any] | None) -> Tokens:
    return None if settings is None else [variable.set(value) for variable, value in settings.items()]


def reset(token: Token[Any]) -> None:
    """Takes back the setting of a context variable."""
    try:
        token.var.reset(token)
    except ValueError:
        # An abandoned coroutine is closed in whatever context the collector happens to run in.
        return


def hide_frame(error: BaseException) -> None:
    """Takes the catching frame out of the traceback of the exception in hand; a bare `raise` leaves it out."""
    traceback = sys.exc_info()[2]
    if traceback is not None:
        BaseException.with_traceback(error, traceback.tb_next)


def report(subject: str, error: Exception) -> None:
    """Notes a tap's own failure. The message is left out, since making it could run the program's code."""
    _native.gap(f"cannot record {subject}: adb met an unexpected {type(error).__name__}; try a newer adb")


def is_coroutine_function(function: object) -> bool:
    code = getattr(function, "__code__", None)
    return code is not None and bool(code.co_flags & _CO_COROUTINE)
