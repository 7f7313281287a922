"""Where reruns, renderers and the chat hear from the taps. This outlasts any one recording."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextvars import ContextVar
    from typing import Any
    from uuid import UUID

on_task: Callable[[Any, Any, str, object], dict[ContextVar[Any], Any]] | None = None
"""Given a task, its loop, its path and its first writer. Returns the variables to set for the task's length."""

on_call: Callable[[str, str, dict[str, Any], UUID], None] | None = None
"""Given the kind, the name, the fields and the id of a call of a model, a tool or a retriever."""

on_event: Callable[[str, dict[str, Any]], dict[str, object]] | None = None
"""Given the kind and the fields of an outermost checkpoint, or a store's snapshot or write. Returns more fields."""

has_seen_a_run = False
