"""Graphs of every shape. Each function makes a fresh one, with async nodes if `kit` is for an async entry point."""

import asyncio
import functools
import operator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any, TypedDict

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_stream_writer
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import CachePolicy, Command, RetryPolicy, Send, interrupt

VERSION = version("langgraph")


class State(TypedDict):
    log: Annotated[list, operator.add]


@dataclass
class Case:
    graph: Any
    inputs: tuple = ({"log": []},)
    """Given one after the other, in one thread."""
    is_racy: bool = False
    """Whether threads decide the order of what it streams."""


class Kit:
    def __init__(self, *, is_async):
        self.is_async = is_async
        self.written = []
        self.stalled = None
        """If this is an event, an async node sets it and then waits for ever."""

    def node(self, function):
        """Makes a function report to the custom stream, and be async if it should."""

        def announce():
            self.written.append(function.__name__)
            get_stream_writer()({"in": function.__name__})

        @functools.wraps(function)
        def sync(*arguments, **options):
            announce()
            return function(*arguments, **options)

        @functools.wraps(function)
        async def awaited(*arguments, **options):
            announce()
            if self.stalled:
                self.stalled.set()
                await asyncio.Event().wait()
            await asyncio.sleep(0)
            return function(*arguments, **options)

        return awaited if self.is_async else sync

    def builder(self, *functions, schema=State, **options):
        """The functions in a line."""
        builder, previous = StateGraph(schema), START
        for function in functions:
            builder.add_node(self.node(function), **options).add_edge(previous, previous := function.__name__)
        return builder


def saved(builder, **options):
    return builder.compile(checkpointer=InMemorySaver(), **options)


def first(state):
    return {"log": ["first"], "undeclared": 1}


def second(state):
    return {"log": ["second"]}


def quiet(state):
    return None


def ask(state):
    return {"log": [interrupt({"why": [1]})]}


def broken(state):
    raise ValueError("broken")


def linear(kit):
    return Case(kit.builder(first, quiet, second, metadata={"team": "a"}).compile())


def parallel(kit):
    builder = kit.builder(first).add_node(second).add_node(kit.node(quiet))
    return Case(saved(builder.add_edge(START, "second").add_edge(["first", "second"], "quiet")), is_racy=True)


def subgraph_node(kit):
    return Case(saved(StateGraph(State).add_node("child", kit.builder(first).compile()).add_edge(START, "child")))


def subgraph_called(kit):
    inner = kit.builder(first).compile()

    def call(state):
        return inner.invoke(state)

    async def call_awaiting(state):
        return await inner.ainvoke(state)

    caller = call_awaiting if kit.is_async else call
    return Case(saved(StateGraph(State).add_node("caller", caller).add_edge(START, "caller")))


def send(kit):
    def work(number):
        return {"log": [number]}

    builder = StateGraph(State).add_node(kit.node(work))
    return Case(saved(builder.add_conditional_edges(START, lambda _: [Send("work", 1), Send("work", 2)])), is_racy=True)


def command(kit):
    def twice(state):
        return [Command(update={"log": [1]}), Command(update={"log": [2]}, goto="second")]

    return Case(saved(kit.builder(twice).add_node(kit.node(second))))


def command_to_parent(kit):
    def leave(state):
        return Command(graph=Command.PARENT, goto="second", update={"log": ["left"]})

    builder = StateGraph(State).add_node("child", kit.builder(leave).compile()).add_node(kit.node(second))
    return Case(saved(builder.add_edge(START, "child")))


def interrupt_and_resume(kit):
    builder = kit.builder(ask).add_node(kit.node(second)).add_edge(START, "second")
    return Case(saved(builder), ({"log": []}, Command(resume="because")), is_racy=True)


def static_interrupt(kit):
    return Case(saved(kit.builder(first, second), interrupt_before=["second"]), ({"log": []}, None))


def retry(kit):
    failures = [ConnectionError("flaky")]

    def flaky(state):
        if failures:
            raise failures.pop()
        return {"log": ["at last"]}

    return Case(saved(kit.builder(flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False))))


def cache(kit):
    return Case(kit.builder(second, cache_policy=CachePolicy()).compile(cache=InMemoryCache()), 2 * ({"log": []},))


def failure(kit):
    return Case(saved(kit.builder(first, broken)))


def timeout(kit):
    """LangGraph times async nodes alone, so the sync entry points are refused."""
    inner = kit.builder(first).compile()

    async def in_time(state):
        return await inner.ainvoke(state)

    async def late(state):
        await asyncio.Event().wait()

    builder = StateGraph(State).add_node(in_time, timeout=600).add_node(late, timeout=0.001)
    return Case(saved(builder.add_edge(START, "in_time").add_edge("in_time", "late")))


def error_handler(kit):
    return Case(saved(kit.builder(broken, error_handler=kit.node(second))))


def delta_channel(kit):
    from langgraph.channels import DeltaChannel

    class Deltas(TypedDict):
        log: Annotated[list, DeltaChannel(lambda log, writes: sum(writes, log), snapshot_frequency=2)]

    def more(state):
        return {"log": [len(state["log"])]}

    return Case(saved(kit.builder(more, schema=Deltas)), 2 * ({"log": [0]},))


def functional(kit):
    @task
    @kit.node
    def double(number):
        return 2 * number

    def flow(number):
        return [double(number).result(), interrupt("more?")]

    async def flow_awaiting(number):
        return [await double(number), interrupt("more?")]

    graph = entrypoint(checkpointer=InMemorySaver())(flow_awaiting if kit.is_async else flow)
    return Case(graph, (1, Command(resume="no")), is_racy=True)


class Model(BaseChatModel):
    """Calls a tool, and then answers. What it says shows whether it was asked to stream."""

    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _reply(self, kind, messages, word):
        calls = [{"name": "add", "args": {"a": 2, "b": 3}, "id": "call"}] if len(messages) == 1 else []
        return kind(word, tool_calls=calls)

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=self._reply(AIMessage, messages, "whole"))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        yield ChatGenerationChunk(message=self._reply(AIMessageChunk, messages, "streamed"))


def agent(kit):
    if VERSION.startswith("0."):
        from langgraph.prebuilt import create_react_agent as create_agent
    else:
        from langchain.agents import create_agent

    @tool
    @kit.node
    def add(a: int, b: int) -> int:
        """Adds two numbers."""
        return a + b

    return Case(create_agent(Model(), [add]), ({"messages": [("user", "2 + 3?")]},))


SHAPES = [
    linear,
    parallel,
    subgraph_node,
    subgraph_called,
    send,
    command,
    command_to_parent,
    interrupt_and_resume,
    static_interrupt,
    retry,
    cache,
    failure,
    timeout,
    error_handler,
    delta_channel,
    functional,
    agent,
]
