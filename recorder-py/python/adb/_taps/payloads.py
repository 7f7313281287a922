"""A graph's state, and the payloads of LangGraph's debug stream.

LangGraph's own builders deep-copy interrupts, test results for truth and copy the whole `configurable`,
so those parts are built here.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from langgraph.errors import EmptyChannelError

from adb._taps import quiet
from adb._taps.credentials import without_credentials
from adb._taps.settings import configurable

_ADDRESS_KEYS = ("thread_id", "checkpoint_ns", "checkpoint_id", "checkpoint_map")
_CHECKPOINT_METADATA_KEYS = ("source", "step", "parents", "counters_since_delta_snapshot")
_CHANNEL_LIBRARIES = ("langgraph.", "langchain.", "deepagents.", "builtins")
_USED_TO_READ_A_CHANNEL = ("get", "__getattribute__", "value", "values")
_PLAIN_TYPES = (type(None), bool, int, float, str, bytes, tuple, list, dict, set)

Writes = Iterable[tuple[object, object]]


def key_list(keys: object) -> list[str]:
    """LangGraph gives the key of a root channel bare."""
    return [*map(quiet.text, [keys] if quiet.is_a(keys, str) else quiet.items(keys))]


def unreadable_channels(loop: Any) -> list[str]:
    """The state's keys whose channels give their value only through the program's own code."""
    channels = quiet.entries(loop.specs)
    return [key for key in key_list(loop.stream_keys) if not _is_readable(type(channels[key]))]


def _is_readable(channel: type) -> bool:
    definers = (quiet.definer(channel, name) for name in _USED_TO_READ_A_CHANNEL)
    return all(definer is None or quiet.comes_from(definer, *_CHANNEL_LIBRARIES) for definer in definers)


def state(loop: Any, unreadable: list[str]) -> object:
    """The whole state. An unreadable channel stands for its own value."""
    channels = quiet.entries(loop.channels)
    values = {}
    for key in key_list(loop.stream_keys):
        try:
            values[key] = channels[key] if key in unreadable else channels[key].get()
        except EmptyChannelError:
            continue
    return _bare_if_root(values, loop.stream_keys)


def _bare_if_root(values: dict[str, object], keys: object) -> object:
    return values.get(quiet.text(keys)) if quiet.is_a(keys, str) else values


class _Reconfigured:
    """A task with another config, for a fraction of what `dataclasses.replace` takes."""

    def __init__(self, task: Any, config: object) -> None:
        self.id, self.name, self.input, self.triggers = task.id, task.name, task.input, task.triggers
        self.config, self._task = config, task

    def __getattr__(self, name: str) -> object:
        return getattr(self._task, name)


def tasks(loop: Any, build: Callable[[Any], Any], scheduled: Iterable[Any]) -> Iterator[Any]:
    """`build` is LangGraph's own, since what it takes from a task's config differs by version."""
    # Some versions copy `configurable` into the metadata.
    private = configurable(loop.config)
    for task in scheduled:
        metadata = quiet.entries(task.config.get("metadata"))
        for key in private.keys() & metadata:
            del metadata[key]
        config = {"tags": key_list(task.config.get("tags")), "metadata": without_credentials(metadata)}
        yield from build([_Reconfigured(task, config)])


def task_result(task: Any, writes: Writes, stream_keys: object) -> dict[str, object]:
    written = _by_channel(writes)
    return {
        "id": task.id,
        "name": task.name,
        "error": written.get("__error__", [None])[0],
        "result": _result(written, [*key_list(stream_keys), "__return__"]),
        "interrupts": _interrupts(written),
    }


def checkpoint(loop: Any, unreadable: list[str]) -> dict[str, object]:
    metadata = quiet.entries(loop.checkpoint_metadata)
    address = configurable(loop.checkpoint_config) | {"checkpoint_id": loop.checkpoint["id"]}
    parent = loop.prev_checkpoint_config
    pending: dict[str, list[tuple[object, object]]] = {}
    for task_id, channel, value in loop.checkpoint_pending_writes:
        pending.setdefault(task_id, []).append((channel, value))
    scheduled = loop.tasks.values()
    return {
        "config": _config(address, metadata),
        "parent_config": None if parent is None else _config(configurable(parent), metadata),
        "values": state(loop, unreadable),
        "metadata": {key: metadata[key] for key in _CHECKPOINT_METADATA_KEYS if key in metadata},
        "next": [task.name for task in scheduled],
        "tasks": [_checkpoint_task(task, pending.get(task.id, ()), loop.output_keys, address) for task in scheduled],
    }


def _config(given: dict[str, Any], metadata: dict[str, Any]) -> object:
    address = {key: given[key] for key in _ADDRESS_KEYS if key in given}
    if parents := quiet.entries(metadata.get("parents")):
        address["checkpoint_map"] = {**parents, quiet.text(address["checkpoint_ns"]): address["checkpoint_id"]}
    return {"configurable": address}


def _checkpoint_task(task: Any, writes: Writes, output_keys: object, address: dict[str, Any]) -> dict[str, object]:
    fields: dict[str, object] = {"id": task.id, "name": task.name}
    written = _by_channel(writes)
    if "__error__" in written:
        fields["error"] = written["__error__"][0]
    else:
        output = _bare_if_root(_result(written, key_list(output_keys)), output_keys)
        result = written.get("__return__", [output])[0]
        if not quiet.is_exactly(result, *_PLAIN_TYPES) or result:
            fields["result"] = result
        fields["interrupts"] = tuple(_interrupts(written))
    fields["state"] = _subgraph_config(task, address) if quiet.items(task.subgraphs) else None
    return fields


def _subgraph_config(task: Any, address: dict[str, Any]) -> object:
    own = ":".join((task.name, task.id))
    outer = quiet.text(address.get("checkpoint_ns"))
    namespace = f"{outer}|{own}" if outer else own
    return {"configurable": {"thread_id": address.get("thread_id"), "checkpoint_ns": namespace}}


def _by_channel(writes: Writes) -> dict[str, list[object]]:
    written: dict[str, list[object]] = {}
    for channel, value in writes:
        values = written.setdefault(quiet.text(channel), [])
        # To LangGraph's stream, a channel that holds None has not been written.
        if values and values[0] is None:
            values.clear()
        values.append(value)
    return written


def _result(written: dict[str, list[object]], keys: list[str]) -> dict[str, object]:
    return {
        key: values[0] if len(values) == 1 else {"$writes": values} for key, values in written.items() if key in keys
    }


def _interrupts(written: dict[str, list[object]]) -> list[dict[str, object]]:
    interrupts: list[Any] = []
    for value in written.get("__interrupt__", ()):
        interrupts += quiet.items(value) if quiet.is_a(value, tuple) or quiet.is_a(value, list) else [value]
    return [{name: quiet.attribute(one, name) for name in type(one).__dataclass_fields__} for one in interrupts]
