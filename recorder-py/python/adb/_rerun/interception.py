"""Stepping between LangChain and the methods in which a model or a tool does its real work.

They are replaced as an instance is asked for them. So every subclass is covered, whenever it is defined, while
`super()` and LangChain's tests of what a class overrides see no change.
"""

import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from types import FrameType
from typing import Any

from adb import _installation
from adb._rerun import state
from adb._rerun.state import Rerun
from adb._taps.like_importlib_bootstrap import reset

_LIVE: ContextVar[object] = ContextVar("adb_live", default=None)
"""The innermost object whose real method is running. Its methods are built on each other."""

_END = object()
_ENTRANCES = ("invoke", "ainvoke", "stream", "astream", "run", "arun")


class Visit:
    """One call of an intercepted method."""

    def __init__(self, owner: Any, method: Any, args: tuple[Any, ...], kwargs: dict[str, Any], caller: FrameType):
        self.owner = owner
        self.args = args
        self.kwargs = kwargs
        self._method = method
        # LangChain passes a call's manager on only to some methods.
        known = caller.f_locals
        self.managers: list[Any] = [
            manager for manager in [kwargs.get("run_manager") or known.get("run_manager")] if hasattr(manager, "run_id")
        ]
        if caller.f_code.co_name.endswith("generate_helper"):
            self.managers = known["run_managers"]

    def call(self) -> Any:
        return self._method(*self.args, **self.kwargs)

    def run_live(self) -> Any:
        with self._living():
            return self.call()

    async def arun_live(self) -> Any:
        with self._living():
            return await self.call()

    def stream_live(self) -> Iterator[Any]:
        """The consumer's own calls, between the items, are not live."""
        items = iter(self.run_live())
        while True:
            with self._living():
                item = next(items, _END)
            if item is _END:
                return
            yield item

    async def astream_live(self) -> AsyncIterator[Any]:
        async with aclosing(self.run_live()) as items:
            while True:
                with self._living():
                    item = await anext(items, _END)
                if item is _END:
                    return
                yield item

    @contextmanager
    def _living(self) -> Iterator[None]:
        token = _LIVE.set(self.owner)
        try:
            yield
        finally:
            reset(token)


Server = Callable[[Rerun, Visit], Any]


def intercept(base: Any, methods: Mapping[str, Server], attributes: Mapping[str, object] | None = None) -> None:
    """During a rerun, hands the calls of some methods to other functions, and gives some attributes other values."""
    fixed = attributes or {}
    watched = frozenset((*methods, *fixed, *_ENTRANCES))

    def get_attribute(owner: Any, name: str) -> Any:
        if name not in watched:
            return super(base, owner).__getattribute__(name)
        rerun = state.current
        # Live calls still need their limiter.
        if name in fixed and rerun is not None and (name, rerun.on_miss) != ("rate_limiter", "live"):
            return fixed[name]
        found = super(base, owner).__getattribute__(name)
        if name not in methods:
            if rerun is not None and name in _ENTRANCES:
                _mention_if_overridden(rerun, owner, found)
            return found

        @wraps(found)
        def method(*args: Any, **kwargs: Any) -> Any:
            if _LIVE.get() is owner or (rerun := state.serving()) is None:
                return found(*args, **kwargs)
            return methods[name](rerun, Visit(owner, found, args, kwargs, sys._getframe(1)))

        return method if rerun is not None or state.is_left_over() else found

    base.__getattribute__ = get_attribute


def _mention_if_overridden(rerun: Rerun, owner: object, method: Any) -> None:
    file = getattr(getattr(method, "__code__", None), "co_filename", "<")
    if not file.startswith(foreign_folders()):
        rerun.note(
            f"{type(owner).__name__} has its own `{method.__name__}`, which runs for real; "
            "only what it passes on to LangChain is served"
        )


def is_in_live_call() -> bool:
    """Whether this is inside a model or an embedding that has been announced as live."""
    return (owner := _LIVE.get()) is not None and not hasattr(owner, "args_schema")


def call_site() -> str:
    """Words for the program's own line on this thread's stack, if it has one."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if not (file := frame.f_code.co_filename).startswith(foreign_folders()):
            return f" at {os.path.basename(file)}:{frame.f_lineno}"
        frame = frame.f_back
    return ""


@cache
def foreign_folders() -> tuple[str, ...]:
    """How the names of files begin that are not the program's."""
    return ("<", os.path.dirname(_installation.__file__), *_installation.library_folders())
