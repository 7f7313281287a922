"""Numbers for graphs and stores, by which events refer to them."""

import itertools
import weakref


class Numbering:
    """Numbers objects by identity, without hashing them or keeping them alive."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[int, weakref.ref[object]]] = {}
        self._numbers = itertools.count()

    def number(self, subject: object) -> tuple[int, bool]:
        """An object's number, and whether this call is the one that gave it."""
        key, entries = id(subject), self._entries
        if (entry := entries.get(key)) is not None:
            return entry[0], False
        fresh = (next(self._numbers), weakref.ref(subject, lambda _: entries.pop(key, None)))
        # Atomic, so that of two threads only one is first.
        entry = entries.setdefault(key, fresh)
        return entry[0], entry is fresh
