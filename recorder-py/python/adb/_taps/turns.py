"""Which item of a `batch`, or which branch of a `RunnableParallel`, a thread works on. Threads start in any order."""

from __future__ import annotations

from contextvars import ContextVar
from itertools import count
from types import ModuleType
from typing import TYPE_CHECKING

from adb import _native
from adb._taps import threads
from adb._taps.patches import Patches, find

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit

_SUBJECT = "the order of a batch"

_TURN: ContextVar[tuple[int | None, int]] = ContextVar("adb_turn")
"""The span that gave the work, and how much its pool had been given before. LangChain makes a pool for each batch."""
threads.carry(_TURN)


def tap(patches: Patches, config: ModuleType) -> None:
    patches.observe(find(config, "ContextThreadPoolExecutor", _SUBJECT), "submit", _SUBJECT, _submit)


def _submit(pool: object, /, *_args: object, **_kwargs: object) -> Visit:
    return {_TURN: (_native.SPAN.get(None), next(vars(pool).setdefault("_adb_turns", count())))}, None


def current() -> int | None:
    """None if the work was a whole task, since LangGraph's pool is of the same class."""
    turn = threads.inherited(_TURN)
    return turn[1] if turn is not None and turn[0] == _native.SPAN.get(None) else None
