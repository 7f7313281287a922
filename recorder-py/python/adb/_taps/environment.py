"""Environment variables that are set after the recording began, as by a `.env` file."""

import os

from adb import _native
from adb._taps.patches import Patches


def tap(patches: Patches) -> None:
    """`os.environ` passes every change to `os.putenv`, already encoded."""
    patches.observe(os, "putenv", "secrets that are put in the environment", _native.note_variable)
