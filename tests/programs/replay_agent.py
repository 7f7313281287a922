"""An agent with a model, tools, a store, a subgraph and a node that changes its input in place."""

import logging
import sys
from typing import Annotated, TypedDict

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.store.memory import InMemoryStore
from langgraph.types import RetryPolicy


class State(TypedDict):
    messages: Annotated[list, add_messages]
    notes: list
    turns: int


class Draft(TypedDict):
    text: str


@tool
def weather(city: str) -> str:
    """The weather in a city."""
    forecast = {"Oslo": "rain"}[city]  # in the tool
    return f"{forecast} in {city}"


calls = [{"name": "weather", "args": {"city": city}, "id": city.lower()} for city in ("Oslo", "Mu")]
model = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Take a coat.")]))
store = InMemoryStore()
store.put(("users", "ann"), "home", {"city": "Oslo"})
attempts = []


def think(state):
    reply = model.invoke(state["messages"])  # ask
    return {"messages": [reply], "turns": state["turns"] + 1, "ignored": True}  # answer


def act(state):
    answers = []
    for call in state["messages"][-1].tool_calls:
        try:
            answers.append(weather.invoke(call))  # use the tool
        except KeyError:
            logging.getLogger("agent").warning("no weather for %s", call["args"]["city"])
    state["notes"].append("acted")  # mutate
    store.put(("users", "ann"), "seen", {"count": len(answers)})  # mutated
    store.delete(("users", "ann"), "home")
    return {"messages": answers}  # acted


def shout(draft):
    attempts.append(1)
    if len(attempts) == 1:
        raise ConnectionError("try again")
    return {"text": draft["text"].upper()}  # in the subgraph


editor = StateGraph(Draft).add_node(shout, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
editor = editor.add_edge(START, "shout").compile(name="editor")


def publish(state):
    draft = editor.invoke({"text": state["messages"][-1].content})  # call the subgraph
    print(draft["text"])
    return {}


def route(state):
    return "act" if state["messages"][-1].tool_calls else "publish"  # route


builder = StateGraph(State).add_node(think).add_node(act).add_node(publish)
builder.add_edge(START, "think").add_conditional_edges("think", route).add_edge("act", "think").add_edge("publish", END)
graph = builder.compile(store=store, name="agent")
result = graph.invoke({"messages": [("user", "Weather?")], "notes": [], "turns": 0})  # invoke
shapes = [
    ("system", "Be brief."),
    {"role": "user", "content": [{"type": "text", "text": "Look"}, {"type": "image", "url": "cat.png"}]},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{}"}}]},
    {"type": "ai", "content": [{"type": "tool_use", "id": "2", "name": "g", "input": {"x": 1}}]},
]
print("\x1b[2J\x9b\u202edone", file=sys.stderr)
