"""An agent that loops, a graph that crashes, odd values, and calls outside any graph."""

import asyncio
import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import pathlib
import threading
import uuid
from typing import Any, TypedDict

import numpy
import pydantic
from langchain_core.documents import Document
from langchain_core.language_models import FakeListLLM, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import RetryPolicy


class ChatOpenAI(GenericFakeChatModel):
    @property
    def _identifying_params(self):
        return {"model": "gpt-test", "temperature": 0}


def reply(text, reason, **fields):
    usage = {"input_tokens": 11, "output_tokens": 3, "total_tokens": 14}
    metadata = {"model_name": "gpt-test-1", "finish_reason": reason}
    return AIMessage(text, usage_metadata=usage, response_metadata=metadata, **fields)


request = {"name": "price", "args": {"item": "lamp"}, "id": "call-1"}
script = [reply("", "tool_calls", tool_calls=[request]), reply("It costs 40.", "stop", id="chatcmpl-2")]
model = ChatOpenAI(messages=iter(script))


@tool  # tool
def price(item: str) -> int:
    """Looks up a price."""
    return 40


def agent(state):  # agent
    count = len(state["messages"])
    answer = model.invoke(state["messages"][:count])  # asked
    return {"messages": [answer]}


def route(state):
    return "tools" if state["messages"][-1].tool_calls else END


shop = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode([price])).add_node("refund", agent)
shop.add_edge(START, "agent").add_conditional_edges("agent", route, ["tools", "refund", END]).add_edge("tools", "agent")
shop = shop.compile(name="shop", checkpointer=InMemorySaver())
shop.invoke({"messages": [("user", "How much is a lamp?")]}, {"configurable": {"thread_id": "ada"}})
shop.invoke(None, {"configurable": {"thread_id": "ada"}})


class State(TypedDict, total=False):
    total: int
    items: list
    value: Any


def logged(function):
    @functools.wraps(function)
    def wrapper(state):
        return function(state)

    return wrapper


attempts = []


@logged
def flaky(state):
    attempts.append(1)
    attempt = len(attempts)
    if attempt < 3:
        raise ConnectionError(f"attempt {attempt}")
    return {"total": attempt}


class Doubler:
    async def __call__(self, state):
        doubled = state["total"] * 2
        await asyncio.sleep(0)
        state["items"][0] = "changed in place"
        return {"total": doubled}


def divide(state):
    divisor = state["total"] - 6
    try:
        return {"total": 1 // divisor}
    except ZeroDivisionError as error:
        raise ValueError("nothing to share") from error  # raised


inner = StateGraph(State).add_node(divide).add_edge(START, "divide").compile(name="inner")
crash = StateGraph(State).add_node(flaky, retry_policy=RetryPolicy(initial_interval=0.001, jitter=False))
crash.add_node("double", Doubler()).add_node("team", inner).add_node("never", inner)
crash.add_edge(START, "flaky").add_edge("flaky", "double").add_edge("double", "team").add_edge("team", "never")
try:
    asyncio.run(crash.compile(name="crash").ainvoke({"items": ["first"]}))
except ValueError:
    print("crashed")


@dataclasses.dataclass
class Point:
    x: int
    y: int


class Order(pydantic.BaseModel):
    item: str
    where: Point


class Colour(enum.Enum):
    RED = "red"


class Client:
    def __init__(self):
        self.host = "example"


def odd(state):
    ring = [1]
    ring.append(ring)
    deep = [0]
    for _ in range(300):
        deep = [deep]
    shared = [1, 2]
    value = {
        "numbers": [float("nan"), float("inf"), -float("inf"), 2**70, 0.5, numpy.int64(7)],
        "keys": {1: "int", "1": "text", (2, 3): "tuple", None: "none"},
        "texts": [b"\xff\x00", "a\ud800b", "\x1b[2J\u202e\x9b"],
        "containers": [(1,), {2}, collections.deque([3]), collections.UserDict(a=4), shared, shared],
        "records": [Order(item="lamp", where=Point(1, 2)), Colour.RED],
        "standard": [datetime.datetime(2020, 1, 2, 3, 4), decimal.Decimal("1.10"), uuid.UUID(int=1), pathlib.Path("a")],
        "a/b~": [Client(), threading.Lock(), odd],
        "ring": ring,
        "deep": deep,
        "secret": "key sk-" + "Zq3vR8tLm2Xw9Kb7Nc4Hd6Jf1Gs5Py0AeUi3Ox8Tr2Wm",
    }
    del ring, deep
    return {"value": value}


StateGraph(State).add_node(odd).add_edge(START, "odd").compile(name="odd").invoke({})


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(f"about {query}")]


Shelf().invoke("lamps")
FakeListLLM(responses=["an ode"]).invoke("Write a poem")
