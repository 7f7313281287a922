"""Everything in which two runs of one program differ."""

import asyncio
import dataclasses
import datetime
import email.utils
import operator
import os
import random
import secrets
import socket
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Send, interrupt


class State(TypedDict):
    facts: Annotated[list, operator.add]


@dataclasses.dataclass
class Lap:
    name: str
    length: float


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def identifiers(state, config, runtime):
    as_object, as_hex = uuid.uuid4(), uuid.uuid4().hex
    by_id = {str(uuid.uuid4()): number for number in range(3)}
    address = id(state)
    runtime.store.put(("seen",), as_hex, {"who": f"user-{as_object}"})
    items = runtime.store.search(("seen",))
    return {"facts": [as_object, by_id, address, repr(object()), {"x", "y", "z"}, len(items), __file__]}


def times(state):
    now, epoch, nanos = datetime.datetime.now(), time.time(), time.time_ns()
    texts = [now.isoformat(), str(now.replace(microsecond=0)), email.utils.formatdate(), f"at {epoch}", time.ctime()]
    later = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=30)
    return {"facts": [texts, int(epoch), nanos // 1_000_000, later, later - later.now(datetime.UTC)]}


def describe(amount):
    return f"it took {amount} ms"


def durations(state):
    t0, laps = time.perf_counter(), []
    time.sleep(random.uniform(0.001, 0.03))
    gap = time.perf_counter() - t0
    rounded, whole = round(gap, 3), int(gap * 1000)
    laps.append(Lap("first", time.perf_counter() - t0))
    stats = {"seconds": round(time.perf_counter() - t0, 3), "latency_ms": whole, "rounded": rounded}
    return {"facts": [gap, laps, stats, f"done in {gap:.3f}s", describe(whole)]}


def milliseconds_since(start):
    return int((time.perf_counter() - start) * 1000)


class Stopwatch:
    def __enter__(self):
        self.began = time.perf_counter()
        return self

    def __exit__(self, *_):
        self.lasted = round(time.perf_counter() - self.began, 4)


def derived(state):
    t0, samples = time.perf_counter(), []
    with Stopwatch() as watch:
        time.sleep(random.uniform(0.001, 0.03))
    samples.append(time.perf_counter() - t0)
    spent = milliseconds_since(t0)
    mean = sum(samples) / len(samples)
    tag = uuid.uuid4().hex[:8]
    worker = f"worker {os.getpid()}"
    stamp = datetime.datetime.now().strftime("%Y%m%d%H%M%S")
    phases = {"search": round(time.perf_counter() - t0, 4), "spent": spent}
    return {"facts": [phases, vars(watch), mean, stamp, tag, worker]}


class Client:
    def __init__(self):
        self.log = []

    async def double(self, number):
        await asyncio.sleep(random.choice([0, 0.01]))
        self.log.append(number)
        return 2 * number


CLIENT = Client()


def places(state):
    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryDirectory() as folder:
        address = server.getsockname()
        port, pid = address[1], os.getpid()
    return {"facts": [f"http://localhost:{port}/v1", address, {"port": port, "pid": pid}, folder]}


def square(number):
    time.sleep(random.uniform(0, 0.01))
    result = number * number
    return result


async def work(task):
    with ThreadPoolExecutor(3) as pool:
        squares = list(pool.map(square, range(task["n"])))
    doubles = await asyncio.gather(*map(CLIENT.double, squares))
    return {"facts": [doubles]}


@tool
async def fetch(page: int) -> str:
    """Fetches a page."""
    await asyncio.sleep(random.uniform(0, 0.02))
    return f"page {page}, request {uuid.uuid4()}"


CALLS = [{"name": "fetch", "args": {"page": page}, "id": secrets.token_hex(6)} for page in range(4)]
METADATA = {"created": int(time.time()), "system_fingerprint": secrets.token_hex(4)}
REPLIES = [AIMessage("", tool_calls=CALLS, id=secrets.token_hex(2), response_metadata=METADATA), AIMessage("Done.")]


async def ask(state):
    answer = await create_agent(Model(messages=iter(REPLIES)), [fetch]).ainvoke({"messages": "Read it all"})
    call_id = answer["messages"][1].tool_calls[0]["id"]
    return {"facts": [answer, f"first was {call_id}"]}


def confirm(state):
    return {"facts": [interrupt({"asked_at": time.time()})]}


async def main():
    builder = StateGraph(State)
    for node in identifiers, times, durations, derived, places, ask:
        builder.add_node(node).add_edge(START, node.__name__)
    builder.add_sequence([work, confirm])
    builder.add_conditional_edges("places", lambda _: [Send("work", {"n": n}) for n in range(6)])
    graph = builder.compile(InMemorySaver(), store=InMemoryStore())
    config = {"configurable": {"thread_id": str(uuid.uuid4())}}
    await graph.ainvoke({"facts": []}, config)
    await graph.ainvoke(Command(resume="yes"), config)


asyncio.run(main())
