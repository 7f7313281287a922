"""Models that are called in every arrangement. Each graph has a name, and each node a name of its own."""

import asyncio
import logging
import operator
from typing import Annotated, TypedDict

from langchain_core.language_models import BaseChatModel, FakeListLLM
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import RetryPolicy, Send

logging.basicConfig(level=logging.INFO, handlers=[logging.NullHandler()])


class Model(BaseChatModel):
    """Counts ten tokens for each message that it gets, and three for its reply."""

    @property
    def _llm_type(self):
        return "counting"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        usage = {"input_tokens": 10 * len(messages), "output_tokens": 3, "total_tokens": 10 * len(messages) + 3}
        reply = AIMessage(
            f"reply to {len(messages)}", usage_metadata=usage, response_metadata={"stop_reason": "length"}
        )
        if options.get("garble"):
            reply.invalid_tool_calls = [{"name": "look", "args": "{oops", "id": "bad", "error": "not JSON"}]
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        for piece in "Grüße aus Zürich":
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        raise ConnectionError("the line dropped")


model = Model()


def run_alone(node, given, **options):
    builder = StateGraph(MessagesState).add_node(node, **options).add_edge(START, node.__name__)
    return builder.compile(name=f"{node.__name__}_graph").invoke({"messages": given})


def editor(state):
    look, leave = ({"type": "function", "function": {"name": name}} for name in ("look", "leave"))
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 500}}
    question = HumanMessage([{"type": "text", "text": "What is it?", "cache_control": {"ttl": 5}}, picture])
    asking = AIMessage("", tool_calls=[{"name": "look", "args": {"at": 1}, "id": "one"}])
    answer = ToolMessage("a cat", tool_call_id="one")
    model.invoke([SystemMessage("Be brief.\nToday is Monday."), question, asking, answer], tools=[look], heat=0)
    answer.content = "a dog"
    later = [SystemMessage("Be brief.\nToday is Friday."), asking, answer, HumanMessage("Thanks.")]
    model.invoke(later, tools=[leave], heat=1, garble=True)  # second


run_alone(editor, [])


def chat(state):
    return {"messages": [model.invoke(state["messages"])]}


chats = StateGraph(MessagesState).add_node(chat).add_edge(START, "chat").compile(InMemorySaver(), name="chats")
for thread, text in (("a", "first of a"), ("b", "first of b"), ("a", "second of a")):
    chats.invoke({"messages": [text]}, {"configurable": {"thread_id": thread}})


class Batch(TypedDict):
    done: Annotated[list, operator.add]


async def worker(item):
    await model.ainvoke(f"draft {item}")
    await asyncio.sleep(0)
    await model.ainvoke(f"draft {item} again")
    return {"done": [item]}


batch = StateGraph(Batch).add_node(worker).add_conditional_edges(START, lambda _: [Send("worker", n) for n in (1, 2)])
asyncio.run(batch.add_edge("worker", END).compile(name="batch").ainvoke({"done": []}))


def helper(state):
    model.invoke(state["messages"])


@tool
def delegate(job: str) -> str:
    """Hands a job to a subagent."""
    run_alone(helper, [job])
    return f"{job} is Finished"


def lead(state):
    model.invoke("plan")
    delegate.invoke("sweeping")
    delegate.invoke("mopping")  # delegating
    model.invoke(["plan", "sum up"])


run_alone(lead, [])


@task
def think(history):
    return model.invoke(history)


@entrypoint()
def flow(history):
    history = [*history, think(history).result()]
    return think(history).result()


flow.invoke([HumanMessage("ponder")])
attempts = []


def flaky(state):
    attempts.append(1)
    for _ in model.stream("greet"):
        pass


try:
    run_alone(flaky, [], retry_policy=RetryPolicy(max_attempts=2, initial_interval=0, jitter=False))
except ConnectionError:
    logging.getLogger("shop").info("gave up after %d tries", len(attempts))

plain = FakeListLLM(responses=["four", "five"])
plain.invoke("Two and two make")
plain.invoke("Two and three make")
