"""What is written to stdout and stderr."""

import _io
import sys

from adb import _native
from adb._taps import quiet
from adb._taps.patches import Patches


def tap(patches: Patches) -> None:
    """Shadows methods on the streams themselves, which keep their identity and their type."""
    streams = {"stdout": sys.stdout} if sys.stderr is sys.stdout else {"stdout": sys.stdout, "stderr": sys.stderr}
    for name, stream in streams.items():
        if stream is None:
            continue
        try:
            _tap_stream(patches, name, stream)
        except Exception:
            kind = quiet.name_of(type(stream))
            _native.gap(f"cannot record {name}: sys.{name} is a {kind}, which takes no attributes")


def _tap_stream(patches: Patches, name: str, stream: object) -> None:
    write = object.__getattribute__(stream, "write")
    patches.replace(stream, "write", _native.Tee(name, _native.TextMethod(write)))
    buffer = _buffer_of(stream)
    if quiet.is_exactly(buffer, _io.BufferedWriter, _io.BufferedRandom, _io.FileIO):
        # Every other method of a text stream that has bytes to pass on calls one of these two.
        patches.replace(stream, "flush", _native.TextMethod(object.__getattribute__(stream, "flush")))
        if quiet.attribute(buffer, "write") is None:
            patches.replace(buffer, "write", _native.BufferTee(name, buffer.write))  # type: ignore[attr-defined]


def _buffer_of(stream: object) -> object:
    """Past any attribute of a subclass's. From Python 3.15 it is no plain field, and a detached stream refuses it."""
    try:
        return vars(_io.TextIOWrapper)["buffer"].__get__(stream)
    except (TypeError, ValueError, AttributeError):
        return None
