"""The wrappers that stand between the program and the functions that adb watches.

The file's name matters. To find a caller, `warnings` and `logging` pass over the frames of any file with "importlib"
and "_bootstrap" in its path, so a `stacklevel` counts as it does without adb.
"""

from __future__ import annotations

import sys

from adb import _native
from adb._taps.faults import lack, report
from adb._taps.stand_ins import stand_in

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
    Observer = Callable[..., "Visit | Instead"]
    """Called with a call's own arguments, just before it."""
    Prelude = Callable[..., Awaitable[None]]
    """Awaited with a coroutine function's arguments, before its observer is called."""

_CO_COROUTINE = 0x80
_OWN_MODULES = f"{__package__}."


class Instead:
    """What an observer gives in place of a `Visit` when a debugger has edited the call's arguments."""

    def __init__(self, *args: object) -> None:
        self.args = args


class Watch:
    """Shows calls to an observer. `subject` says what the trace lacks if that fails."""

    def __init__(self, subject: str, observer: Observer, prelude: Prelude | None = None) -> None:
        self.active = True
        self._subject = subject
        self._observer = observer
        self._prelude = prelude

    def around(self, original: Function) -> Function:
        """A function that passes for the original."""
        wrapper = self._around_coroutine(original) if is_coroutine_function(original) else self._around(original)
        return stand_in(wrapper, original)

    def _around(self, original: Function) -> Function:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            debts: list[Any] = []
            try:
                args = self._enter(debts, args, kwargs)
                result = original(*args, **kwargs)
                if debts:
                    self._leave(debts, result, None)
            except BaseException as error:
                # A traceback keeps this frame alive, as the caller of its own.
                args, kwargs, result = (), {}, None
                self._fail(debts, error)
                raise
            return result

        return wrapper

    def _around_coroutine(self, original: Function) -> Function:
        async def wrapper(*args: Any, **kwargs: Any) -> Any:
            debts: list[Any] = []
            try:
                if self._prelude is not None:
                    await self._await_prelude(self._prelude, args, kwargs)
                args = self._enter(debts, args, kwargs)
                result = await original(*args, **kwargs)
                self._leave(debts, result, None)
            except BaseException as error:
                args, kwargs, result = (), {}, None
                self._fail(debts, error)
                raise
            return result

        return wrapper

    async def _await_prelude(self, prelude: Prelude, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        try:
            if self.active:
                await prelude(*args, **kwargs)
        except Exception as error:
            report(self._subject, error)

    def _enter(self, debts: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """Adds to `debts` what must follow the call: tokens to reset, and a function to tell. Returns its arguments."""
        try:
            if self.active and (visit := self._observer(*args, **kwargs)):
                if isinstance(visit, Instead):
                    return visit.args
                settings, after = visit
                if settings is not None:
                    # No bytecode runs between setting a variable and noting it, so no signal handler can.
                    debts += map(type(_native.SPAN).set, settings, settings.values())
                if after is not None:
                    debts.append(after)
        except Exception as error:
            if _is_refusal(error):
                debts.append(self._after_refusal)
            else:
                report(self._subject, error)
        return args

    def _after_refusal(self, _result: object, error: BaseException | None) -> None:
        """The observer did not take the arguments. If the original did not either, the mistake is the program's."""
        if not (type(error) is TypeError and error.__traceback__ is None):
            lack(self._subject, "it was given arguments that adb does not know")

    def _leave(self, debts: list[Any], result: object, error: BaseException | None) -> None:
        if debts and callable(debts[-1]):
            after = debts.pop()
            try:
                if self.active:
                    after(result, error)
            except Exception as failure:
                report(self._subject, failure)
        while debts:
            reset(debts[-1])
            debts.pop()

    def _fail(self, debts: list[Any], error: BaseException) -> None:
        if hide_frame(error):
            _native.gap(f"an exception from outside, such as Ctrl-C's, cut short the recording of {self._subject}")
        self._leave(debts, None, error)


def hide_frame(error: BaseException) -> bool:
    """Takes the catching frame out of the traceback of the exception in hand; a bare `raise` leaves it out.

    The taps' frames that follow it go too. Returns whether there were any.
    """
    caught = sys.exc_info()[2]
    rest = called = None if caught is None else caught.tb_next
    while rest is not None and _is_own(rest.tb_frame.f_globals):
        rest = rest.tb_next
    BaseException.with_traceback(error, rest)
    return rest is not called


def _is_refusal(error: Exception) -> bool:
    """Whether a function that the catching frame called has turned down its arguments, before it ran a line."""
    return type(error) is TypeError and error.__traceback__ is not None and error.__traceback__.tb_next is None


def _is_own(namespace: dict[str, Any]) -> bool:
    name = dict.get(namespace, "__name__")
    return type(name) is str and name.startswith(_OWN_MODULES)


def reset(token: Token[Any]) -> None:
    """Takes back the setting of a context variable."""
    try:
        token.var.reset(token)
    except (ValueError, RuntimeError):
        # An abandoned coroutine is closed in whatever context the collector happens to run in,
        # and a reset that Ctrl-C has followed is made again.
        return


def is_coroutine_function(function: Any) -> bool:
    return type(function) is type(reset) and bool(function.__code__.co_flags & _CO_COROUTINE)
