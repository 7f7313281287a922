"""Outlines: what a request asks, without its ids, in one form for live values and recorded ones."""

import dataclasses
import datetime
import decimal
import enum
import pathlib
import re
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable


class Node(NamedTuple):
    tag: str
    """One of the constants below, a message's role, or the name of a data class."""
    parts: tuple["Outline", ...]


Outline = str | Node

LITERAL, LIST, DICT, ENTRY = "=", "[]", "{}", ":"
UNKNOWN = "?"
"""An object that is known only by the name of its class."""

PLACEHOLDER = re.compile(r"\[redacted:\d+\]")

_BUILT_IN_LITERALS: tuple[Any, ...] = (type(None), bool, int, float, complex, bytes, bytearray, range)
_LITERALS = (decimal.Decimal, uuid.UUID, pathlib.PurePath, datetime.date, datetime.time, datetime.timedelta)
_ID_IN_A_REPR = re.compile(
    r"""\bid(?:=|['"]: ?)['"](?:[a-z_]+-*)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:-\d+)?"""
)

_MESSAGE_PARTS = ("content", "name", "role", "status", "tool_calls", "invalid_tool_calls", "additional_kwargs")
_SENT_EXTRAS = ("function_call", "cache_control", "prefix", "__openai_role__")
_NOT_OF_A_BLOCK = ("id", "call_id", "tool_call_id", "tool_use_id", "index")
_MEDIA = ("file", "image", "audio", "video", "text-plain")
_CALLS = "call number"
_ASKED = ("class", "parameters", "tools", "structured_output", "messages", "prompts", "args", "query", "texts")
# How a reply travels does not change what it says.
_TRANSPORT = re.compile(r"stream(ing|_options|_usage)?|max_retries|.*timeout|.*(url|api_base|endpoint|proxy)")

NONE = Node(LITERAL, ("None",))
_EMPTY = (NONE, Node(LIST, ()), Node(DICT, ()))


def outline(value: Any, around: tuple[int, ...] = ()) -> Outline:
    """That of a live value. `around` has the ids of the objects that hold it."""
    if isinstance(value, enum.Enum):
        return outline(value.value, around)
    if isinstance(value, str):
        text = str.__str__(value)
        return _ID_IN_A_REPR.sub("id=…", text) if "additional_kwargs" in text else text
    if isinstance(value, _BUILT_IN_LITERALS + _LITERALS):
        return Node(LITERAL, (_literal(value),))
    if id(value) in around:
        return unknown("cycle")

    def inner(part: object) -> Outline:
        return outline(part, (*around, id(value)))

    if isinstance(value, BaseMessage):
        return message(vars(value), inner)
    if isinstance(value, dict):
        return entries(DICT, ((inner(key), inner(item)) for key, item in value.items()))
    if isinstance(value, list | tuple | deque):
        return Node(LIST, tuple(map(inner, value)))
    if isinstance(value, set | frozenset):
        return unordered(map(inner, value))
    if isinstance(value, type):
        return unknown(value.__name__)
    if (attributes := _data_of(value)) is not None:
        return entries(type(value).__name__, ((name, inner(item)) for name, item in attributes.items()))
    return unknown("function" if hasattr(value, "__code__") else type(value).__name__)


def _literal(value: object) -> str:
    """A subclass of a number or of bytes counts as its base."""
    if isinstance(value, int) and value.bit_length() > 4096:
        return hex(value)
    return next((base.__repr__(value) for base in _BUILT_IN_LITERALS if isinstance(value, base)), None) or repr(value)


def _data_of(value: Any) -> dict[str, object] | None:
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {name: getattr(value, name) for name in names if hasattr(value, name)} | getattr(value, "__dict__", {})
    if hasattr(type(value), "__pydantic_fields__") and not isinstance(value, Runnable):
        return {**vars(value), **(value.__pydantic_extra__ or {})}
    return None


def unknown(name: str) -> Node:
    return Node(UNKNOWN, (name,))


def entries(tag: str, pairs: Iterable[tuple[Outline, Outline]]) -> Node:
    return Node(tag, tuple(Node(ENTRY, pair) for pair in sorted(pairs, key=lambda pair: str(pair[0]))))


