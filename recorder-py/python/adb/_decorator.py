"""Running each call of a function inside a context manager, without changing what sort of function it is.

`functools` and `inspect` would do some of this, but may not be imported: see `__init__.py`.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
    from contextlib import AbstractContextManager
    from types import TracebackType
    from typing import Any, ParamSpec, TypeVar

    P = ParamSpec("P")
    R = TypeVar("R")
    Function = Callable[..., Any]
    Around = AbstractContextManager[object, None]

__tracebackhide__ = True  # For pytest.

_CO_GENERATOR, _CO_COROUTINE, _CO_ASYNC_GENERATOR = 0x20, 0x80, 0x200
_ANNOTATIONS = "__annotate__" if sys.version_info >= (3, 14) else "__annotations__"
_COPIED = ("__module__", "__name__", "__qualname__", "__doc__", "__type_params__", _ANNOTATIONS)


class AnyBlock:
    """Makes a context manager serve `async with` and decorate functions too."""

    async def __aenter__(self: AbstractContextManager[R, None]) -> R:
        return self.__enter__()

    async def __aexit__(
        self: Around, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, traceback)

    def __call__(self: Around, function: Callable[P, R], /) -> Callable[P, R]:
        """Covers each call of a function: a coroutine until it returns, and a generator until it ends."""
        return decorate(function, self)


def is_function(candidate: object) -> bool:
    return callable(candidate) or isinstance(candidate, classmethod)


def decorate(function: Any, around: Around) -> Function:
    if isinstance(function, classmethod | staticmethod):
        return type(function)(decorate(function.__func__, around))  # type: ignore[return-value]
    if isinstance(function, type) or not callable(function):
        given = "a class" if isinstance(function, type) else type(function).__name__
        raise TypeError(f"adb.record decorates a function or a method, not {given}; put it directly above the `def`")
    wrappers = {_CO_GENERATOR: _generator, _CO_COROUTINE: _coroutine, _CO_ASYNC_GENERATOR: _async_generator}
    wrapper = wrappers.get(_flags(function) & sum(wrappers), _plain)(function, around)
    for name in _COPIED:
        if hasattr(function, name):
            setattr(wrapper, name, getattr(function, name))
    vars(wrapper).update(getattr(function, "__dict__", ()), __wrapped__=function)
    return wrapper


def _flags(function: Any) -> int:
    """Those of the code that a function, a method, a `functools.partial` or a callable object runs."""
    partial: Any = getattr(sys.modules.get("functools"), "partial", ())
    while isinstance(function, partial):
        function = function.func
    code = getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)
    return 0 if code is None else int(code.co_flags)


def _plain(function: Function, around: Around) -> Function:
    def recorded(*args: Any, **kwargs: Any) -> Any:
        with around:
            return function(*args, **kwargs)

    return recorded


def _coroutine(function: Function, around: Around) -> Function:
    async def recorded(*args: Any, **kwargs: Any) -> Any:
        with around:
            return await function(*args, **kwargs)

    return recorded


def _generator(function: Function, around: Around) -> Function:
    def recorded(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with around:
            return (yield from function(*args, **kwargs))

    return recorded


def _async_generator(function: Function, around: Around) -> Function:
    async def recorded(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        with around:
            generator = function(*args, **kwargs)
            step = _first_step(generator)
            while True:
                try:
                    item = [await step]  # In a list, so that it can be yielded without being held.
                except StopAsyncIteration:
                    return
                try:
                    step = generator.asend((yield item.pop()))
                except BaseException as error:
                    step = generator.athrow(error)

    return recorded


def _first_step(generator: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Hides a generator from the event loop, which at its shutdown would close it and its wrapper at once."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
