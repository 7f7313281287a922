"""Graphs with something for each kind of breakpoint to stop at."""

import asyncio
import contextlib
import operator
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

import adb
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import JsonOutputParser
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, RetryPolicy, Send, interrupt


class Trip(TypedDict):
    cities: list
    facts: Annotated[list, operator.add]
    notes: list
    rounds: int
    unused: str


@tool
def weather(city: str) -> str:
    """Report the weather."""
    return f"{city}: mild"  # reported


BUSY = ConnectionResetError("busy")
failures = [BUSY, BUSY]


def plan(state):
    if failures:
        raise failures.pop()  # flaky
    state["notes"].append("planned")  # mutated
    return {"rounds": 1}


def research(job):
    city = job["city"]
    breakpoint()  # marked
    return {"facts": [weather.invoke({"city": city})]}


def review(state):
    reply = FakeListChatModel(responses=["Fine."]).invoke(f"Round {state['rounds']}")
    return {"rounds": state["rounds"] + len([reply])}


trip = StateGraph(Trip)
trip.add_node(plan, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
trip.add_node(research)
trip.add_node("ask if it's v1.0", review)
trip.add_node("log", lambda state: {"rounds": state["rounds"]})
trip.add_node("apologise", lambda state: {})
trip.add_edge(START, "plan")
trip.add_conditional_edges("plan", lambda state: [Send("research", {"city": city}) for city in state["cities"]])
trip.add_edge("research", "ask if it's v1.0")
trip.add_conditional_edges("ask if it's v1.0", lambda state: "log" if state["rounds"] > 2 else "ask if it's v1.0")
trip.add_edge("log", END)
trip.compile().invoke({"cities": ["Oslo", "Rome"], "notes": [], "rounds": 0})


# None of these nodes has code of the program's own, and each meets an error.
call = {"name": "weather", "args": {"town": "Oslo"}, "id": "1"}
model = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=[call])]))
chat = StateGraph(MessagesState)
chat.add_node("agent", operator.itemgetter("messages") | model | {"messages": lambda reply: [reply]})
chat.add_node("tools", ToolNode([weather]))
chat.add_node("parse", (operator.itemgetter("messages") | FakeListChatModel(responses=["no"])) | JsonOutputParser())
chat.add_edge(START, "agent").add_edge("agent", "tools").add_edge("tools", "parse")
with contextlib.suppress(ValueError):
    chat.compile().invoke({"messages": ["Weather?"]})


@dataclass
class Order:
    basket: list = field(default_factory=list)
    approved: bool = False


async def pack(order):
    await asyncio.sleep(0)
    order.basket.append("box")  # packed
    adb.set_trace(paused=False)  # awaited


def approve(order):
    return {"approved": interrupt("Send it?")}  # asked


packing = StateGraph(Order).add_node(pack).add_edge(START, "pack").compile()
shop = StateGraph(Order).add_node("packing", packing).add_node(approve)
shop = shop.add_edge(START, "packing").add_edge("packing", "approve").compile(InMemorySaver())
thread = {"configurable": {"thread_id": "1"}}
asyncio.run(shop.ainvoke({"basket": ["lamp"]}, thread))
shop.update_state(thread, {"basket": ["vase"]})
asyncio.run(shop.ainvoke(Command(resume=True), thread))


@task
def halve(number):
    return 1 / number  # divided


@entrypoint()
def flow(numbers):
    try:
        return [halve(number).result() for number in numbers]
    except ZeroDivisionError:
        return []


flow.invoke([2, 0])

root = StateGraph(Annotated[list, operator.add]).add_node("grow", lambda items: [len(items)])
root.add_edge(START, "grow").compile().invoke(["seed"])
