"""One thread of a graph that schedules its nodes in every way, and then an agent."""

import operator
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import CachePolicy, Command, Send, interrupt


class State(TypedDict, total=False):
    size: int
    colour: str
    log: Annotated[list, operator.add]


def note(state):
    return {"log": ["ran"]}


def by_size(state):
    is_large = state["size"] > 1 and state.get("colour") is None
    return is_large  # answered


def fan_out(state):
    return [Send("worker", {"size": size}) for size in range(2)]


def jump(state):
    return Command(goto=["ask", Send("worker", {"size": 9})])  # jumped


def ask(state):
    return {"size": interrupt("How many?")}


def leave(state):
    return Command(goto="deferred", graph=Command.PARENT)  # left


def fail(state):
    raise ValueError("no")


builder = StateGraph(State)
for name in ("first", "large", "small", "slow", "slower", "joined", "worker", "orphan"):
    builder.add_node(name, note)
builder.add_node(jump).add_node(ask).add_node("deferred", note, defer=True)
builder.add_node("inner", StateGraph(State).add_node(leave).add_edge(START, "leave").compile())
builder.add_node(fail, error_handler=note)
builder.add_conditional_edges("first", by_size, {True: "large", False: "small"})
builder.add_conditional_edges("joined", fan_out, ["worker"])
builder.add_edge(["large", "slower"], "joined")
for edge in ((START, "first"), ("first", "slow"), ("slow", "slower"), ("joined", "jump"), ("ask", "inner")):
    builder.add_edge(*edge)
builder.add_edge("deferred", "fail")
graph = builder.compile(checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": 1}}
graph.invoke({"size": 2}, thread)
graph.invoke(Command(resume=3), thread)  # resumed
graph.update_state(thread, {"size": 0}, as_node="deferred")  # updated
graph.invoke(None, thread)

cached = StateGraph(State).add_node("costly", note, cache_policy=CachePolicy()).add_node("after", note)
cached = cached.add_edge(START, "costly").add_edge("costly", "after").compile(cache=InMemoryCache())
cached.invoke({})
cached.invoke({})


@task
def double(number):
    return number * 2


@entrypoint()
def flow(number):
    return double(number).result()  # called


flow.invoke(2)


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def clock() -> str:
    """Tells the time."""
    return "noon"


replies = [AIMessage("", tool_calls=[{"name": "clock", "args": {}, "id": "1"}]), AIMessage("It is noon.")]
create_agent(Model(messages=iter(replies)), [clock]).invoke({"messages": ["What time is it?"]})
