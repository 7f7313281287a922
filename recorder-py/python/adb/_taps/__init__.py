"""Taps: what turns the doings of Python, LangChain and LangGraph into events.

Each is put in place when the program imports its subject, and taken out when the recording stops.
"""

from __future__ import annotations

from adb import _native
from adb._installation import STANDARD_LIBRARY, imported_packages
from adb._taps import exits, logs, marks, output, secrets, threads
from adb._taps.faults import report
from adb._taps.imports import ImportWatcher, deferred
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

    Tap = Callable[[Patches, ModuleType], None]

# A program that is killed never closes its trace, so the versions are noted as soon as they are of interest.
_VERSIONS_NOTED_AT = ("langchain_core.language_models.chat_models", "langgraph.pregel")


def install() -> Patches:
    """Taps what is imported already, and the rest as it comes."""
    patches = Patches()

    def tap(name: str, module: ModuleType) -> None:
        try:
            if patches.active:
                _TAPS[name](patches, module)
                if name in _VERSIONS_NOTED_AT:
                    _native.note_packages(imported_packages())
        except Exception as error:
            report(f"what {name} does", error)

    output.tap(patches)
    marks.tap(patches)
    secrets.tap_environment(patches)
    ImportWatcher(set(_TAPS), tap).watch(patches)
    return patches


def _standard(tap: Tap) -> Tap:
    """Passes over a file of the program's own that has the name of a standard module."""

    def tap_if_standard(patches: Patches, module: ModuleType) -> None:
        if (getattr(module, "__file__", None) or STANDARD_LIBRARY).startswith(STANDARD_LIBRARY):
            tap(patches, module)

    return tap_if_standard


def _deferred(file: str, function: str) -> Tap:
    return deferred(f"{__name__}.{file}", function)


_TAPS: dict[str, Tap] = {
    "threading": _standard(threads.tap_threads),
    "concurrent.futures.thread": _standard(threads.tap_pools),
    "asyncio.base_events": _standard(threads.tap_event_loops),
    "logging": _standard(logs.tap),
    "multiprocessing.connection": _standard(exits.tap_workers),
    "pydantic.types": secrets.tap_wrappers,
    "langchain_core.embeddings.embeddings": _deferred("embeddings", "tap"),
    "langchain_core.retrievers": _deferred("retrievers", "tap"),
    "langchain_core.runnables.config": _deferred("callbacks", "tap_config"),
    "langchain_core.tracers.context": _deferred("callbacks", "tap_managers"),
    "langchain_core.language_models.chat_models": _deferred("callbacks", "tap_prompts"),
    "langchain_core.tools.base": _deferred("callbacks", "tap_tools"),
    "langgraph.graph._branch": _deferred("routers", "tap"),
    "langgraph.pregel": _deferred("runs", "tap"),
    "langgraph.store.base": _deferred("stores", "tap"),
}
