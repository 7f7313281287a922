"""`adb.record`, `adb.start` and `adb.stop`: recording a part of a program."""

from __future__ import annotations

import os
import sys
from _collections_abc import Callable

from adb import _decorator, _sharing
from adb._request import Keep, Patterns, Request, StrPath
from adb._sharing import Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import ParamSpec, TypeVar, overload

    P = ParamSpec("P")
    R = TypeVar("R")

# mypy joins overloads to their function only from a block that holds nothing else.
if TYPE_CHECKING:

    @overload
    def record(
        path: StrPath = ...,
        *,
        keep: Keep = ...,
        exact: bool = ...,
        lines: bool = ...,
        include: Patterns = ...,
        exclude: Patterns = ...,
        redact: bool = ...,
        max_size: int | str | None = ...,
        keep_files: int | None = ...,
    ) -> Block: ...
    @overload
    def record(path: Callable[P, R], /) -> Callable[P, R]: ...


def record(
    path: StrPath | Callable[..., object] = "trace.adb",
    *,
    keep: Keep = "always",
    exact: bool = False,
    lines: bool = True,
    include: Patterns = (),
    exclude: Patterns = (),
    redact: bool = True,
    max_size: int | str | None = None,
    keep_files: int | None = None,
) -> Block | Callable[..., object]:
    """Records every thread for the length of a `with` or `async with` block, or of each call of a function.

        with adb.record("run.adb") as trace:
            graph.invoke(question)
        print(trace.path)

        @adb.record("crash.adb", keep="on-failure")
        async def answer(question): ...

    A process has one recording at a time. Blocks and calls that overlap share the first one's, whose file is
    complete when the last of them ends.

    Args:
        path: The trace to write. A trace that is already there is renamed, never overwritten.
        keep: "always", or "on-failure" to leave a file only if the block raises.
        exact: Check every value on every line, which is slower and leaves no uncertain intervals.
        lines: Record the lines of user code. Without them the trace holds events alone.
        include: Code to record although it is installed, as for `adb record --include`.
        exclude: User code to leave out, as for `adb record --exclude`.
        redact: Replace secrets with placeholders.
        max_size: The size at which the recording goes on in a new file: bytes, or a text such as "200MB".
        keep_files: How many of those files to keep, counting the newest.

    Raises:
        RecordError: On entering the block, if the file cannot be written.
    """
    options = keep, exact, lines, include, exclude, redact, max_size, keep_files
    if isinstance(path, str | bytes | os.PathLike) or not _decorator.is_function(path):
        return Block(Request(path, *options))
    return _decorator.decorate(path, Block(Request("trace.adb", *options)))


def start(
    path: StrPath = "trace.adb",
    *,
    keep: Keep = "always",
    exact: bool = False,
    lines: bool = True,
    include: Patterns = (),
    exclude: Patterns = (),
    redact: bool = True,
    max_size: int | str | None = None,
    keep_files: int | None = None,
) -> Trace:
    """Records every thread until `stop`, or until the interpreter exits. The arguments are those of `record`.

    A second call before `stop` changes nothing.

    Raises:
        RecordError: If the file cannot be written.
    """
    return _sharing.start(Request(path, keep, exact, lines, include, exclude, redact, max_size, keep_files))


def stop(*, failed: bool | None = None) -> str | None:
    """Ends what `start` began, from any thread. Returns the trace's path, or None if no file was kept.

    Args:
        failed: Whether the program failed, which `keep="on-failure"` goes by. By default it did if an exception
            is being handled, as in `except` or `finally`, or if one has ended a notebook's cell since `start`.
    """
    if not isinstance(failed, bool | None):
        raise TypeError(f"failed must be True, False or None, not {type(failed).__name__}")
    return _sharing.stop(failed, sys.exception())


class Block(_decorator.AnyBlock):
    """What `record` returns: a context manager and a decorator, which can be used any number of times."""

    def __init__(self, request: Request) -> None:
        self._request = request
        # Entries that overlap are shares of one recording, so it does not matter which of them an exit takes.
        self._shares: list[_sharing.Share] = []

    def __enter__(self) -> Trace:
        share = _sharing.Share(self._request)
        self._shares.append(share)
        return share.trace

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._shares.pop().release(failed=_sharing.is_failure(error))
