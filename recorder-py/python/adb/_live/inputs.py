"""From what the user has typed to a graph's input."""

from __future__ import annotations

import json
from typing import Any


class InputError(Exception):
    """The text is no input for this graph."""


def advice(graph: Any) -> str:
    key = _key_for_text(graph)
    if key is None:
        return f"Give its input as JSON, with the keys {', '.join(_input_channels(graph))}."
    return "Type a message, or its input as JSON." if key in ("messages", "") else f"A message goes to `{key}`."


def understand(text: str, graph: Any, snapshot: Any, *, has_failed: bool) -> object:
    """`snapshot` is the thread's state, after a turn that may have failed."""
    from langgraph.types import Command

    if snapshot.interrupts and not has_failed:
        # By its id, since several may wait, and since LangGraph takes a bare `None` for no answer.
        return Command(resume={snapshot.interrupts[0].id: _json_or_text(text)})
    if not text:
        if not (snapshot.next or has_failed):
            raise InputError("There is nothing to go on with. Type a message.")
        return None
    if text.startswith("{"):
        try:
            return json.loads(text)
        except ValueError as error:
            raise InputError(f"That is not JSON: {error}. Only JSON may begin with a brace.") from None
    return _as_input(text, graph, snapshot)


def _as_input(text: str, graph: Any, snapshot: Any) -> object:
    from langchain_core.messages import HumanMessage
    from langgraph.channels import LastValue

    match _key_for_text(graph):
        case None:
            raise InputError(f"This graph takes no text. {advice(graph)}")
        case "":
            return _json_or_text(text)
        case "__root__":
            return [HumanMessage(text)]
        case "messages":
            # Without a reducer, a write replaces the history.
            is_replaced = isinstance(graph.channels["messages"], LastValue)
            return {"messages": [*(snapshot.values.get("messages", []) if is_replaced else []), HumanMessage(text)]}
        case key:
            return {key: text}


def _input_channels(graph: Any) -> dict[str, Any]:
    channels: dict[str, Any] = graph.builder.schemas[graph.builder.input_schema]
    return channels


def _key_for_text(graph: Any) -> str | None:
    """Empty for a graph that has no state, such as an `@entrypoint`."""
    if not hasattr(graph, "builder"):
        return ""
    channels = _input_channels(graph)
    texts = [key for key, channel in channels.items() if _takes_text(getattr(channel, "typ", None))]
    return next((key for key in ("messages", "__root__", *texts) if key in channels), None)


def _takes_text(kind: object) -> bool:
    return kind is str or kind == str | None


def _json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
