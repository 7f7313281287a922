"""Making a retriever's call the span of what it does. Unlike a tool, it sets no config that would tell."""

from __future__ import annotations

from types import FunctionType, ModuleType
from typing import TYPE_CHECKING

from adb import _native
from adb._taps import outcomes, quiet, subclasses
from adb._taps.patches import Patches

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit

_SUBJECT = "what happens inside retrievers"

spans: dict[int, int] = {}
"""Those of the calls that are going on, by their `chain_key`."""


def tap(patches: Patches, module: ModuleType) -> None:
    def wrap(owner: type, name: str, method: FunctionType) -> object:
        return patches.wrap(owner, name, method, _SUBJECT, _enter)

    twins = {"_get_relevant_documents": "_aget_relevant_documents"}
    subclasses.wrap_methods(patches, module.BaseRetriever, twins, _SUBJECT, wrap)
    patches.on_undo(spans.clear)


def _enter(*_args: object, run_manager: object = None, **_kwargs: object) -> Visit:
    run_id = quiet.attribute(run_manager, "run_id")
    span = None if run_id is None else spans.get(outcomes.chain_key(run_id))
    return None if span is None else ({_native.SPAN: span}, None)
