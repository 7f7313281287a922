"""One graph with a hint and a problem, recorded in several ways."""

import os
from contextlib import chdir, suppress
from typing import TypedDict

import adb
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore


class Order(TypedDict):
    user: str
    skus: list[str]


@tool
def price(sku: str) -> int:
    """Look up a price."""
    raise LookupError(sku)  # raises


def remember(state, *, store):
    store.put(("carts", "ada"), "open", {"skus": state["skus"]})


def recall(state, *, store):
    store.get(("carts", state["user"]), "open")  # misses


def quote(state):
    for sku in state["skus"]:
        with suppress(LookupError):
            price.invoke({"sku": sku})


graph = (
    StateGraph(Order).add_sequence([remember, recall, quote]).add_edge(START, "remember").compile(store=InMemoryStore())
)
TROUBLED, HEALTHY = {"user": "Ada", "skus": ["mug", "lamp"]}, {"user": "ada", "skus": []}

for name, order in (
    ("troubled", TROUBLED),
    ("healthy", HEALTHY),
    ("secret", {"user": "ada", "skus": ["sk-" + "a1B2" * 10]}),
):
    with adb.record(f"{name}.adb"):
        graph.invoke(order)

with adb.record("no-lines.adb", lines=False):
    graph.invoke(HEALTHY)

with chdir("quiet"), adb.record("silenced.adb"):
    graph.invoke(TROUBLED)

with adb.record("long.adb"):
    graph.invoke(TROUBLED)
    for _ in range(10_000):
        print()

for name in ("busy", "busy-failed"):
    with suppress(TimeoutError), adb.record(f"{name}.adb"):
        graph.invoke(TROUBLED)
        for _ in range(3_000):
            print()
        if name == "busy-failed":
            raise TimeoutError

adb.start("unfinished.adb")
graph.invoke(HEALTHY)
os._exit(0)
