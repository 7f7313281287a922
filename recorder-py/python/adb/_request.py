"""The arguments of `adb.record` and `adb.start`, checked."""

from __future__ import annotations

import os
from _collections_abc import Iterable

from adb import _native
from adb._recording import Options

StrPath = str | os.PathLike[str]
Patterns = StrPath | Iterable[StrPath]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Keep = Literal["always", "on-failure"]
else:
    Keep = str  # For `typing.get_type_hints`.


class Request:
    """Where to record, how, and when to keep the file."""

    def __init__(
        self,
        path: object,
        keep: object,
        exact: object,
        lines: object,
        include: object,
        exclude: object,
        redact: object,
        max_size: object,
        keep_files: object,
    ) -> None:
        self.path = checked_path("path", path)
        if not os.path.basename(self.path):
            raise ValueError(f"path must name a file, such as 'run.adb', not {self.path!r}")
        self.keeps_always = _keeps_always(keep)
        self.options = Options(
            exact=checked_flag("exact", exact),
            lines=checked_flag("lines", lines),
            include=_patterns("include", include),
            exclude=_patterns("exclude", exclude),
            redact=checked_flag("redact", redact),
            max_size=_size(max_size),
            keep_files=_count("keep_files", keep_files, "a number of files"),
            # A child may outlive the block, and then its file could be neither removed nor renamed.
            children=self.keeps_always,
        )


def _wrong_type(name: str, wanted: str, given: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(given).__name__}")


def checked_path(name: str, given: object) -> str:
    if not isinstance(given, str | bytes | os.PathLike):
        raise _wrong_type(name, "a str or an os.PathLike", given)
    if "\0" in (path := os.fsdecode(given)):
        raise ValueError(f"{name} must hold no null character")
    return path


def _patterns(name: str, given: object) -> list[str]:
    patterns = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    return [checked_path(f"a pattern of {name}", pattern) for pattern in patterns]


def _keeps_always(given: object) -> bool:
    if not isinstance(given, str):
        raise TypeError(f"keep must be 'always' or 'on-failure', not {given!r}; a number of files is keep_files")
    if given not in ("always", "on-failure"):
        raise ValueError(f"keep must be 'always' or 'on-failure', not {given!r}")
    return given == "always"


def checked_flag(name: str, given: object) -> bool:
    if not isinstance(given, bool):
        raise _wrong_type(name, "True or False", given)
    return given


def _size(given: object) -> int | None:
    if isinstance(given, str):
        try:
            given = _native.parse_size(given)
        except ValueError as error:
            raise ValueError(f"max_size: {error}") from None
    return _count("max_size", given, "a number of bytes or a text such as '200MB'")


def _count(name: str, given: object, wanted: str) -> int | None:
    if given is None:
        return None
    if isinstance(given, bool) or not isinstance(given, int):
        raise _wrong_type(name, wanted, given)
    if not 0 < given < 2**63:
        raise ValueError(f"{name} must be at least 1 and below 2**63, not {given}")
    return given
