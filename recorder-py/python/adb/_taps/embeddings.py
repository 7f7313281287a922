"""Calls of embedding models, which tell no callback."""

from __future__ import annotations

from contextvars import ContextVar
from functools import partial
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from adb import _native
from adb._taps import outcomes, quiet, settings, subclasses, threads
from adb._taps.credentials import without_credentials
from adb._taps.patches import Patches

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import After, Visit

_TWINS = {"embed_query": "aembed_query", "embed_documents": "aembed_documents"}
METHODS = (*_TWINS, *_TWINS.values())

_SUBJECT = "calls of embedding models"

_INSIDE: ContextVar[int] = ContextVar("adb_inside_embedding")
"""Set during a call, since the methods are built on each other, and one model may wrap another."""
threads.carry(_INSIDE)


def tap(patches: Patches, module: ModuleType) -> None:
    def wrap(owner: type, name: str, method: FunctionType) -> object:
        return patches.wrap(owner, name, method, _SUBJECT, partial(_observe, name))

    subclasses.wrap_methods(patches, module.Embeddings, _TWINS, _SUBJECT, wrap)


def _observe(method: str, model: object, /, *args: object, **kwargs: object) -> Visit:
    return None if is_inside() else begin(method, model, request(method, model, args, kwargs))


def begin(method: str, model: object, fields: dict[str, object]) -> tuple[dict[ContextVar[Any], Any], After]:
    """Begins a call's span. Returns the variables to set for its length, and what ends it."""
    span = _native.begin("embedding", quiet.name_of(type(model)), fields)
    return {_INSIDE: span, _native.SPAN: span}, partial(_end, method, span)


def request(method: str, model: object, args: tuple[object, ...], kwargs: dict[str, object]) -> dict[str, object]:
    """The fields of a call's first event."""
    options = dict(kwargs)
    given = args[0] if args else options.pop(next(iter(options), ""), None)
    purpose = {"for": "query" if is_query(method) else "documents"}
    parameters = without_credentials(purpose | settings.of_embedding(model) | options)
    return {"texts": [given] if is_query(method) else given, "parameters": parameters}


def _end(method: str, span: int, result: object, error: BaseException | None) -> None:
    if error is not None:
        _native.end(span, outcomes.outcome_of(error), {"error": error})
        return
    # As objects, floats would take several times the room.
    vectors = [result] if is_query(method) else result
    packed = [_native.pack_floats(vector) for vector in quiet.items(vectors)]
    _native.end(span, "done", {"vectors": packed} if type(vectors) is list and all(packed) else {"output": result})


def is_query(method: str) -> bool:
    return method.endswith("query")


def is_inside() -> bool:
    return threads.look_up(_INSIDE) is not None
