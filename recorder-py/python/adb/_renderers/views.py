"""When the renderers run, and on what."""

import copy
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from adb import _loading, _native

# A store is rendered whole, so rendering at each of many writes would cost their square. Past this many seconds, plus
# this share of the time, it waits for the next checkpoint.
_FREE_SECONDS = 0.5
_SHARE_OF_TIME = 0.1


class Item(NamedTuple):
    """One item of a store."""

    namespace: tuple[str, ...]
    key: str
    value: Any

    def __getitem__(self, index: Any) -> Any:
        return getattr(self, index) if isinstance(index, str) else tuple.__getitem__(self, index)


class _Renderer:
    def __init__(self, name: str, folder: str) -> None:
        self._name = name
        self._folder = folder
        self._instance: Any = None
        self._failure: str | None = None

    def fields(self, field: str, subject: Callable[[], object]) -> dict[str, object]:
        """The text under the name `field`, or else why there is none."""
        if self._failure is not None:
            return {f"{field}_error": self._failure}
        try:
            if self._instance is None:
                self._instance = self._load()()
            text = self._instance.render(subject())
            if isinstance(text, str):
                return {field: str.__str__(text)}
            failure = f"{self._name}: render returned a {type(text).__name__}, not a str"
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            kind = "" if isinstance(error, _loading.LoadError) else f"{type(error).__name__}: "
            failure = f"{self._name}: {kind}{error}"
        if self._instance is None:
            # Importing it again would run its module again.
            self._failure = failure
        return {f"{field}_error": failure}

    def _load(self) -> Any:
        name, _, kind = self._name.rpartition(":")
        module = _loading.load_module(name, self._folder)
        classes = [name for name, value in vars(module).items() if isinstance(value, type) and hasattr(value, "render")]
        return _loading.attribute(module, kind, shown=name, others=classes)


class Views:
    def __init__(self, state: str | None, memory: str | None, folder: str) -> None:
        self._state = None if state is None else _Renderer(state, folder)
        self._memory = None if memory is None else _Renderer(memory, folder)
        self._stores: dict[int, dict[tuple[tuple[str, ...], str], object]] = {}
        self._sharing: set[int] = set()
        """The stores that keep the very objects that their events name."""
        self._unrendered: int | None = None
        self._began, self._spent = time.monotonic(), 0.0
        self._busy = threading.local()

    def on_event(self, kind: str, fields: dict[str, Any]) -> dict[str, object]:
        # A renderer may use a store itself.
        if getattr(self._busy, "is_set", False):
            return {}
        self._busy.is_set = True
        try:
            return _native.untraced(self._checkpoint if kind == "checkpoint" else self._store_event, fields)
        finally:
            self._busy.is_set = False

    def _checkpoint(self, fields: dict[str, Any]) -> dict[str, object]:
        views = self._store_view()
        # The first checkpoint comes before the input is in the state.
        if self._state is not None and fields["source"] != "input":
            views |= self._state.fields("view", lambda: _copy(fields["state"]))
        return views

    def _store_event(self, fields: dict[str, Any]) -> dict[str, object]:
        if self._memory is None:
            return {}
        number = self._unrendered = fields["store"]
        if "items" in fields:
            self._stores[number] = {(tuple(namespace), key): value for namespace, key, value in fields["items"]}
            self._sharing.update([number] if fields["shares_values"] else [])
        elif fields["value"] is None:
            self._stores.setdefault(number, {}).pop((tuple(fields["namespace"]), fields["key"]), None)
        else:
            value = fields["value"] if number in self._sharing else _copy(fields["value"])
            self._stores.setdefault(number, {})[tuple(fields["namespace"]), fields["key"]] = value
        can_afford = self._spent < _FREE_SECONDS + _SHARE_OF_TIME * (time.monotonic() - self._began)
        return self._store_view() if can_afford else {}

    def _store_view(self) -> dict[str, object]:
        number, self._unrendered, began = self._unrendered, None, time.monotonic()
        if self._memory is None or number is None:
            return {}
        items = list(self._stores[number].items())
        view = self._memory.fields("store_view", lambda: [Item(*address, _copy(value)) for address, value in items])
        self._spent += time.monotonic() - began
        return view


def _copy(value: Any) -> Any:
    """A part that cannot be copied, such as a lock, is replaced by the name of its class."""
    try:
        return copy.deepcopy(value)
    except Exception:
        if isinstance(value, dict):
            return {key: _copy(part) for key, part in value.items()}
        return [*map(_copy, value)] if isinstance(value, list | tuple) else f"<{type(value).__name__}>"
