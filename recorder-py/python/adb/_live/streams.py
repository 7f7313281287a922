"""The standard streams of a program whose terminal is the debugger's."""

from __future__ import annotations

import _io
import os
import sys

from adb import _native, _recording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Asking(_io.FileIO):
    """Tells the debugger when there is nothing to read."""

    def readinto(self, buffer: Any, /) -> int:
        _native.await_input()
        return super().readinto(buffer)

    def readall(self) -> bytes:
        buffer, whole = bytearray(1 << 16), bytearray()
        while count := self.readinto(buffer):
            whole += buffer[:count]
        return bytes(whole)


class _Unrecorded(_io.FileIO):
    """Passes on only what the trace does not get, so that the debugger can show both and nothing twice."""

    pid = os.getpid()

    def write(self, data: Any, /) -> int:
        is_recorded = os.getpid() == self.pid and _recording.current() is not None
        return memoryview(data).nbytes if is_recorded else super().write(data)


def ask_for_input() -> None:
    _replace("stdin", _io.BufferedReader(_Asking(0, closefd=False)))


def keep_recorded_output_back() -> None:
    for name, number in (("stdout", 1), ("stderr", 2)):
        _replace(name, _io.BufferedWriter(_Unrecorded(number, "w", closefd=False)))


def _replace(name: str, buffer: Any) -> None:
    old = getattr(sys, name)
    buffer.raw.name = old.name
    new = _io.TextIOWrapper(buffer, old.encoding, old.errors, newline="\n", line_buffering=True)
    new.mode = old.mode  # type: ignore[misc]
    setattr(sys, name, new)
    setattr(sys, f"__{name}__", new)
