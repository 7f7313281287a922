"""Rebuilding pydantic's `ValidationError` with the same text, since agents feed that back to their model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import PydanticCustomError
from pydantic_core._pydantic_core import list_all_errors

from adb._rerun.shelf import Unservable


def rebuild(kind: Any, title: str, details: Any) -> BaseException:
    if not details:
        raise Unservable("raised a ValidationError whose details the trace lacks")
    error: BaseException = kind.from_exception_data(title, [_line_error(kind, it) for it in details])
    return error


def _line_error(kind: Any, recorded: dict[str, Any]) -> dict[str, Any]:
    """One of pydantic's own types if that gives the recorded message, since only their text has a link."""
    with suppress(TypeError, KeyError, ValueError):
        for context in _contexts(recorded["type"], recorded["msg"]):
            line = recorded | {"ctx": context} if context else recorded
            if kind.from_exception_data("", [line]).errors()[0]["msg"] == recorded["msg"]:
                return line
    return recorded | {"type": PydanticCustomError(recorded["type"], recorded["msg"])}


def _contexts(error_type: str, message: str) -> Iterator[dict[str, object]]:
    """A trace lacks the values that went into a message, so they are read back out of it."""
    for known in list_all_errors():
        if known["type"] == error_type:
            pieces = re.split(r"\{(\w+)\}", known["message_template_python"])
            if found := re.fullmatch("(.*?)".join(map(re.escape, pieces[::2])), message[:1000], re.DOTALL):
                values, example = dict(zip(pieces[1::2], found.groups(), strict=True)), known["example_context"] or {}
                yield {name: _like(sample, values[name]) for name, sample in example.items()}


def _like(sample: object, text: str) -> object:
    if isinstance(sample, int | float):
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    return text
