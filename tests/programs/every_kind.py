"""Values of every kind, for expressions to be evaluated over."""

import array
import collections
import dataclasses
import enum
import types
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path, PurePosixPath
from uuid import UUID

import numpy as np
from langchain_core.messages import AIMessage
from pydantic import BaseModel, ConfigDict

Point = collections.namedtuple("Point", "x y")
Color = enum.Enum("Color", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")
Role = enum.StrEnum("Role", "USER TOOL")
Access = enum.Flag("Access", "READ WRITE")


@dataclasses.dataclass
class Order:
    items: list
    total: float = 0.0


@dataclasses.dataclass(frozen=True, slots=True)
class Key:
    name: str


class Plan(BaseModel):
    model_config = ConfigDict(extra="allow")
    steps: list[str]
    _tries: int = 2


class Account:
    currency = "EUR"

    def __init__(self, owner):
        self.owner = owner

    @property
    def balance(self):
        return 10


class Doubling(dict):
    def __getitem__(self, key):
        return 2 * super().__getitem__(key)


class Name(str):
    pass


class Tags(set):
    pass


text = "é\ud800東🙂 it's"
unicode = "".join(map(chr, [*range(0x3000), *range(0x3000, 0x110000, 97)]))
data = b"\x00a'\xff"
huge, blank = -(7**100), ...
numbers = [3, 1.5, True, None, 2**64, -0.0]
nested = {"a": [1, {"b": (2,)}], 3: None, (1, 2): "pair", Role.USER: "role"}
members, frozen, tags = {3, 1, "x"}, frozenset({1, 2}), Tags({1})
ring = [1]
ring.append({"ring": ring})
queue = collections.deque([1, 2, 3], maxlen=4)
ordered = collections.OrderedDict(b=1, a=2)
groups = collections.defaultdict(list, a=[1])
counts = collections.Counter("abbccc")
chain = collections.ChainMap({"a": 1}, {"a": 2, "b": 3})
wrapped, rows = collections.UserDict(a=1), collections.UserList([1, 2])
point, name = Point(1, [2]), Name("ann")
order, reorder, key = Order(["lamp"], 2.5), Order(["lamp"], 2.5), Key("k")
plan, replan = Plan(steps=["a"], note=1), Plan(steps=["a"], note=1)
message = AIMessage("hi", tool_calls=[{"name": "add", "args": {"x": 1}, "id": "1"}])
space = types.SimpleNamespace(a=1, b=[2])
account, doubling = Account("ann"), Doubling(a=1)
color, level, role, access = Color.RED, Level.HIGH, Role.TOOL, Access.READ | Access.WRITE
day, noon = date(2024, 2, 29), time(12, 0, 5, tzinfo=UTC, fold=1)
moment = datetime(2024, 3, 1, 8, 30, 0, 17, fold=1)
east, utc = datetime(2024, 3, 1, 3, tzinfo=timezone(timedelta(hours=-5), "EST")), datetime(2024, 3, 1, 8, tzinfo=UTC)
delay, instant = timedelta(days=-1, seconds=5, microseconds=3), timedelta()
price, tiny = Decimal("1.50"), Decimal("-1E-30")
ident = UUID("12345678-1234-4678-9234-567812345678")
path, relative = Path("/tmp/some dir/a.tar.gz"), PurePosixPath(".hidden")
wave, span, cut = 1.5 - 2j, range(2, 20, 3), slice(1, None, -1)
buffer, packed = bytearray(b"a'\x00"), array.array("h", [1, -2, 3])
grid, singles = np.arange(6).reshape(2, 3), np.array([0.1, 2.5], dtype=np.float32)
words, large, score = np.array(["a", "bé"]), np.zeros((300, 400)), np.float64(0.75)
try:
    raise KeyError("missing") from ValueError(1, "two")
except KeyError as caught:
    error = caught
no_file = FileNotFoundError(2, "No such file", "a.txt")
ready = True  # ready
