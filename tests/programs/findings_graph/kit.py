"""What the cases build their graphs from."""

import operator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import RetryPolicy

THREAD = {"configurable": {"thread_id": "1"}}
RETRY = RetryPolicy(initial_interval=0, jitter=False)


class State(TypedDict, total=False):
    text: str
    count: int
    items: list
    log: Annotated[list, operator.add]


@dataclass
class Cart:
    items: list = field(default_factory=list)
    count: int = 0


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def calling(*tools):
    """A model that calls these tools at once, and then answers."""
    calls = [{"name": tool.name, "args": {}, "id": tool.name} for tool in tools]
    return Model(messages=iter([AIMessage("", tool_calls=calls), AIMessage("done")]))


def agent(model, tools, **options):
    try:
        from langchain.agents import create_agent
    except ImportError:
        from langgraph.prebuilt import create_react_agent as create_agent
    return create_agent(model, tools, **options)


def graph(*paths, schema=State, **options):
    """Each path is a list of nodes that follow one another from the start. A node is a function or a named graph."""
    builder = StateGraph(schema, **options)
    for path in paths:
        names = [getattr(node, "__name__", None) or node.name for node in path]
        for name, node in zip(names, path, strict=True):
            if name not in builder.nodes:
                builder.add_node(name, node)
        for source, target in pairwise([START, *names]):
            builder.add_edge(source, target)
    return builder


def saved(builder, **options):
    return builder.compile(checkpointer=InMemorySaver(), **options)


def idle(state):
    return None


def finish(state):
    return None
