"""Every way to run a graph. Each is a generator of what the caller gets."""

import asyncio
import itertools
import uuid
from functools import partial
from typing import get_args

from langgraph.types import StreamMode

THREAD, OTHER_THREAD = ({"configurable": {"thread_id": str(uuid.uuid4())}} for _ in range(2))
MODES = list(get_args(StreamMode))


def invoke(graph, given, kit):
    yield graph.invoke(given, THREAD)


async def ainvoke(graph, given, kit):
    yield await graph.ainvoke(given, THREAD)


def batch(graph, given, kit):
    yield from graph.batch([given, given], [THREAD, OTHER_THREAD])


async def abatch(graph, given, kit):
    yield await graph.abatch([given, given], [THREAD, OTHER_THREAD])


def stream(graph, given, kit, **options):
    return graph.stream(given, THREAD, **options)


def astream(graph, given, kit, **options):
    return graph.astream(given, THREAD, **options)


def astream_events(graph, given, kit):
    return graph.astream_events(given, THREAD)


def stream_abandoned(graph, given, kit):
    yield from itertools.islice(graph.stream(given, THREAD, stream_mode="values"), 2)


async def astream_abandoned(graph, given, kit):
    chunks = graph.astream(given, THREAD, stream_mode="values")
    yield await anext(chunks)
    await chunks.aclose()


def stream_cancelled(graph, given, kit):
    chunks = graph.stream(given, THREAD, stream_mode="values")
    yield next(chunks, None)
    chunks.throw(KeyboardInterrupt)


async def astream_cancelled(graph, given, kit):
    async def consume():
        async for chunk in graph.astream(given, THREAD, stream_mode="values"):
            chunks.append(chunk)

    chunks, kit.stalled = [], asyncio.Event()
    consumer = asyncio.create_task(consume())
    consumer.add_done_callback(lambda _: kit.stalled.set())
    await kit.stalled.wait()
    consumer.cancel()
    yield chunks[:1]
    await consumer


ENTRIES = {
    entry.__name__: entry
    for entry in (
        invoke,
        ainvoke,
        batch,
        abatch,
        astream_events,
        stream_abandoned,
        astream_abandoned,
        stream_cancelled,
        astream_cancelled,
    )
} | {
    f"{entry.__name__} {'all' if mode is MODES else mode}{' subgraphs' * subgraphs}": partial(
        entry, stream_mode=mode, subgraphs=subgraphs
    )
    for entry in (stream, astream)
    for mode in (*MODES, MODES)
    for subgraphs in (False, True)
}
