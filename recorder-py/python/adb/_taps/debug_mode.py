"""Keeping adb's frames out of what asyncio's debug mode says of where a task was created."""

from __future__ import annotations

from adb._taps import like_importlib_bootstrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from adb._taps.like_importlib_bootstrap import Visit
    from adb._taps.patches import Patches


def tap(patches: Patches, base_events: ModuleType) -> None:
    def create_task(loop: Any, *_args: object, **_options: object) -> Visit:
        return (None, _drop_own_frames) if loop._debug else None

    patches.observe(base_events.BaseEventLoop, "create_task", "where asyncio tasks are made", create_task)


def _drop_own_frames(task: object, _error: BaseException | None) -> None:
    if stack := getattr(task, "_source_traceback", None):
        stack[:] = [frame for frame in stack if frame.filename != like_importlib_bootstrap.__file__]
