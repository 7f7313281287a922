"""An agent whose model and tool each leave a file, so that a test can see whether they have run."""

import sys
import time
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.memory import InMemoryStore
from langgraph.types import interrupt


def leave(name, text):
    with Path(name).open("a") as file:
        print(text, file=file)


@tool
def send(to: str) -> str:
    """Send a letter."""
    if to == "boss":
        to = interrupt("Who should get it instead?")
    leave("sent", to)  # sending
    get_store().put(("letters",), to, {"stamps": len(to)})
    return f"sent to {to}"


class Model(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        leave("asked", len(messages))
        first, *names = messages[-1].content.split()
        names = names if first == "mail" else []
        calls = [{"name": "send", "args": {"to": to}, "id": f"{to}-{len(messages)}"} for to in names]
        reply = AIMessage("" if calls else f"Message {len(messages)} was: {messages[-1].content}", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        reply = self._generate(messages).generations[0].message
        yield ChatGenerationChunk(message=AIMessageChunk(reply.content[:7], tool_calls=reply.tool_calls))
        deadline = time.monotonic() + 120
        while messages[-1].content == "slowly" and not Path("go on").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        yield ChatGenerationChunk(message=AIMessageChunk(reply.content[7:]))


class State(MessagesState):
    mood: str


def think(state):
    latest = state["messages"][-1].content
    if latest == "fail":
        raise LookupError("no such thought")  # failing
    reply = Model().invoke(state["messages"])
    return {"messages": [reply], "mood": "busy" if reply.tool_calls else "calm"}  # thought


builder = StateGraph(State).add_node(think).add_node("tools", ToolNode([send]))
builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
graph = builder.compile(store=InMemoryStore())

if __name__ == "__main__":
    for request in sys.argv[1:]:
        result = graph.invoke({"messages": [("user", request)]})
        print(result["mood"], result["messages"][-1].content)
