"""A graph's state, and the payloads of LangGraph's debug stream.

LangGraph's own builders deep-copy interrupts, test results for truth and copy the whole `configurable`,
so those parts are built here.
"""

from collections.abc import Iterator
from typing import Any

from langgraph.errors import EmptyChannelError
from langgraph.pregel import debug

from adb._taps.credentials import without_credentials

_ADDRESS_KEYS = ("thread_id", "checkpoint_ns", "checkpoint_id", "checkpoint_map")
_CHECKPOINT_METADATA_KEYS = ("source", "step", "parents", "counters_since_delta_snapshot")
_CHANNEL_LIBRARIES = ("langgraph.", "langchain.", "deepagents.")
_PLAIN_TYPES = (type(None), bool, int, float, str, bytes, tuple, list, dict, set)


def unreadable_channels(loop: Any) -> list[str]:
    """The state's keys whose channels give their value only through the program's own code."""
    keys = [loop.stream_keys] if isinstance(loop.stream_keys, str) else loop.stream_keys
    return [key for key in keys if not type(loop.specs[key]).get.__module__.startswith(_CHANNEL_LIBRARIES)]


def state(loop: Any, unreadable: list[str]) -> object:
    """The whole state. An unreadable channel stands for its own value."""
    keys, channels = loop.stream_keys, loop.channels
    bare = isinstance(keys, str)
    values = {}
    for key in [keys] if bare else keys:
        try:
            values[key] = channels[key] if key in unreadable else channels[key].get()
        except EmptyChannelError:
            continue
    return values.get(keys) if bare else values


def tasks(loop: Any, scheduled: Any) -> Iterator[Any]:
    for payload in debug.map_debug_tasks(scheduled):
        fields: Any = payload
        if "metadata" in fields:
            # Some versions copy `configurable` into the metadata.
            configurable = loop.config["configurable"]
            own = {key: value for key, value in fields["metadata"].items() if key not in configurable}
            fields["metadata"] = without_credentials(own)
        yield fields


def task_result(task: Any, writes: Any, stream_keys: Any) -> dict[str, object]:
    keys = [stream_keys] if isinstance(stream_keys, str) else stream_keys
    error = None
    written: dict[str, list[object]] = {}
    interrupts = []
    for channel, value in writes:
        if channel in keys or channel == "__return__":
            written.setdefault(channel, []).append(value)
        elif channel == "__interrupt__":
            interrupts += _interrupts(value)
        elif channel == "__error__" and error is None:
            error = value
    result = {channel: values[0] if len(values) == 1 else {"$writes": values} for channel, values in written.items()}
    return {"id": task.id, "name": task.name, "error": error, "result": result, "interrupts": interrupts}


def checkpoint(loop: Any, unreadable: list[str]) -> dict[str, object]:
    metadata = loop.checkpoint_metadata
    config = {"configurable": {**loop.checkpoint_config["configurable"], "checkpoint_id": loop.checkpoint["id"]}}
    scheduled = loop.tasks.values()
    subgraphs: Any = {task.id: _subgraph_address(task, config["configurable"]) for task in scheduled if task.subgraphs}
    described = debug.tasks_w_writes(scheduled, loop.checkpoint_pending_writes, subgraphs, loop.output_keys)
    return {
        "config": _address(config, metadata),
        "parent_config": _address(loop.prev_checkpoint_config, metadata),
        "values": state(loop, unreadable),
        "metadata": {key: metadata[key] for key in _CHECKPOINT_METADATA_KEYS if key in metadata},
        "next": [task.name for task in scheduled],
        "tasks": [_checkpoint_task(task) for task in described],
    }


def _address(config: Any, metadata: Any) -> object:
    if config is None:
        return None
    address = {key: config["configurable"][key] for key in _ADDRESS_KEYS if key in config["configurable"]}
    if parents := metadata.get("parents"):
        address["checkpoint_map"] = {**parents, address["checkpoint_ns"]: address["checkpoint_id"]}
    return {"configurable": address}


def _subgraph_address(task: Any, configurable: Any) -> object:
    own = ":".join((task.name, task.id))
    outer = configurable.get("checkpoint_ns")
    namespace = f"{outer}|{own}" if outer else own
    return {"configurable": {"thread_id": configurable.get("thread_id"), "checkpoint_ns": namespace}}


def _checkpoint_task(task: Any) -> dict[str, object]:
    fields: dict[str, object] = {"id": task.id, "name": task.name}
    if task.error is not None:
        fields["error"] = task.error
    else:
        if not any(type(task.result) is plain for plain in _PLAIN_TYPES) or task.result:
            fields["result"] = task.result
        fields["interrupts"] = tuple(_interrupts(task.interrupts))
    fields["state"] = task.state
    return fields


def _interrupts(written: Any) -> list[dict[str, object]]:
    interrupts = written if type(written) in (tuple, list) else [written]
    return [{name: getattr(one, name) for name in type(one).__dataclass_fields__} for one in interrupts]
