"""Serves many graph runs in each way that a server does, and prints what the process holds after each batch.

python server.py FIRST TOTAL [KIND...]
"""

import asyncio
import contextlib
import ctypes
import gc
import json
import sys
import threading
import types
from dataclasses import dataclass
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt


class State(TypedDict):
    n: int
    text: str


def compile_graph(node, **options):
    return StateGraph(State).add_node("work", node).add_edge(START, "work").compile(**options)


def answer(state):
    return {"text": f"a unique answer that is long enough to be stored apart: {state['n']}"}


def fail(state):
    raise ValueError(state["n"])


def ask(state):
    return {"text": interrupt(state["n"])}


async def wait(state):
    await asyncio.sleep(0)
    return answer(state)


async def hang(state):
    reached.set()
    await asyncio.Event().wait()


def half_read(state):
    next(GenericFakeChatModel(messages=iter(["one two three"])).stream("hello"))
    next(n for n in range(3))
    coroutine = wait(state)
    coroutine.send(None)


def invent(state):
    n = state["n"]

    @dataclass
    class Made:
        value: int

    @tool
    def double(number: int) -> int:
        """Doubles."""
        return Made(number * 2).value + n

    module = types.ModuleType(f"plugin_{n}")
    module.__file__ = f"plugin_{n}.py"
    exec(compile(f"def run_{n}(x):\n    return [x, {n}]", module.__file__, "exec"), vars(module))
    function = getattr(module, f"run_{n}")
    return {"text": str(function(double.invoke({"number": n})))}


saver = InMemorySaver()
answering, failing, waiting, hanging, reading, inventing = map(
    compile_graph, (answer, fail, wait, hang, half_read, invent)
)
asking = compile_graph(ask, checkpointer=saver)
loop, reached = asyncio.new_event_loop(), asyncio.Event()


def threaded(request):
    thread = threading.Thread(target=lambda: answering.invoke(request))
    thread.start()
    thread.join()


def failed(request):
    with contextlib.suppress(ValueError):
        failing.invoke(request)


def interrupted(request):
    config = {"configurable": {"thread_id": str(request["n"])}}
    asking.invoke(request, config)
    asking.invoke(Command(resume="yes"), config)
    saver.delete_thread(str(request["n"]))


async def cancel(request):
    reached.clear()
    task = asyncio.create_task(hanging.ainvoke(request))
    await reached.wait()
    task.cancel()
    await asyncio.wait([task])


async def abandon(request):
    await anext(waiting.astream(request, stream_mode="values"))


KINDS = {
    "sync": answering.invoke,
    "async": lambda request: loop.run_until_complete(waiting.ainvoke(request)),
    "threaded": threaded,
    "failed": failed,
    "interrupted": interrupted,
    "cancelled": lambda request: loop.run_until_complete(cancel(request)),
    "abandoned": lambda request: next(answering.stream(request, stream_mode="values")),
    "abandoned-async": lambda request: loop.run_until_complete(abandon(request)),
    "half-read": reading.invoke,
    "compiled": lambda request: compile_graph(lambda _: answer(request), store=InMemoryStore()).invoke(request),
    "invented": inventing.invoke,
}


class Allocator(ctypes.Structure):
    """glibc's `mallinfo2`."""

    _fields_ = [(f"field{index}", ctypes.c_size_t) for index in range(10)]


def holdings():
    for _ in range(3):
        gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Allocator
    allocator = mallinfo()
    with open("/proc/self/statm") as pages:
        resident = int(pages.read().split()[1]) * 4096
    return {"blocks": sys.getallocatedblocks(), "malloc": allocator.field4 + allocator.field7, "resident": resident}


def main(first, total, *names):
    kinds = [KINDS[name] for name in names or KINDS]
    for n in range(1, int(total) + 1):
        kinds[n % len(kinds)]({"n": n})
        if n in (int(first), int(total)):
            print(json.dumps({"runs": n, **holdings()}), flush=True)


main(*sys.argv[1:])
