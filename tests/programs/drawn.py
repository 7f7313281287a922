"""Graphs that are hard to draw."""

import itertools
import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph


class State(TypedDict):
    turns: Annotated[int, operator.add]


def work(state):
    return {"turns": 1}


def again(state):
    return "draft" if state["turns"] < 6 else END


loop = StateGraph(State).add_node("draft", work).add_node("レビュー", work).add_node("ask", work)
loop.add_edge(START, "draft").add_edge("draft", "レビュー").add_edge("ask", "draft")
loop.add_conditional_edges("レビュー", again, ["draft", "ask", END]).compile(name="loop").invoke({"turns": 0})

names = [f"expert_{number}" for number in range(50)]
hub = StateGraph(State).add_node("boss", work).add_edge(START, "boss")
for name in names:
    hub.add_node(name, work).add_edge(name, "boss")
hub.add_conditional_edges("boss", lambda state: names[state["turns"]] if state["turns"] < 4 else END, [*names, END])
hub.compile(name="hub").invoke({"turns": 0})

line = StateGraph(State)
for name in names:
    line.add_node(name, work)
for edge in itertools.pairwise([START, *names]):
    line.add_edge(*edge)
line.compile(name="line").invoke({"turns": 0}, {"recursion_limit": 60})

fan = StateGraph(State)
for name in names:
    fan.add_node(name, work).add_edge(START, name)
fan.compile(name="fan").invoke({"turns": 0})
