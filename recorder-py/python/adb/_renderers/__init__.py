"""Custom views: the user's own classes, which turn copies of the state and of a store into text for the trace."""

from __future__ import annotations

from adb import _native
from adb._taps import listeners

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install(*, state: str | None, memory: str | None, folder: str) -> None:
    """Each is `module:Class`. Nothing is imported until there is something to render."""

    def first_event(kind: str, fields: dict[str, Any]) -> dict[str, object]:
        from adb._renderers.views import Views

        listeners.on_event = on_event = Views(state, memory, folder).on_event
        return on_event(kind, fields)

    listeners.on_event = lambda kind, fields: _native.untraced(first_event, kind, fields)
