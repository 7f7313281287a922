"""The folder of traces, and the names in it."""

import contextlib
import hashlib
import re
from collections import defaultdict
from pathlib import Path

from adb import _files

_READABLE_BYTES = 100

# A parameter may be a key, and a file's name is not redacted.
_PLAIN_PARAMETERS = re.compile(r"[\w-]{1,12}\]")


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._existed = False
        # Listed once, since a listing for each test would cost the square of their number.
        self._earlier: defaultdict[str, list[str]] = defaultdict(list)
        with contextlib.suppress(OSError):
            for file in path.iterdir():
                self._earlier[file.name.partition(".")[0]].append(str(file))
            self._existed = True

    def trace_of(self, node_id: str) -> Path:
        """A name that is the same on every run. The hash tells apart the ids that look alike once made safe."""
        file, _, test = node_id.partition("::")
        name, _, parameters = test.partition("[")
        words = re.findall(r"\w+", f"{Path(file).stem} {test if _PLAIN_PARAMETERS.fullmatch(parameters) else name}")
        readable = "-".join(words).encode()[:_READABLE_BYTES].decode(errors="ignore")
        digest = hashlib.sha256(node_id.encode(errors="surrogatepass")).hexdigest()
        return self._path / f"{readable}-{digest[:12]}.adb"

    def clear_for(self, node_id: str) -> str:
        """Deletes what earlier runs of the suite left of a test, and returns the path for its trace."""
        trace = self.trace_of(node_id)
        self._path.mkdir(parents=True, exist_ok=True)
        _files.discard(self._earlier.pop(trace.stem, []))
        return str(trace)

    def remove_if_unused(self) -> None:
        if not self._existed:
            with contextlib.suppress(OSError):
                self._path.rmdir()

    def __str__(self) -> str:
        return _files.shown(str(self._path))
