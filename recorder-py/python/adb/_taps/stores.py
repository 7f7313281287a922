"""Reads and writes of LangGraph's stores, whatever their class."""

from __future__ import annotations

import asyncio
from contextvars import ContextVar
from functools import partial
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langgraph.store.base import BaseStore, GetOp, ListNamespacesOp, PutOp, SearchOp

from adb import _native
from adb._taps import quiet, store_contents, subclasses, threads
from adb._taps.like_importlib_bootstrap import reset
from adb._taps.numbering import Numbering
from adb._taps.patches import Patches

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit

_SUBJECT = "the use of stores"
_PARAMETERS = {
    "get": ("namespace", "key"),
    "search": ("namespace_prefix",),
    "list_namespaces": (),
    "put": ("namespace", "key", "value", "index"),
    "delete": ("namespace", "key"),
    "batch": ("ops",),
}
_OPERATIONS: dict[Any, str] = {GetOp: "get", SearchOp: "search", ListNamespacesOp: "list_namespaces", PutOp: "put"}
_READ_FIELDS = ("key", "query", "filter", "limit", "offset", "prefix", "suffix", "match_conditions", "max_depth")

_INSIDE: ContextVar[int] = ContextVar("adb_inside_store")
"""Set during a store's call, since its methods are built on each other, sometimes across threads."""
threads.carry(_INSIDE)

_current: StoreTap | None = None


def tap(patches: Patches, _module: ModuleType) -> None:
    global _current
    _current = StoreTap(patches)
    patches.on_undo(_forget)
    _current.install()


def _forget() -> None:
    global _current
    _current = None


def introduce(store: object) -> int | None:
    """The number of a run's store, whose contents are recorded now if that takes no I/O."""
    if _current is None or not quiet.is_a(store, BaseStore):
        return None
    return _current.introduce(store)


class StoreTap:
    """Wraps the public methods of every store class, and records the outermost call."""

    def __init__(self, patches: Patches) -> None:
        self._patches = patches
        self._snapshots = store_contents.Snapshots()
        self._stores = Numbering(self._snapshots.forget)

    def install(self) -> None:
        twins = {operation: f"a{operation}" for operation in _PARAMETERS}
        subclasses.wrap_methods(self._patches, BaseStore, twins, _SUBJECT, self._wrap)

    def introduce(self, store: object) -> int:
        number = self._stores.number(store)
        if store_contents.is_in_memory(store):
            self._snapshots.take(store, number)
        return number

    def _wrap(self, owner: type, name: str, method: FunctionType) -> object:
        operation = name.removeprefix("a")
        return self._patches.wrap(owner, name, method, _SUBJECT, partial(self._call, operation), self._before_awaiting)

    async def _before_awaiting(self, store: object, /, *_args: object, **_kwargs: object) -> None:
        if _is_outermost(store):
            token = _INSIDE.set(1)
            try:
                await self._snapshots.await_and_take(store, self._stores.number(store))
            finally:
                reset(token)

    def _call(self, operation: str, store: object, /, *args: object, **kwargs: object) -> Visit:
        if not _is_outermost(store):
            return None
        number = self._stores.number(store)
        token = _INSIDE.set(1)
        try:
            self._snapshots.take(store, number)
        finally:
            reset(token)

        def returned(result: object, error: BaseException | None) -> None:
            if error is not None:
                return
            arguments = dict(zip(_PARAMETERS[operation], args, strict=False)) | quiet.entries(kwargs)
            if operation == "batch":
                self._record_batch(store, number, arguments["ops"], result)
                return
            # These methods file a key under its text. A batch takes it as it is.
            if quiet.is_exactly(arguments.get("key"), int, float, UUID):
                arguments["key"] = str(arguments["key"])
            if operation == "put":
                _take_as_kept(store, arguments)
            self._record(number, operation, arguments, result)

        return {_INSIDE: 1}, returned

    def _record_batch(self, store: object, number: int, operations: Any, results: Any) -> None:
        if not (quiet.is_a(operations, list) or quiet.is_a(operations, tuple)):
            _native.gap("cannot record a store's batch without using up its iterator; pass it a list")
            self._snapshots.take_again(store, number)
            return
        calls = [*map(_as_call, quiet.items(operations))]
        # Of several writes to one key, a store keeps only the last.
        puts = {store_contents.address(put["namespace"], put["key"]): put for name, put in calls if name == "put"}
        for arguments in puts.values():
            _take_as_kept(store, arguments)
        outputs = iter(quiet.items(results))
        for name, arguments in calls:
            self._record(number, name, arguments, next(outputs, None))

    def _record(self, number: int, operation: str, arguments: dict[str, Any], result: object) -> None:
        fields: dict[str, object] = {"store": number}
        namespace = arguments.get("namespace", arguments.get("namespace_prefix"))
        if namespace is not None:
            fields["namespace"] = tuple(namespace) if type(namespace) is list else namespace
        if operation in ("put", "delete"):
            value = None if operation == "delete" else arguments["value"]
            self._snapshots.note_write(number)
            fields |= {"key": arguments["key"], "value": value}
            for name in ("index", "ttl"):
                if quiet.is_exactly(arguments.get(name), bool, int, float, list):
                    fields[name] = arguments[name]
            store_contents.record_change("store_write", "delete" if value is None else "put", fields)
        else:
            fields.update((name, arguments[name]) for name in _READ_FIELDS if arguments.get(name) is not None)
            _native.event("store_read", operation, fields | {"output": result})


def _as_call(operation: object) -> tuple[str, dict[str, Any]]:
    (kind,) = (kind for kind in _OPERATIONS if quiet.is_a(operation, kind))
    return _OPERATIONS[kind], dict(zip(kind._fields, quiet.items(operation), strict=True))


def _take_as_kept(store: object, put: dict[str, Any]) -> None:
    put["value"] = store_contents.as_kept(store, put.get("namespace"), put["key"], put["value"])


def _is_outermost(store: Any) -> bool:
    if not quiet.is_a(store, BaseStore) or threads.look_up(_INSIDE) is not None:
        return False
    # A batching store runs the calls that it has queued, which are recorded already, in a task of its own.
    if not store_contents.in_event_loop():
        return True
    worker = quiet.attribute(store, "_task")
    return worker is None or worker is not asyncio.current_task()
