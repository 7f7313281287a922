"""Following output from one cell of IPython or Jupyter to the next.

IPython wraps the streams' `write` for the length of most cells, and then puts back what it found. That takes out a tap
that was put in meanwhile, and brings back one that was taken out. So each cell gets a tap of its own.
"""

from __future__ import annotations

import sys

from adb._taps import output
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Cells:
    """Made just before a recording taps the streams."""

    def __init__(self) -> None:
        get_shell = getattr(sys.modules.get("IPython"), "get_ipython", None)
        self._shell: Any = get_shell and get_shell()
        self._depth = 1  # A cell can run cells.
        self._cell = Patches()
        if self._shell is not None:
            self._restore_after_cell(sys.stdout)
            self._restore_after_cell(sys.stderr)

    def follow(self, patches: Patches) -> None:
        """Taps the output of each later cell, until `patches` are undone."""
        if self._shell is not None:
            self._shell.events.register("pre_run_cell", self._before)
            self._shell.events.register("post_run_cell", self._after)
            patches.on_undo(self._leave)

    def _restore_after_cell(self, stream: Any) -> None:
        write = stream.write
        self._cell.on_undo(lambda: setattr(stream, "write", write))

    def _before(self, _info: object) -> None:
        self._depth += 1
        if self._depth == 1:
            output.tap(self._cell)

    def _after(self, _result: object) -> None:
        self._depth = max(self._depth - 1, 0)  # An empty cell reports only its end.
        if self._depth == 0:
            self._cell.undo()

    def _leave(self) -> None:
        self._cell.undo()
        self._shell.events.unregister("pre_run_cell", self._before)
        self._shell.events.unregister("post_run_cell", self._after)
