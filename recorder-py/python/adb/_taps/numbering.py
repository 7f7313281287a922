"""Numbers for graphs and stores, by which events refer to them."""

import itertools
import weakref
from collections.abc import Callable

from adb import _native


class Numbering:
    """Numbers objects by identity, without hashing them or keeping them alive."""

    def __init__(self, on_death: Callable[[int], object]) -> None:
        self._entries: dict[int, tuple[int, weakref.ref[object]]] = {}
        self._numbers = itertools.count()
        self._on_death = on_death

    def number(self, subject: object) -> int:
        key, entries, on_death = id(subject), self._entries, self._on_death
        if (entry := entries.get(key)) is None:
            fresh = (next(self._numbers), weakref.ref(subject, lambda _: on_death(entries.pop(key)[0])))
            # Atomic, so that two threads agree.
            entry = entries.setdefault(key, fresh)
        return entry[0]


class Marks:
    """A set of such numbers that is empty again in each new file of the recording."""

    def __init__(self) -> None:
        self._file = 0
        self._marks: dict[int, object] = {}

    def _current(self) -> dict[int, object]:
        if (file := _native.file_number()) > self._file:
            self._file, self._marks = file, {}
        return self._marks

    def __contains__(self, number: int) -> bool:
        return number in self._current()

    def add(self, number: int) -> bool:
        """Returns whether it is new, which it is for only one of two threads."""
        mark = object()
        return self._current().setdefault(number, mark) is mark

    def discard(self, number: int) -> None:
        self._marks.pop(number, None)
