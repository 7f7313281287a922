"""Following output from one cell of IPython or Jupyter to the next.

IPython wraps the streams' `write` for the length of a cell and then puts back what it found, which takes out the tap
of a recording that began in that cell.
"""

from __future__ import annotations

import sys

from adb._taps import output
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def wrapping_shell() -> Any:
    """The shell whose cell has wrapped stdout, if any has."""
    shells = sys.modules.get("IPython.core.interactiveshell")
    if shells is not None and getattr(getattr(sys.stdout, "write", None), "__globals__", None) is vars(shells):
        return shells.InteractiveShell.instance()
    return None


def follow(shell: Any, patches: Patches) -> None:
    """Taps the output of each later cell, until `patches` are undone."""
    cell = Patches()
    depth = 1  # A cell can run cells.

    def before(_info: object) -> None:
        nonlocal depth
        depth += 1
        if depth == 1:
            output.tap(cell)

    def after(_result: object) -> None:
        nonlocal depth
        depth = max(depth - 1, 0)  # An empty cell reports only its end.
        if depth == 0:
            cell.undo()

    def leave() -> None:
        cell.undo()
        shell.events.unregister("pre_run_cell", before)
        shell.events.unregister("post_run_cell", after)

    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", after)
    patches.on_undo(leave)
