"""Runs in which the latest write, call or turn is not the one that matters."""

import operator
from typing import Annotated, TypedDict

from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from langgraph.cache.memory import InMemoryCache
from langgraph.channels import EphemeralValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import CachePolicy, Command, Send


class State(TypedDict, total=False):
    ok: bool
    who: str
    rounds: int
    items: Annotated[list, operator.add]
    prices: Annotated[dict, operator.or_]
    flash: Annotated[str, EphemeralValue]


def in_a_row(*nodes, **options):
    return StateGraph(State).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile(**options)


def thread(name):
    return {"configurable": {"thread_id": name}}


def check(state):
    return {"ok": True}  # checked


def review(state):
    return {"ok": False}  # reviewing


def recheck(state):
    return {"ok": True}  # rechecked


forked = in_a_row(check, review, recheck, checkpointer=InMemorySaver(), name="forked")
forked.invoke({}, thread("forked"))
(before_review,) = [it.config for it in forked.get_state_history(thread("forked")) if it.next == ("review",)]
forked.invoke(None, before_review)
forked.update_state(before_review, {"ok": True, "who": "abandoned"})
forked.invoke(None, forked.update_state(before_review, {"who": "edited"}))  # edited


def sign(state):
    if state["who"] == "ada":
        return {"ok": True}  # ada signed
    if state["who"] == "bob":
        return {"ok": True}  # bob signed
    return None  # reading


adas, bobs = (in_a_row(sign, checkpointer=InMemorySaver(), name="signing") for _ in range(2))
for graph, who in [(adas, "ada"), (bobs, "bob"), (adas, "reader")]:
    graph.invoke({"who": who}, thread("shared"))


def first(state):
    return {"items": ["same"], "prices": {"lamp": 10}}  # first wrote


def second(state):
    return {"items": ["same", "other"], "prices": {"desk": 10}}  # second wrote


THIRD = 2


def joined(state):
    return {"flash": state["items"][THIRD]}  # joined


def handing_up(state):
    return Command(graph=Command.PARENT, update={"who": "child"})  # handed up


def counting(state):
    return {"rounds": 1}


def after(state):
    return None  # after


builder = StateGraph(State).add_node(first).add_node(second).add_edge(START, "first").add_edge(START, "second")
builder.add_sequence([joined, ("child", in_a_row(counting, handing_up)), after])
builder.add_edge(["first", "second"], "joined").add_edge("joined", "after").compile(name="parallel").invoke({})

model = FakeListChatModel(responses=["Yes."])


@tool
def shout(text: str) -> str:
    """Say it louder."""
    return text.upper()


def worker(topic):
    model.invoke(topic)


def fan_out(state):
    return [Send("worker", f"{topic}{' ' * state['rounds']}") for topic in "AB"] if state["rounds"] < 2 else END


builder = StateGraph(State).add_node("tally", lambda state: {"rounds": state["rounds"] + 1}).add_node(worker)
builder.add_edge(START, "tally").add_conditional_edges("tally", fan_out).add_edge("worker", "tally")
builder.compile(name="fanned").invoke({"rounds": -1})

builder = StateGraph(State).add_node("remembered", lambda _: {"who": shout.invoke("hi")}, cache_policy=CachePolicy())
builder.add_edge(START, "remembered").add_conditional_edges("remembered", lambda _: "nowhere")
cached = builder.compile(cache=InMemoryCache(), name="cached")
cached.invoke({})
cached.invoke({})
