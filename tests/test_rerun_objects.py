"""What is rebuilt of a recorded answer, and what never is."""

import collections
import dataclasses
import datetime
import decimal
import enum
import json
import pathlib
import subprocess
import sys
import uuid
import zoneinfo
from typing import NamedTuple

import numpy
import pydantic
import pytest
from driver import run
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool
from langgraph.types import Command, Send
from rerunning import fresh, model

pytestmark = pytest.mark.any_backend


class Colour(enum.Enum):
    RED = 1


class Point(NamedTuple):
    x: int


@dataclasses.dataclass(frozen=True, slots=True)
class Price:
    cents: int


class Order(pydantic.BaseModel, extra="allow"):
    price: Price
    _note: str = "unset"


class Handle:
    pass


class Refused(Exception):
    def __init__(self, reason, *, code):
        super().__init__(f"refused: {reason}")
        self.code = code


def calling(work, argument="x"):
    def run(text):
        fresh("tool")
        return work()

    return lambda: StructuredTool.from_function(run, name="work", description="Works.").invoke({"text": argument})


VALUES = [
    [None, True, 2**80, -0.5, float("inf"), "é\ud800", b"\xff", (1,), {1}, frozenset("a"), {(1, 2): 3}, 1j, range(3)],
    [collections.deque([1], 2), collections.OrderedDict(a=1), collections.defaultdict(list), collections.Counter("aa")],
    [
        datetime.date(2026, 1, 2),
        datetime.time(3),
        datetime.timedelta(4),
        datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC),
    ],
    [datetime.timezone(datetime.timedelta(hours=-5), "EST"), zoneinfo.ZoneInfo("UTC"), bytearray(b"a")],
    [decimal.Decimal("1.10"), uuid.UUID(int=5), pathlib.Path("a/b"), Colour.RED, Point(1), Price(2)],
    [Order(price=Price(1), other=2), Document("a", metadata={"b": 1}), AIMessage("a")],
    Command(goto=[Send("node", {"a": 1})], update={"b": 2}),
]


@pytest.mark.parametrize("value", VALUES)
def test_a_value_comes_back_as_it_was_and_matches_as_an_argument(bench, value):
    call = calling(lambda: value, argument=value)
    bench.record(call)
    served = bench.rerun(call)
    assert served is not value
    assert (served, repr(served)) == (value, repr(value))


def test_aliases_cycles_private_attributes_and_arrays_come_back(bench):
    order, ring = Order(price=Price(1)), []
    order._note = "set"
    ring += [ring, order, order, numpy.arange(6.0).reshape(2, 3), numpy.int32(7)]
    bench.record(calling(lambda: ring))
    served = bench.rerun(calling(None))
    assert served[0] is served
    assert served[1] is served[2]
    assert (served[1]._note, repr(served[3:])) == ("set", repr(ring[3:]))


def test_an_answer_is_what_it_was_when_it_was_given(bench):
    def ask():
        rows = calling(lambda: [1])()
        rows.append(2)
        return rows

    assert bench.repeat(ask) == [1, 2]


def test_a_class_may_gain_a_field_with_a_default_but_none_without(bench):
    def define(*fields):
        return dataclasses.make_dataclass("Row", ["name", *fields], namespace={"__module__": __name__})

    bench.record(calling(lambda: define()("a")))
    newer = define(("size", int, 3))
    assert bench.rerun(calling(None)) == newer("a")
    newer = define("size")
    assert "without `size`" in bench.miss(calling(None))


def raising(work):
    def catch():
        with pytest.raises(Exception) as caught:  # noqa: PT011
            calling(work)()
        error = caught.value
        return type(error), str(error), getattr(error, "code", None), repr(error.__cause__)

    return catch


def refuse():
    raise Refused("no", code=7) from KeyError("k")


@pytest.mark.parametrize(
    "work",
    [
        refuse,
        lambda: pathlib.Path("/no/such/file").read_text(),
        lambda: json.loads("{"),
        lambda: b"\xff".decode(),
        lambda: Order(price="dear"),
        lambda: Order.model_validate_json("{"),
        lambda: pydantic.TypeAdapter(list[pydantic.PositiveInt]).validate_python([0, "x"]),
        lambda: subprocess.run("false", check=True),
    ],
)
def test_an_error_is_raised_again_as_it_was(bench, work):
    bench.repeat(raising(work))


def test_a_class_that_is_not_imported_is_not_imported_for_the_trace(bench):
    source = "import dataclasses\n@dataclasses.dataclass\nclass Row: pass\nclass Gone(KeyError): pass\n"
    (bench.folder / "only_in_the_tool.py").write_text(source)
    program = f"""
import sys, adb
from langchain_core.tools import tool
@tool
def work(text):
    "Works."
    import only_in_the_tool
    if text == "raise":
        raise only_in_the_tool.Gone("k")
    return only_in_the_tool.Row()
try:
    with getattr(adb, sys.argv[1])({str(bench.trace)!r}):
        try:
            work.invoke("raise")
        except KeyError as error:
            print(repr(error))
        work.invoke("return")
finally:
    print("only_in_the_tool" in sys.modules)
"""
    recorded, served = (run(sys.executable, "-c", program, way, cwd=bench.folder) for way in ("record", "rerun"))
    assert (recorded.stdout, served.stdout) == ("Gone('k')\nTrue\n", "Gone('k')\nFalse\n")
    assert "gave a only_in_the_tool.Row" in served.stderr


@pytest.mark.parametrize("value", [Handle(), model, print, refuse, Price, subprocess.CompletedProcess([], 0), sys])
def test_nothing_but_data_is_rebuilt(bench, value):
    bench.record(calling(lambda: {"found": value}))
    explanation = bench.miss(calling(None))
    assert "adb rebuilds" in explanation
    assert 'live_tools=["work"]' in explanation


def test_an_answer_that_was_redacted_says_so(bench, capsys):
    bench.record(calling(lambda: "the key is sk-proj-" + "Zq7wX4mB9t" * 5))
    assert bench.rerun(calling(None)).startswith("the key is [redacted:")
    assert "where the real one had a secret" in capsys.readouterr().err
