"""Giving the messages in a tool's answer today's ids.

LangGraph draws a new id for each message of a run's input. A tool that hands the history on, or removes a part of it,
names the recorded ones.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from langchain_core.messages import BaseMessage

from adb._rerun import outlines
from adb._rerun.answers import Answer
from adb._rerun.catalog import Catalog
from adb._rerun.objects import Rebuilder
from adb._rerun.places import LivePlace
from adb._rerun.shelf import Unservable, is_object

_DEPTH = 3
"""As in a `Send` that has a state, which has a list of messages."""


def renew(catalog: Catalog, answer: Answer, place: LivePlace) -> None:
    named = [made for made in answer.notes.instances if isinstance(made, BaseMessage) and made.id is not None]
    if not named or answer.call.task.span is None or place.run is None:
        return
    live = {message.id: message for message in _messages(_live_values(place), _DEPTH + 1)}
    recorded = {message.id: message for message in _recorded_messages(catalog, answer)}
    new: dict[outlines.Outline, deque[str | None]] = defaultdict(deque)
    for today, message in live.items():
        if today not in recorded:
            new[outlines.outline(message)].append(today)
    gone = (message for then, message in recorded.items() if then not in live)
    todays = {message.id: ids.popleft() for message in gone if (ids := new.get(outlines.outline(message)))}
    for message in named:
        message.id = todays.get(message.id, message.id)


def _live_values(place: LivePlace) -> list[object]:
    loop: Any = place.run
    return [place.input, *(channel.get() for channel in loop.channels.values() if channel.is_available())]


def _messages(value: object, depth: int) -> Iterator[BaseMessage]:
    if isinstance(value, BaseMessage):
        yield value
    elif depth and isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _messages(part, depth - 1)


def _recorded_messages(catalog: Catalog, answer: Answer) -> Iterator[BaseMessage]:
    """Those of the task's input and of its run's state. What else is there may not be fit to rebuild."""
    task = answer.call.task
    start = 0 if task.span is None else task.span["start"]
    places = [(start, "input"), *((at, "state") for at in catalog.checkpoints[task.own_run] if at < start)]
    for position, field in dict.fromkeys([places[0], places[-1]]):
        waiting, rebuilder = [(catalog.shelf.event(position)[1].get(field), _DEPTH)], Rebuilder(catalog.shelf, position)
        while waiting:
            value, depth = waiting.pop()
            if value is None or not is_object(value):
                continue
            stored = catalog.shelf.object(value[1], position)
            if "langchain_core.messages.base.BaseMessage" in stored.of["bases"]:
                with suppress(Unservable):
                    yield rebuilder.value(value)
            elif depth:
                waiting += ((item, depth - 1) for item in reversed(stored.items))
