"""What a store held when the recording first saw it."""

from __future__ import annotations

import asyncio
import sys
from itertools import islice
from typing import Any

from adb import _native
from adb._taps import listeners, quiet
from adb._taps.faults import raise_if_the_programs
from adb._taps.numbering import Marks

MOST_ITEMS = 50_000

_PACKAGE = "langgraph.store."
_METHODS = ("batch", "abatch", "search", "asearch", "put", "aput")
# Without a query nothing is embedded, and looking must not keep items from expiring.
_EVERYTHING = {"limit": MOST_ITEMS + 1, "refresh_ttl": False}

Items = list[tuple[object, object, object]]


class Snapshots:
    """Records each store's contents once in each file, by whatever means runs none of the program's code."""

    def __init__(self) -> None:
        self._claims = Marks()
        self._written = Marks()

    def forget(self, number: int) -> None:
        self._claims.discard(number)
        self._written.discard(number)

    def note_write(self, number: int) -> None:
        self._written.add(number)

    def take(self, store: Any, number: int) -> None:
        if not self._claims.add(number):
            return
        if is_in_memory(store):
            items = _items_in_memory(store)
            self._record(store, number, items, complete=_is_langgraphs_own(store) and number not in self._written)
        elif _can_be_asked(store) and not in_event_loop():
            try:
                found = store.search((), **_EVERYTHING)
            except Exception as error:
                raise_if_the_programs(error)
                found = None
            self._record_found(store, number, found)
        else:
            self._record_found(store, number, None)

    async def await_and_take(self, store: Any, number: int) -> None:
        """Asks a database without blocking the event loop. Other stores are left to `take`."""
        if number in self._claims or is_in_memory(store) or not _can_be_asked(store) or not self._claims.add(number):
            return
        found = None
        try:
            found = await store.asearch((), **_EVERYTHING)
        except NotImplementedError:
            # The store has no async side, so the program's own call is about to fail; a later one may not.
            self._claims.discard(number)
        except Exception as error:
            raise_if_the_programs(error)
        finally:
            if number in self._claims:
                self._record_found(store, number, found)

    def take_again(self, store: object, number: int) -> None:
        """For a store that has changed in ways that were not recorded."""
        if is_in_memory(store):
            self._record(store, number, _items_in_memory(store), complete=_is_langgraphs_own(store))
        else:
            self._record_found(store, number, None)

    def _record_found(self, store: object, number: int, found: Any) -> None:
        # If another task wrote while the database was answering, the answer may be from before or after.
        if found is None or number in self._written:
            self._record(store, number, [], complete=False)
        else:
            self._record(store, number, [(item.namespace, item.key, item.value) for item in found], complete=True)

    def _record(self, store: object, number: int, items: Items, *, complete: bool) -> None:
        fields = {"store": number, "items": items[:MOST_ITEMS], "complete": complete and len(items) <= MOST_ITEMS}
        fields["shares_values"] = is_in_memory(store)
        record_change("store_snapshot", quiet.name_of(type(store)), fields)


def record_change(kind: str, name: str, fields: dict[str, Any]) -> None:
    _native.event(kind, name, fields if listeners.on_event is None else fields | listeners.on_event(kind, fields))


def is_in_memory(store: object) -> bool:
    kind = getattr(sys.modules.get("langgraph.store.memory"), "InMemoryStore", None)
    return kind is not None and quiet.is_a(store, kind)


def as_kept(store: object, namespace: object, key: object, given: object) -> object:
    """The object that a store keeps for what it has just been given. Newer `InMemoryStore`s make a shallow copy."""
    if given is None or not is_in_memory(store) or (parts := address(namespace, key)) is None:
        return given
    *path, name = parts
    item = dict.get(dict.get(quiet.field(store, "_data"), tuple(path), {}), name)
    kept = None if item is None else item.value
    if kept is given or type(kept) is not dict:
        return given
    # Another thread may have replaced it already.
    is_replaced = quiet.is_a(given, dict) and _identities(kept) != _identities(given)
    return given if is_replaced else kept


def address(namespace: object, key: object) -> tuple[str, ...] | None:
    """Where an item is filed, unless looking it up would run the program's code."""
    parts = [*quiet.items(namespace), key]
    is_plain = all(quiet.definer(type(part), "__eq__") is str for part in parts)
    return tuple(map(quiet.text, parts)) if is_plain else None


def _identities(entries: Any) -> set[tuple[int, int]]:
    return {(id(key), id(value)) for key, value in list(dict.items(entries))}


def in_event_loop() -> bool:
    return asyncio._get_running_loop() is not None


def _items_in_memory(store: object) -> Items:
    data = quiet.field(store, "_data")
    # Copies, because another thread may be writing.
    items = (
        (namespace, key, item.value)
        for namespace, entries in list(dict.items(data))
        for key, item in list(dict.items(entries))
    )
    return list(islice(items, MOST_ITEMS + 1))


def _is_langgraphs_own(store: object) -> bool:
    """Whether the store keeps and finds its items in LangGraph's own way."""
    return all(quiet.comes_from(quiet.definer(type(store), name), _PACKAGE) for name in _METHODS)


def _can_be_asked(store: object) -> bool:
    """Whether a search runs none of the program's code, which any attribute that it overrides might."""
    lineage = quiet.lineage_of(type(store))
    inherited = {name for base in lineage if quiet.comes_from(base, _PACKAGE) for name in quiet.namespace_of(base)}
    used = [name for name in inherited if not name.startswith(("__", "_abc_"))]
    return (
        _is_langgraphs_own(store)
        and all(quiet.comes_from(quiet.definer(type(store), name), _PACKAGE) for name in used)
        and quiet.definer(type(store), "__getattribute__") is object
        and quiet.attribute(store, "_deserializer") is None
    )
