"""Learning that the program has imported a module, without importing it."""

from __future__ import annotations

import _thread
import sys

from adb._taps.like_importlib_bootstrap import Watch
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    from adb._taps.like_importlib_bootstrap import Visit


class ImportWatcher:
    """A finder that finds nothing itself, and reports each of some modules once, when its body has run."""

    def __init__(self, names: set[str], report: Callable[[str, ModuleType], None]) -> None:
        self._awaited = names
        self._report = report
        self._searches: set[tuple[int, str]] = set()

    def watch(self, patches: Patches) -> None:
        sys.meta_path.insert(0, self)
        patches.on_undo(self._leave)
        for name in sorted(self._awaited):
            if (module := sys.modules.get(name)) is not None:
                self.imported(name, module)

    def _leave(self) -> None:
        # A new list, because another thread may be going through the old one and would skip a finder.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]

    def imported(self, name: str, module: ModuleType) -> None:
        if name in self._awaited:
            self._awaited.discard(name)
            self._report(name, module)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._awaited:
            return None
        # Other tools' hooks also ask every finder, this one included.
        search = (_thread.get_ident(), name)
        if search in self._searches:
            return None
        self._searches.add(search)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next((spec for spec in specs if spec is not None), None)
        finally:
            self._searches.discard(search)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _ReportingLoader(self, spec)  # type: ignore[assignment]
        return spec


class _ReportingLoader:
    """Stands in for a module's loader until the module's body is about to run."""

    def __init__(self, watcher: ImportWatcher, spec: ModuleSpec) -> None:
        self._watcher = watcher
        self._spec = spec
        loader: Any = spec.loader
        self._loader = loader
        self.exec_module = Watch(f"what {spec.name} does", self._execute).around(loader.exec_module)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def _execute(self, module: ModuleType) -> Visit:
        self._spec.loader = module.__loader__ = self._loader
        return None, lambda _result, error: self._watcher.imported(self._spec.name, module) if error is None else None


def deferred(module: str, function: str) -> Callable[..., Any]:
    """A function of adb's that is loaded at its first call, and so may import whatever its subject has."""
    return lambda *args: getattr(__import__(module, fromlist=[function]), function)(*args)