def unordered(items: Iterable[Outline]) -> Node:
    return Node(LIST, tuple(sorted(items, key=str)))


def message(attributes: Mapping[str, Any], convert: Callable[[Any], Outline]) -> Node:
    """What a provider is sent of a message. A chunk counts as a message of its role."""
    role = str(convert(attributes.get("type"))).removesuffix("MessageChunk").lower()
    parts, ids = [], [convert(attributes["tool_call_id"])] if "tool_call_id" in attributes else []
    for name in _MESSAGE_PARTS:
        if (value := attributes.get(name)) is None or (isinstance(part := convert(value), Node) and not part.parts):
            continue
        if name == "additional_kwargs":
            part = _keeping(part, lambda key, _: key in _SENT_EXTRAS)
        elif isinstance(part, Node) and part.tag == LIST:
            ids += (_entry(call, "id") for call in part.parts if name.endswith("tool_calls"))
            part = Node(LIST, tuple(map(_without_ids, part.parts)))
        if part not in _EMPTY:
            parts.append(Node(ENTRY, (name, part)))
    if ids:
        parts.append(Node(ENTRY, (_CALLS, Node(LIST, tuple(ids)))))
    return Node(role, tuple(parts))


def _without_ids(block: Outline) -> Outline:
    """But the id of an uploaded file says which file is meant."""
    is_upload = _entry(block, "type") in _MEDIA and not str(_entry(block, "id")).startswith("lc_")
    return _keeping(block, lambda key, _: key not in _NOT_OF_A_BLOCK or (is_upload and key == "id"))


def _entry(mapping: Outline, key: str) -> Outline:
    entries = () if isinstance(mapping, str) else mapping.parts
    return next(
        (it.parts[1] for it in entries if isinstance(it, Node) and it.tag == ENTRY and it.parts[0] == key), NONE
    )


def _with_calls_numbered(prompt: Node) -> Node:
    """A tool call's id is random, but it matters which call a result answers."""
    numbers: dict[Outline, int] = {}

    def numbered(message: Outline) -> Outline:
        if isinstance(message, str) or (ids := _entry(message, _CALLS)) is NONE or isinstance(ids, str):
            return message
        shown = ", ".join(str(numbers.setdefault(it, len(numbers) + 1)) for it in ids.parts)
        return Node(message.tag, (*message.parts[:-1], Node(ENTRY, (_CALLS, Node(LITERAL, (shown,))))))

    return Node(prompt.tag, tuple(map(numbered, prompt.parts)))


def request(name: str, kind: str, fields: Mapping[str, Any], convert: Callable[[Any], Outline]) -> Node:
    """What decides a call's answer, from the fields of its first event."""
    asked = {field: convert(fields[field]) for field in _ASKED if field in fields}
    if isinstance(prompt := asked.get("messages"), Node):
        asked["messages"] = _with_calls_numbered(prompt)
    if "parameters" in asked:
        asked["parameters"] = _keeping(asked["parameters"], _is_a_setting)
    if kind == "tool":
        # With an id the result is wrapped in a message.
        asked["called by"] = "a model" if "tool_call_id" in fields else "code"
    # A model is known by its class, wherever that is and whatever its run is named. A tool is known by its name.
    if isinstance(path := asked.pop("class", None), str) and kind == "model":
        name = path.rpartition(".")[2]
    parts = (Node(ENTRY, pair) for pair in asked.items() if pair[1] not in _EMPTY)
    return Node(f"{kind} {name}", tuple(parts))


def _is_a_setting(key: Outline, value: Outline) -> bool:
    return value not in _EMPTY and not (isinstance(key, str) and _TRANSPORT.fullmatch(key))


def _keeping(mapping: Outline, is_kept: Callable[..., bool]) -> Outline:
    if isinstance(mapping, str) or mapping.tag != DICT:
        return mapping
    return Node(DICT, tuple(entry for entry in mapping.parts if isinstance(entry, Node) and is_kept(*entry.parts)))
