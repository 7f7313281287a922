"""Stores of LangGraph's making and of the program's."""

import asyncio
import shutil
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, GetOp, PutOp
from langgraph.store.base.batch import AsyncBatchedBaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

NOTES = ("notes",)
LARGE = InMemoryStore()
LARGE.batch([PutOp(NOTES, str(number), {"n": number}) for number in range(10_000)])
EMBEDDED = []


def embed(texts):
    EMBEDDED.extend(texts)
    return [[1.0] for _ in texts]


INDEXED = InMemoryStore(index={"dims": 1, "embed": embed})
INDEXED.put(NOTES, "old", {"text": "kept"})

with SqliteStore.from_conn_string("filled.db") as filled:
    filled.setup()
    filled.put(("archive",), "old", {"text": "kept"})


def database():
    return shutil.copy("filled.db", "store.db")


class State(TypedDict):
    found: object


def graph_of(node, store):
    return StateGraph(State).add_node("node", node).add_edge(START, "node").compile(store=store, name="graph")


def use(state, *, store):
    store.put(NOTES, "a", {"n": 1})
    store.get(NOTES, key="a")
    store.search(NOTES, filter={"n": 1})
    store.list_namespaces()
    store.batch([GetOp(NOTES, "missing"), PutOp(NOTES, "b", {"n": 2})])
    store.delete(NOTES, "a")


def used():
    return graph_of(use, InMemoryStore()).invoke({"found": None})


async def use_awaiting(state, *, store):
    await store.aput(NOTES, "a", {"n": 1})
    await store.aget(NOTES, key="a")
    await store.asearch(NOTES, filter={"n": 1})
    await store.alist_namespaces()
    await store.abatch([GetOp(NOTES, "missing"), PutOp(NOTES, "b", {"n": 2})])
    await store.adelete(NOTES, "a")


async def awaited():
    return await graph_of(use_awaiting, InMemoryStore()).ainvoke({"found": None})


async def queued():
    class Queued(AsyncBatchedBaseStore):
        async def abatch(self, ops):
            return [None for _ in ops]

    return await graph_of(use_awaiting, Queued()).ainvoke({"found": None})


class Threaded(BaseStore):
    """Does its async work on another thread, as LangGraph's Postgres store does."""

    def __init__(self):
        self.inner = InMemoryStore()
        self.batches = 0

    def batch(self, ops):
        self.batches += 1
        return self.inner.batch(ops)

    async def abatch(self, ops):
        return await asyncio.get_running_loop().run_in_executor(None, self.batch, ops)


async def threaded():
    store = Threaded()
    await graph_of(use_awaiting, store).ainvoke({"found": None})
    return store.batches


def in_sqlite():
    with SqliteStore.from_conn_string(database()) as store:
        return graph_of(use, store).invoke({"found": None})


async def in_sqlite_awaited():
    async with AsyncSqliteStore.from_conn_string(database()) as store:
        return await graph_of(use_awaiting, store).ainvoke({"found": None})


def untouched():
    return graph_of(lambda state: None, LARGE).invoke({"found": None})


def indexed():
    return INDEXED.get(NOTES, "old").value, len(EMBEDDED)


def rejected():
    try:
        InMemoryStore().put((), "a", {"n": 1})
    except ValueError:
        return "rejected"


SCENARIOS = [used, awaited, queued, threaded, in_sqlite, in_sqlite_awaited, untouched, indexed, rejected]
