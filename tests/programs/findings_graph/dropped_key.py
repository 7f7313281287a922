from dataclasses import dataclass
from typing import Annotated, TypedDict

from kit import State, agent, calling, finish, graph
from langchain_core.messages import ToolMessage
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.graph import START, StateGraph
from langgraph.managed import RemainingSteps
from langgraph.types import Command, Send
from pydantic import BaseModel


class Private(TypedDict):
    draft: str


class Wide(State, Private):
    pass


def run(*nodes, **options):
    graph(nodes, **options).compile().invoke({"text": "hi"})


def mistyped():
    """dropped-key: `write` returned `cuont` = 1, …did you mean `count`?"""

    def write(state):
        return {"text": "ho", "cuont": 1}  # look

    run(write)


def mistyped_without_lines():
    """dropped-key: `write` returned `cuont` = 1"""
    mistyped()


async def awaited():
    """dropped-key: `write` returned `mood` = 'sad', …its keys are text, count, items, log."""

    async def write(state):
        return {"mood": "sad"}  # look

    await graph([write]).compile().ainvoke({"text": "hi"})


def in_commands():
    """dropped-key: `write` returned `first` = 1, `second` = 2 and `third` = 3"""

    def write(state):
        return [Command(update={"first": 1}), Command(update=[("second", 2)]), {"third": 3}]

    run(write)


def in_a_dataclass():
    """dropped-key: `write` returned `mood` = 'sad'"""

    @dataclass
    class Update:
        text: str
        mood: str
        unset: None = None

    def write(state):
        return Update("ho", "sad")

    run(write)


def in_a_model():
    """dropped-key: `write` returned `mood` = 'sad'"""

    class Update(BaseModel):
        text: str
        mood: str

    def write(state):
        return Command(update=Update(text="ho", mood="sad"))

    run(write)


def from_a_tool():
    """dropped-key: `tools` returned `user` = 'Ada'"""

    @tool(description="Finds the user.")
    def look_up(call: Annotated[str, InjectedToolCallId]):
        return Command(update={"user": "Ada", "messages": [ToolMessage("found", tool_call_id=call)]})

    agent(calling(look_up), [look_up]).invoke({"messages": "Who am I?"})


def for_the_parent():
    """dropped-key: `child` returned `draft` = 'x'"""

    def leave(state):
        return Command(graph=Command.PARENT, update={"draft": "x"})  # look

    run(graph([leave], schema=Wide).compile(name="child"))


def added_to_the_input():
    """dropped-key: `write` returned `mood` = 'sad'"""

    def write(state):
        state["mood"] = "sad"
        return state

    graph([write]).compile().invoke({"text": "hi", "log": []})


def added_to_a_subgraphs_output():
    """dropped-key: `call` returned `mood` = 'sad', but"""

    def write(state):
        return {"draft": "x"}

    def call(state):
        return {**graph([write], schema=Wide).compile().invoke(state), "mood": "sad"}

    run(call)


def missed_by_the_router():
    """dropped-key: `write` returned `next` = 'finish', …`route` read `text` = 'hi' and chose `__end__`."""

    def write(state):
        return {"next": "finish"}

    def route(state: State):
        return state["text"] and state.get("next", "__end__")

    graph([write]).add_node(finish).add_conditional_edges("write", route).compile().invoke({"text": "hi"})


def read_by_the_router():
    """Healthy: a router with no schema of its own is given what its node returned."""

    def write(state):
        return {"next": "finish"}

    def route(state):
        return state["next"]

    graph([write]).add_node(finish).add_conditional_edges("write", route).compile().invoke({"text": "hi"})


def declared():
    """Healthy."""

    def write(state):
        return Command(update={"text": "ho", "count": 1})

    run(write)


def private_and_output_schemas():
    """Healthy: every schema of the graph makes channels."""

    class Output(TypedDict):
        answer: str

    def write(state):
        return {"draft": "x"}

    def read(state: Private):
        return {"answer": state["draft"]}

    run(write, read, output_schema=Output)


def private_to_a_subgraph():
    """Healthy: a subgraph gives all of its state, and the parent takes what it declares."""

    def write(state):
        return {"draft": "x"}

    child = graph([write], schema=Wide).compile(name="child")

    def call(state):
        return child.invoke(state)

    run(child, call)


def managed():
    """Healthy: a managed value is no channel, but the node only hands it back."""

    class Limited(TypedDict):
        text: str
        remaining_steps: RemainingSteps

    def write(state):
        return {**state, "text": "ho"}

    run(write, schema=Limited)


def echoed_payload():
    """Healthy: what came with a `Send` is handed back with the result."""

    def work(payload):
        return {**payload, "log": [payload["job"]]}

    builder = StateGraph(State).add_node(work).add_conditional_edges(START, lambda _: Send("work", {"job": 1}))
    builder.compile().invoke({"text": "hi", "ignored": 1})


def root_channel():
    """Healthy: the dict is the whole value."""

    def write(state):
        return {"anything": 1}

    run(write, schema=dict)
