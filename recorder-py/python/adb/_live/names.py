"""The names that an `eval` sees: its frame's, as they are at each moment."""

from __future__ import annotations

import sys

from adb import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, ModuleType
    from typing import Any

_CO_OPTIMIZED = 0x01

home: ModuleType | None = None
"""The module of the graph in a chat, which stands in where no frame of the user's is on the stack."""

_scratch: dict[str, object] = {}
"""The names that evaluations have made, and the program does not have."""


class Names(dict[str, object]):
    """Globals and locals in one, or a comprehension or a lambda would not see the frame's own.

    The dict itself has only what Python stores past these methods, as for `global`, until `settle`.
    """

    def __init__(self, frame: FrameType | None, module: dict[str, Any] | None, *, has_ended: bool = False) -> None:
        self._has_ended = has_ended
        self._frame = frame
        self.kept: str | None = None
        """A variable of the frame that `del` was tried on."""
        if frame is None and home is not None:
            module = vars(home)
        self._module = vars(sys.modules["__main__"]) if module is None else module
        self._fixed = {name: self._module.get(name) for name in ("__name__", "__package__", "__spec__")}
        super().__init__(self._fixed)
        self._handler_names: set[str] = set()
        self._caught: dict[str, object] = {}
        self._declared_global: set[str] = set()
        self._lent: set[str] = set()

    def expect(self, source: str) -> None:
        """Readies it for `except ... as` and `global`, which bind and delete names in ways of their own."""
        if "except" not in source and "global" not in source:
            return
        import ast

        nodes = [*ast.walk(ast.parse(source))]
        self._handler_names = {node.name for node in nodes if isinstance(node, ast.ExceptHandler) and node.name}
        self._declared_global = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        deleted = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)}
        self._lent = deleted & self._declared_global & self._module.keys()
        self.update({name: self._module[name] for name in self._lent})

    def _own(self) -> Any:
        return self._module if self._frame is None else self._frame.f_locals

    def __missing__(self, name: str) -> object:
        views: dict[str, object] = {
            "locals": lambda: dict(self._own()),
            "globals": lambda: self._module,
            "vars": lambda *of: vars(*of) if of else dict(self._own()),
        }
        for holder in (self._caught, self._own(), self._module, _scratch, views):
            if name in holder:
                return holder[name]
        raise KeyError(name)

    def __setitem__(self, name: str, value: object) -> None:
        if name in self._handler_names:
            self._caught[name] = value
            return
        own, code = self._own(), None if self._frame is None else self._frame.f_code
        is_function = code is not None and code.co_flags & _CO_OPTIMIZED
        declared = code.co_varnames + code.co_cellvars + code.co_freevars if code and is_function else ()
        if self._has_ended and name in declared:
            raise RuntimeError(f"`{name}` belongs to a call that has ended, and cannot be bound anew; use another name")
        is_own = name in own or name in declared or own is self._module
        (own if is_own else self._module if name in self._module else _scratch)[name] = value
        if self._frame is not None and name in declared:
            _native.store_variable(self._frame, name)

    def __delitem__(self, name: str) -> None:
        """Python reports any failure here as a name that is not defined, so a refusal is left in `kept`."""
        own = self._own()
        if name in self._caught:
            del self._caught[name]
        elif name in own and own is not self._module:
            self.kept = name
            raise KeyError(name)
        else:
            del (self._module if name in self._module else _scratch)[name]

    def keys(self) -> Any:
        return self._own().keys()

    def settle(self) -> None:
        for name in self._lent - dict.keys(self):
            self._module.pop(name, None)
        for name in [name for name in dict.keys(self) if name not in self._fixed and name != "__builtins__"]:
            (self._module if name in self._declared_global else self)[name] = self.pop(name)
