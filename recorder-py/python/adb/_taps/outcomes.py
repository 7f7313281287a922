"""Telling failures from the exceptions that LangGraph and asyncio steer with."""

from __future__ import annotations

import sys
from typing import Any, Literal

from adb import _native
from adb._taps import quiet

Outcome = Literal["done", "failed", "interrupted", "cancelled"]

runs_awaiting_error: dict[int, int] = {}
"""Runs whose loop has stopped and whose exception is yet to be raised, by the `chain_key` of their graph's chain."""


def chain_key(run_id: object) -> int:
    """The program may have given a `UUID` of its own class."""
    key: int = quiet.attribute(run_id, "int")
    return key


def outcome_of(error: BaseException) -> Outcome:
    if _is_a(error, "langgraph.errors", "ParentCommand"):
        return "done"
    if _is_a(error, "langgraph.errors", "GraphBubbleUp"):
        return "interrupted"
    if _is_a(error, "asyncio.exceptions", "CancelledError") or _is_a(error, "builtins", "GeneratorExit"):
        return "cancelled"
    return "failed"


def interrupts_of(error: BaseException | None) -> Any:
    """What a `GraphInterrupt` asks, which is empty for a static one; nothing for other exceptions."""
    if error is None or not _is_a(error, "langgraph.errors", "GraphInterrupt"):
        return None
    return next(iter(quiet.arguments_of(error)), ())


def end_by(span: int, error: BaseException, fields: dict[str, object]) -> None:
    """Ends a run or a task that an exception has left."""
    outcome = outcome_of(error)
    if outcome == "done":
        fields.setdefault("output", quiet.arguments_of(error)[0])
    elif (interrupts := interrupts_of(error)) is not None:
        fields["interrupts"] = interrupts
    else:
        fields["error"] = error
    _native.end(span, outcome, fields)


def _is_a(error: BaseException, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and quiet.is_a(error, kind)
