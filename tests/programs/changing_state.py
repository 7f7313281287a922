"""Graphs whose states change in every way that `last` and `history` tell apart. No two share a key."""

import asyncio
import dataclasses
import operator
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel


def chain(state, *nodes, **options):
    return StateGraph(state).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile(**options)


class Review(TypedDict, total=False):
    log: Annotated[list, operator.add]
    draft: str


def draft(state):
    return {"log": ["written"], "draft": "one", "undeclared": 1}  # written


def approve(state):
    return {"log": [interrupt("ok?")]}  # approved


def idle(state):
    return {"log": []}  # idled


builder = StateGraph(Review).add_node("write", draft).add_node(approve).add_node(idle)
review = builder.add_edge(START, "write").add_edge(START, "approve").add_edge("approve", "idle")
review = review.compile(checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "first"}}
review.invoke({"log": ["asked"]}, thread)  # first turn
review.invoke(Command(resume="yes"), thread)
review.update_state(thread, {"log": ["edited"]}, as_node="idle")  # updated
review.invoke({"log": ["asked again"]}, thread)  # second turn


class Fan(BaseModel):
    found: Annotated[list, operator.add] = []


async def search(number):
    await asyncio.sleep(0)
    return {"found": [number] * number}  # searched


fan = StateGraph(Fan).add_node(search)
fan.add_conditional_edges(START, lambda state: [Send("search", number) for number in range(3)])
asyncio.run(fan.compile().ainvoke({"found": []}))


@dataclasses.dataclass
class Shop:
    basket: dict


class Shelf(TypedDict, total=False):
    basket: dict
    aisle: int


def fill(state):
    return {"basket": {"items": ["tea"]}}  # filled


def browse(state):
    state["basket"]["items"].append("jam")  # slipped in
    return {"aisle": 4}  # browsed


def pay(state):
    return {}  # paid


shop = StateGraph(Shop).add_sequence([fill, ("shelf", chain(Shelf, browse)), pay])
shop.add_edge(START, "fill").compile().invoke({"basket": {}})


def reply(state):
    return {"messages": [AIMessage("word " * 20, id="answer")]}


def amend(state):
    return {"messages": [AIMessage("short", id="answer")]}


chain(MessagesState, reply, amend).invoke({"messages": [("user", "hello")]})


def count(numbers):
    return [len(numbers)]  # counted


chain(Annotated[list, operator.add], count).invoke([5])


@entrypoint()
def flow(number):
    return {"doubled": number * 2}  # doubled


flow.invoke(2)
