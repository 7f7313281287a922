"""Routers, reducers, a consumed stream, parallel tasks, a thread and a generator."""

import asyncio
import threading
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send


def double(number):
    twice = number * 2  # double
    return twice  # doubled


def fail():
    raise ValueError("no")  # fail


class Count(TypedDict):
    n: int


def first(state):
    n = double(state["n"])  # first
    return {"n": double(n)}  # first returns


def route(state):
    return "second"  # route


def second(state):
    try:  # second
        fail()
    except ValueError:  # caught
        return {"n": 0}  # second returns


line = StateGraph(Count).add_node(first).add_node(second).add_edge(START, "first").add_edge("second", END)
line = line.add_conditional_edges("first", route).compile()
line.invoke({"n": 1})  # invoke
chunks = []  # invoked
for chunk in line.stream({"n": 5}):  # stream
    chunks.append(chunk)  # consume


def merge(old, new):
    return old + new  # merge


class Results(TypedDict):
    results: Annotated[list, merge]


async def work(task):
    await everyone.wait()  # work
    result = double(task["n"])  # work calls
    await everyone.wait()  # work waits
    return {"results": [result]}  # work returns


def join(state):
    return {}  # join


fan = StateGraph(Results).add_node(work).add_node(join).add_edge("work", "join")
fan.add_conditional_edges(START, lambda _: [Send("work", {"n": n}) for n in range(4)], ["work"])
everyone = asyncio.Barrier(4)
asyncio.run(fan.compile().ainvoke({"results": []}))


def background():
    turn.wait()  # thread
    turn.wait()  # thread again
    chunks.clear()  # thread ends


turn = threading.Barrier(2)
thread = threading.Thread(target=background)
thread.start()
turn.wait()
between = True
turn.wait()
thread.join()


def numbers():
    yield 1  # yield
    yield 2  # yield again


total = sum(numbers())  # joined
