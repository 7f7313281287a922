"""Text written to stdout and stderr."""

import sys

from adb import _native
from adb._taps.patches import Patches


def tap(patches: Patches) -> None:
    """Shadows `write` on the streams themselves, which keep their identity and their type."""
    streams = {"stdout": sys.stdout} if sys.stderr is sys.stdout else {"stdout": sys.stdout, "stderr": sys.stderr}
    for name, stream in streams.items():
        if stream is None:
            continue
        try:
            patches.replace(stream, "write", _native.Tee(name, stream.write))
        except Exception:
            _native.gap(f"cannot record {name}: sys.{name} is a {type(stream).__name__}, which takes no attributes")
