"""Tapping a base class whose work is done by its subclasses' own methods."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType
from typing import Any

from adb._taps import quiet
from adb._taps.faults import report
from adb._taps.like_importlib_bootstrap import is_coroutine_function
from adb._taps.patches import Patches

Wrap = Callable[[type, str, FunctionType], object]
"""Given a class, a name and the method. Returns the wrapper that it has put in place."""


def wrap_methods(patches: Patches, base: type[Any], twins: Mapping[str, str], subject: str, wrap: Wrap) -> None:
    """Hands over each definition of some methods once, in today's subclasses and in those to come.

    `twins` maps the name of each method to that of its async twin.
    """
    wrappers: weakref.WeakSet[object] = weakref.WeakSet()
    own = quiet.namespace_of(base).get("__init_subclass__")

    def wrap_class(kind: type) -> None:
        # A method may come from a mixin that is no subclass itself.
        for owner in quiet.lineage_of(kind):
            for name, twin in twins.items():
                wrap_method(owner, name)
                # One that merely returns an awaitable is seen by the call that it passes on to.
                if is_coroutine_function(quiet.namespace_of(owner).get(twin)):
                    wrap_method(owner, twin)

    def wrap_method(owner: type, name: str) -> None:
        method = quiet.namespace_of(owner).get(name)
        if type(method) is FunctionType and method not in wrappers:
            wrappers.add(wrap(owner, name, method))

    def init_subclass(cls: type[Any], /, **kwargs: Any) -> None:
        (super(base, cls).__init_subclass__ if own is None else own.__get__(None, cls))(**kwargs)
        try:
            if patches.active:
                wrap_class(cls)
        except Exception as error:
            report(subject, error)

    patches.replace(base, "__init_subclass__", classmethod(init_subclass))
    for kind in with_descendants(base):
        wrap_class(kind)


def with_descendants(base: type) -> Iterator[type]:
    """Each once, and siblings from the oldest to the newest."""
    waiting, seen = [base], set()
    while waiting:
        if id(kind := waiting.pop()) not in seen:
            seen.add(id(kind))
            yield kind
            children: list[type] = type.__subclasses__(kind)
            waiting += reversed(children)
