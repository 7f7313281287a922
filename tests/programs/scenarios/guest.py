"""What a program could notice of the taps. Each scenario returns what it saw."""

import asyncio
import contextvars
import gc
import logging
import os
import pickle
import threading
import traceback
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langchain_core.runnables import RunnableLambda
from langgraph.channels import LastValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore

THREAD = {"configurable": {"thread_id": "t"}}


class State(TypedDict):
    thing: Any


def graph_of(node, schema=State, **options):
    return StateGraph(schema).add_node("node", node).add_edge(START, "node").compile(name="graph", **options)


def own_channel():
    reads = []

    class Counted(LastValue):
        def get(self):
            reads.append(1)
            return super().get()

    class Custom(TypedDict):
        thing: Annotated[int, Counted]

    graph_of(lambda state: {"thing": 2}, Custom, checkpointer=InMemorySaver()).invoke({"thing": 1}, THREAD)
    return len(reads)


def frames_of(error):
    return [frame.name for frame in traceback.extract_tb(error.__traceback__)]


def fail(*_):
    raise ValueError("failed")


def tracebacks():
    seen = []
    graph = graph_of(fail)
    for call in (graph.invoke, lambda state: asyncio.run(graph.ainvoke(state))):
        try:
            call({"thing": 1})
        except ValueError as error:
            seen.append(frames_of(error))
    with ThreadPoolExecutor() as pool:
        seen.append(frames_of(pool.submit(fail).exception()))
    thread = threading.Thread(target=lambda: seen.append([frame.name for frame in traceback.extract_stack()]))
    thread.start()
    thread.join()
    return seen


def frozen_error():
    @dataclass(frozen=True)
    class FrozenError(BaseException):
        code: int

    def refuse():
        raise FrozenError(7)

    class Refusing(logging.Handler):
        def emit(self, record):
            refuse()

    logger = logging.Logger("refusing")
    logger.addHandler(Refusing())
    try:
        logger.error("hello")
    except FrozenError as error:
        return error.code


class Thing:
    pass


def lifetimes():
    made = []

    def node(state):
        thing = Thing()
        made.append(weakref.ref(thing))
        return {"undeclared": thing}

    graph = graph_of(node)
    graph.invoke({"thing": 1})
    made.append(weakref.ref(graph))
    del graph
    gc.collect()
    return [reference() is None for reference in made]


def in_threads():
    seen = []

    def work(label):
        print(label)
        seen.append(len(contextvars.copy_context()))

    with ThreadPoolExecutor(1) as pool:

        async def node(state):
            thread = threading.Thread(target=work, args=("in a thread",))
            thread.start()
            thread.join()
            pool.submit(work, "in a pool").result()
            await asyncio.get_running_loop().run_in_executor(None, work, "in an executor")

        asyncio.run(graph_of(node).ainvoke({"thing": 1}))
        pool.submit(work, "afterwards").result()
    return seen


def configured():
    config = {
        "configurable": {"thread_id": "t", "tenant": "MADE-UP-tenant", "api_key": "MADE-UP-key"},
        "metadata": {"team": "search", "auth_token": "MADE-UP-token"},
    }
    graph = graph_of(lambda state: None, checkpointer=InMemorySaver(), interrupt_before=["node"])
    graph.invoke({"thing": 1}, config)
    return graph.invoke(None, config)


def callers():
    """Whom a warning and a log record blame, from just inside a function that adb wraps."""
    blamed = []

    class Blaming(logging.Handler):
        def emit(self, record):
            blamed.append((record.filename, record.funcName))

    class Deprecated(InMemoryStore):
        def put(self, *arguments):
            warnings.warn("use another", stacklevel=2)
            logger.warning("put", stacklevel=2)

        async def aput(self, *arguments):
            warnings.warn("use another", stacklevel=2)

    async def awaiting():
        await Deprecated().aput(("notes",), "a", {})

    logger = logging.Logger("blaming")
    logger.addHandler(Blaming())
    with warnings.catch_warnings(record=True, action="always") as caught:
        Deprecated().put(("notes",), "a", {})
        asyncio.run(awaiting())
    return blamed + [(Path(warning.filename).name, warning.lineno) for warning in caught]


def store_class():
    class Local(InMemoryStore):
        def batch(self, ops):
            return super().batch(ops)

    Local().put(("notes",), "a", {})
    reference = weakref.ref(Local)
    del Local
    gc.collect()
    return reference() is None


def node_lifetimes():
    seen = []

    def tracked(name):
        thing = Thing()
        weakref.finalize(thing, seen.append, f"{name} died")
        return thing

    def make(state):
        local = [tracked("local")]
        return {"thing": tracked("replaced"), "undeclared": tracked("undeclared"), "count": len(local)}

    def replace(state):
        seen.append("replacing")
        return {"thing": tracked("result")}

    builder = StateGraph(State).add_sequence([make, replace, ("last", lambda state: seen.append("last"))])
    gc.disable()
    try:
        builder.add_edge(START, "make").compile().invoke({"thing": None})
        seen.append("returned")
        gc.collect()
    finally:
        gc.enable()
    return seen


def recursion():
    def descend(depth):
        try:
            return descend(depth + 1)
        except RecursionError:
            return depth

    def endless(state):
        endless(state)

    try:
        graph_of(endless).invoke({"thing": 1})
    except RecursionError as error:
        return descend(0), sorted(set(frames_of(error)))


async def turns_of_the_loop():
    async def node(state):
        return await RunnableLambda(echo).ainvoke(state)

    async def echo(state):
        return state

    run, turns = asyncio.ensure_future(graph_of(node).ainvoke({"thing": 1})), 0
    while not run.done():
        turns += 1
        await asyncio.sleep(0)
    return turns


def pickled():
    return [pickle.loads(pickle.dumps(function)) is function for function in (os._exit, threading.Thread.start)]


SCENARIOS = [
    pickled,
    turns_of_the_loop,
    own_channel,
    tracebacks,
    frozen_error,
    lifetimes,
    in_threads,
    configured,
    callers,
    store_class,
    node_lifetimes,
    recursion,
]
