"""Which of the program's classes a trace may have instances of. Nothing is imported, and no name is evaluated."""

import dataclasses
import enum
import sys
from collections import defaultdict
from collections.abc import Callable

from adb import _native
from adb._rerun.interception import foreign_folders
from adb._taps import quiet
from adb._taps.subclasses import with_descendants

_LIBRARY_TYPES = frozenset((
    "langgraph.types.Send",
    "langgraph.store.base.Item",
    "langgraph.store.base.SearchItem",
))  # fmt: skip
"""Those that are no data classes. Messages, documents, generations and `Command` are."""

_ACTIVE_BASES = ("langchain_core.runnables.base.Runnable", "langchain_core.embeddings.embeddings.Embeddings")

_imported: dict[str, list[type]] = {}
"""Classes by their qualified names, as last counted."""


def find(of: "_native.Class", suits: Callable[[type], bool]) -> type | None:
    """The class of that name. A script's may since have become a module's, as when a test imports it."""
    for counts_again in (False, True):
        if counts_again:
            _count()
        named = [kind for kind in _imported.get(of["name"], ()) if suits(kind)]
        same = [kind for kind in named if quiet.module_of(kind) == of["module"]]
        # A function that defines a class makes a new one each time, and so does a reload.
        if same and (counts_again or _is_in_its_module(same[-1])):
            return same[-1]
    moved = [kind for kind in named if "__main__" in (of["module"], quiet.module_of(kind))]
    moved = [kind for kind in moved if _is_the_programs(kind)]
    return moved[-1] if len({quiet.module_of(kind) for kind in moved}) == 1 else None


def _count() -> None:
    global _imported
    found = defaultdict(list)
    for kind in with_descendants(object):
        found[quiet.qualified_name_of(kind)].append(kind)
    _imported = found


def _is_in_its_module(kind: type) -> bool:
    return getattr(sys.modules.get(quiet.module_of(kind)), "__dict__", {}).get(quiet.qualified_name_of(kind)) is kind


def _is_the_programs(kind: type) -> bool:
    file = getattr(sys.modules.get(quiet.module_of(kind)), "__file__", None)
    return file is not None and not file.startswith(foreign_folders())


def holds_data(kind: type) -> bool:
    """Whether an instance with any contents does nothing by itself."""
    names = _names_of_bases(kind)
    if _is_finalized(kind) or quiet.definer(kind, "__call__") or not names.isdisjoint(_ACTIVE_BASES):
        return False
    is_model = not names.isdisjoint(("pydantic.main.BaseModel", "pydantic.v1.main.BaseModel"))
    return is_model or dataclasses.is_dataclass(kind) or full_name(kind) in _LIBRARY_TYPES


def is_named_tuple(kind: type) -> bool:
    return quiet.extends(tuple, kind) and quiet.definer(kind, "_fields") is not None and not _is_finalized(kind)


def is_enum(kind: type) -> bool:
    return quiet.extends(enum.Enum, kind)


def is_error(kind: type) -> bool:
    return quiet.extends(Exception, kind) and not _is_finalized(kind)


def _is_finalized(kind: type) -> bool:
    return quiet.definer(kind, "__del__") is not None


def full_name(kind: type) -> str:
    return f"{quiet.module_of(kind)}.{quiet.qualified_name_of(kind)}"


def _names_of_bases(kind: type) -> set[str]:
    return set(map(full_name, quiet.lineage_of(kind)))
