"""`with adb.record(...)`: recording one block of a program."""

from __future__ import annotations

import os

from adb import _recording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import TracebackType

    StrPath = str | os.PathLike[str]


def record(
    path: StrPath = "trace.adb",
    *,
    exact: bool = False,
    lines: bool = True,
    include: StrPath | Iterable[StrPath] = (),
    exclude: StrPath | Iterable[StrPath] = (),
) -> Block:
    """Records every thread for the length of a `with` block. The file is complete when the block ends.

        with adb.record("run.adb"):
            graph.invoke(question)

    If the process is already being recorded, the block runs as part of that recording and `path` is not written.

    Args:
        path: The trace to write. A trace that is already there is renamed, never overwritten.
        exact: Check every value on every line, which is slower and leaves no uncertain intervals.
        lines: Record the lines of user code. Without them the trace holds events alone.
        include: Code to record although it is installed, as for `adb record --include`.
        exclude: User code to leave out, as for `adb record --exclude`.

    Raises:
        RecordError: On entering the block, if the file cannot be written.
    """
    return Block(os.fsdecode(path), exact, lines, _patterns(include), _patterns(exclude))


class Block:
    """A context manager that makes a new recording each time that it is entered."""

    def __init__(self, path: str, exact: bool, lines: bool, include: list[str], exclude: list[str]) -> None:
        self._path = path
        self._exact = exact
        self._lines = lines
        self._include = include
        self._exclude = exclude
        self._entered: list[_recording.Recording | None] = []

    def __enter__(self) -> None:
        recording = _recording.start(
            self._path,
            _recording.Options(exact=self._exact, lines=self._lines, include=self._include, exclude=self._exclude),
        )
        self._entered.append(recording)
        if recording is None:
            _recording.say(f"adb: a recording is already going on; this block goes into it, not into {self._path}")

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        recording = self._entered.pop()
        if recording is not None and (summary := recording.stop(failed=_is_failure(error))):
            _recording.say(summary)


def _is_failure(error: BaseException | None) -> bool:
    if type(error) is SystemExit:
        return not (error.code is None or (type(error.code) is int and error.code == 0))
    return error is not None


def _patterns(given: StrPath | Iterable[StrPath]) -> list[str]:
    if isinstance(given, str | os.PathLike):
        return [os.fsdecode(given)]
    return [os.fsdecode(pattern) for pattern in given]
