"""Rebuilding the standard library's plain values, such as dates and paths, from their recorded fields."""

import array
import datetime
import decimal
import pathlib
import re
import sys
import uuid
import zoneinfo
from collections.abc import Callable
from typing import Any

_FIXED_ZONE = re.compile(
    r"datetime\.timezone\(datetime\.timedelta\((?:0|(?:days=(-?\d+))?(?:, )?(?:seconds=(\d+))?)\)(?:, '(.*)')?\)"
)
_NAMED_ZONE = re.compile(r"zoneinfo\.ZoneInfo\(key='(.*)'\)")


def _zone(shown: str) -> datetime.tzinfo:
    if shown == "datetime.timezone.utc":
        return datetime.UTC
    if named := _NAMED_ZONE.fullmatch(shown):
        return zoneinfo.ZoneInfo(named[1])
    if fixed := _FIXED_ZONE.fullmatch(shown):
        offset = datetime.timedelta(days=int(fixed[1] or 0), seconds=int(fixed[2] or 0))
        return datetime.timezone(offset) if fixed[3] is None else datetime.timezone(offset, fixed[3])
    raise ValueError(shown)


def _numpy(name: str, fields: dict[str, Any], shape: list[int]) -> object:
    numpy = sys.modules["numpy"]
    values = numpy.frombuffer(fields["__value__"], fields["dtype"]).reshape(shape).copy()
    return values if name == "ndarray" else values[()]


def _path(name: str, fields: dict[str, Any], _items: object) -> object:
    return (pathlib.PurePath if name.startswith("Pure") else pathlib.Path)(fields["__value__"])


def _by_keywords(kind: Callable[..., object], *names: str) -> Callable[..., object]:
    return lambda _name, fields, _items: kind(**{name: fields[name] for name in names})


def _by_position(kind: Callable[..., object], *names: str) -> Callable[..., object]:
    return lambda _name, fields, _items: kind(*(fields[name] for name in names))


_DATE = ("year", "month", "day")
_TIME = ("hour", "minute", "second", "microsecond", "tzinfo", "fold")

KINDS: dict[str, Callable[[str, Any, Any], object]] = {
    "Complex": _by_position(complex, "real", "imag"),
    "Range": _by_position(range, "start", "stop", "step"),
    "Date": _by_keywords(datetime.date, *_DATE),
    "Time": _by_keywords(datetime.time, *_TIME),
    "DateTime": _by_keywords(datetime.datetime, *_DATE, *_TIME),
    "TimeDelta": _by_keywords(datetime.timedelta, "days", "seconds", "microseconds"),
    "TimeZone": _by_position(_zone, "__value__"),
    "Decimal": _by_position(decimal.Decimal, "__value__"),
    "Uuid": _by_keywords(uuid.UUID, "int"),
    "Path": _path,
    "ByteArray": _by_position(lambda contents: bytearray(b"" + contents), "__value__"),
    "Array": _by_position(array.array, "typecode", "__value__"),
    "NdArray": _numpy,
}
"""For each kind, what makes a value of its class's name, its fields and its items."""

MODULES = ("builtins", "datetime", "zoneinfo", "decimal", "uuid", "pathlib", "array", "numpy")
"""Where these kinds' own classes are. Another library's subclass would come back as its base, so it is refused."""
