"""Every kind of call is served, however it is made."""

import asyncio
import random
import struct
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import pytest
from driver import ROOT, adb, run
from langchain_core.callbacks import BaseCallbackHandler, dispatch_custom_event
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LLM
from langchain_core.messages import RemoveMessage, ToolMessage
from langchain_core.outputs import GenerationChunk
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import InjectedToolCallId, StructuredTool, ToolException, tool
from langchain_core.vectorstores import InMemoryVectorStore
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_store, get_stream_writer
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt
from rerunning import Model, fresh, line_of, model
from scenarios import Trace

pytestmark = pytest.mark.any_backend


def agent(state):
    return {"messages": model.invoke(state["messages"])}


def using(*tools, **options):
    return line_of(agent, ("tools", ToolNode(tools)), ("sum_up", agent), **options)


def said(state):
    return [message.content for message in state["messages"]]


@tool
def search(text: str) -> str:
    """Searches."""
    return fresh("search")


@tool
async def fetch(text: str) -> dict:
    """Fetches."""
    return {"page": fresh("fetch")}


class Completer(LLM):
    @property
    def _llm_type(self):
        return "completer"

    def _call(self, prompt, stop=None, run_manager=None, **kwargs):
        return fresh(prompt)

    def _stream(self, prompt, stop=None, run_manager=None, **kwargs):
        for piece in fresh(prompt).partition("-"):
            run_manager.on_llm_new_token(piece)
            yield GenerationChunk(text=piece)


class Shelf(BaseRetriever):
    k: int = 1

    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(fresh("shelf"), metadata={"rank": rank}) for rank in range(self.k)]


class Vectors(Embeddings):
    def embed_documents(self, texts):
        fresh("embed")
        return [[random.random(), 0.5] for _ in texts]

    def embed_query(self, text):
        fresh("embed")
        return [random.randrange(1, 256) / 256, 0.5]


async def collect(items):
    return [getattr(item, "content", item) async for item in items]


@pytest.mark.parametrize(
    "call",
    [
        lambda: model.invoke("hi").content,
        lambda: asyncio.run(model.ainvoke("hi")).content,
        lambda: [chunk.content for chunk in model.stream("hi")],
        lambda: asyncio.run(collect(model.astream("hi"))),
        lambda: [reply.content for reply in model.batch(["a", "b", "c"])],
        lambda: Completer().batch(["a", "b"]),
        lambda: asyncio.run(Completer().ainvoke("a")),
        lambda: list(Completer().stream("a")),
        lambda: asyncio.run(collect(Completer().astream("a"))),
        lambda: search.invoke("x"),
        lambda: asyncio.run(search.ainvoke({"text": "x"})),
        lambda: asyncio.run(fetch.ainvoke("x")),
        lambda: Shelf(k=2).invoke("x"),
        lambda: asyncio.run(Shelf().ainvoke("x")),
        lambda: (Vectors().embed_documents(texts=["a", "b"]), Vectors().embed_query("a")),
        lambda: asyncio.run(Vectors().aembed_query("a")),
    ],
)
def test_a_call_outside_any_graph_is_served(bench, call):
    bench.repeat(call)


def test_an_agent_is_served_sync_and_async(bench):
    graph, question = using(search), {"messages": "use search search"}
    recorded = bench.repeat(lambda: said(graph.invoke(question)))
    assert bench.rerun(lambda: said(asyncio.run(graph.ainvoke(question)))) == recorded


def test_a_graph_streams_the_recorded_tokens(bench):
    graph = line_of(agent)
    tokens = bench.repeat(lambda: [it.content for it, _ in graph.stream({"messages": "hi"}, stream_mode="messages")])
    assert tokens[:2] == ["stream", "-"]
    assert bench.rerun(lambda: said(graph.invoke({"messages": "hi"}))) == ["hi", "".join(tokens)]


def test_a_whole_reply_can_be_streamed(bench):
    recorded = bench.record(lambda: model.invoke("use search"))
    first, *rest = bench.rerun(lambda: list(model.stream("use search")))
    merged = sum(rest, first)
    assert (merged.content, merged.tool_calls) == (recorded.content, recorded.tool_calls)


def test_a_stream_that_was_left_early_serves_no_more_than_it_had(bench):
    def first_piece():
        with closing(model.stream("hi")) as chunks:
            return next(chunks).content

    bench.repeat(first_piece)
    assert "cancelled before it had streamed more" in bench.miss(lambda: list(model.stream("hi")))


def test_a_call_that_timed_out_times_out_again(bench):
    @tool
    async def slow(text: str) -> str:
        """Hangs."""
        fresh("slow")
        await asyncio.sleep(60)

    async def impatient():
        try:
            return await asyncio.wait_for(slow.ainvoke("x"), 0.1)
        except TimeoutError:
            return "gave up"

    assert bench.repeat(impatient) == "gave up"


def test_a_vector_store_is_filled_and_searched_offline(bench):
    def ask():
        store = InMemoryVectorStore.from_texts(list("abcdef"), Vectors())
        return [it.page_content for it in store.similarity_search("q") + store.as_retriever().invoke("r")]

    bench.repeat(ask)


def test_a_retriever_with_other_settings_is_a_miss(bench):
    bench.record(lambda: Shelf(k=1).invoke("x"))
    assert "-     k: 1\n+     k: 3" in bench.miss(lambda: Shelf(k=3).invoke("x"))


def test_a_models_error_is_raised_again_and_retried(bench):
    class Flaky(Model):
        def _generate(self, messages, stop=None, run_manager=None, **kwargs):
            if next(attempts) < 2:
                raise ConnectionError(fresh("down"))
            return super()._generate(messages)

    attempts = iter(range(3))
    bench.repeat(lambda: Flaky().with_retry(wait_exponential_jitter=False).invoke("hi").content)


def test_todays_handler_gets_a_tools_recorded_error(bench):
    def fail(text: str):
        raise ToolException(fresh("refused"))

    def handled_by(handler):
        return StructuredTool.from_function(fail, description="Fails.", handle_tool_error=handler).invoke("x")

    recorded = bench.record(lambda: handled_by(True))
    assert bench.rerun(lambda: handled_by(lambda error: f"sorry: {error}")) == f"sorry: {recorded}"


def test_arguments_that_a_tool_once_refused_get_no_answer(bench):
    def count(kind):
        def count(number: kind):
            return fresh("count")

        made = StructuredTool.from_function(count, description="Counts.", handle_validation_error=True)
        return made.invoke({"number": "many"})

    assert bench.record(lambda: count(int)) == bench.rerun(lambda: count(int))
    assert "never ran" in bench.miss(lambda: count(str))


def test_artifacts_and_commands_come_back(bench):
    @tool(response_format="content_and_artifact")
    def chart(text: str):
        """Draws."""
        return "drawn", {"points": [fresh("chart")]}

    @tool
    def note(text: str, call: Annotated[str, InjectedToolCallId]):
        """Notes."""
        return Command(update={"messages": [ToolMessage(fresh("note"), tool_call_id=call)]})

    def ask():
        messages = using(chart, note).invoke({"messages": "use chart note"})["messages"]
        return [(it.content, getattr(it, "artifact", None), getattr(it, "tool_call_id", None)) for it in messages]

    assert bench.repeat(ask)[2][1]["points"][0].startswith("chart-")


def test_a_result_answers_todays_tool_call_id(bench):
    def call(id):
        return search.invoke({"type": "tool_call", "name": "search", "args": {"text": "x"}, "id": id})

    recorded = bench.record(lambda: call("old"))
    served = bench.rerun(lambda: call("new"))
    assert (served.content, served.tool_call_id) == (recorded.content, "new")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_tools_store_writes_and_custom_data_are_applied_again(bench, is_async):
    @tool
    def remember(text: str):
        """Remembers."""
        get_store().put(("notes",), "new", {"text": fresh("remember")})
        get_store().put(("notes",), "unindexed", {"text": "plain"}, index=False)
        get_store().delete(("notes",), "old")
        get_stream_writer()({"progress": 1})
        dispatch_custom_event("remembered", 1)

    class Listener(BaseCallbackHandler):
        def on_custom_event(self, name, data, **_):
            events.append((name, data))

    def ask():
        events.clear()
        store = InMemoryStore(index={"embed": Vectors(), "dims": 2})
        store.put(("notes",), "old", {"text": "old"})
        graph, arguments = using(remember, store=store), ({"messages": "use remember"}, {"callbacks": [Listener()]})
        if is_async:
            streamed = asyncio.run(collect(graph.astream(*arguments, stream_mode="custom")))
        else:
            streamed = list(graph.stream(*arguments, stream_mode="custom"))
        return streamed, list(events), {item.key: item.value for item in store.search(("notes",))}

    events = []
    streamed, heard, items = bench.repeat(ask)
    assert (streamed, heard, sorted(items)) == ([{"progress": 1}], [("remembered", 1)], ["new", "unindexed"])


def test_a_tool_that_asks_twice_pauses_twice_and_needs_the_same_answers(bench):
    @tool
    def refund(text: str):
        """Refunds."""
        return f"{interrupt('Sure?')} {interrupt('How much?')} {fresh('refund')}"

    def converse(*answers):
        graph, config = using(refund, checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
        states = [graph.invoke({"messages": "use refund"}, config), graph.invoke(None, config)]
        states += [graph.invoke(Command(resume=answer), config) for answer in answers]
        return [[it.value for it in state.get("__interrupt__", ())] or said(state) for state in states]

    assert bench.repeat(lambda: converse("yes", 40))[:3] == [["Sure?"], ["Sure?"], ["How much?"]]
    assert "was resumed with 40, and this one with 50" in bench.miss(lambda: converse("yes", 50))


def test_a_tool_that_runs_a_subagent_runs_its_code(bench, capsys):
    def ask(suffix):
        @tool
        def delegate(text: str):
            """Delegates."""
            return said(using(search).invoke({"messages": "use search"}))[-1] + suffix

        return delegate.invoke("x")

    recorded = bench.record(lambda: ask(""))
    assert bench.rerun(lambda: ask("!")) == recorded + "!"
    assert "`delegate` runs a graph, so its code runs" in capsys.readouterr().err


def test_a_live_tool_runs_and_the_calls_in_it_are_served(bench):
    def ask(decorate):
        @tool
        def summarise(text: str):
            """Summarises."""
            fresh("summarise")
            return decorate(model.invoke(text).content)

        return summarise.invoke("x"), model.invoke("x").content

    inner, outer = bench.record(lambda: ask(str))
    assert bench.rerun(lambda: ask(str.upper)) == (inner, outer)
    assert bench.rerun(lambda: ask(str.upper), real=["summarise"], live_tools="summarise") == (inner.upper(), outer)


def test_a_call_that_passes_langchain_by_is_not_made(bench):
    bench.record(lambda: model.invoke("hi"))
    assert "did not see the call" in bench.miss(lambda: model._generate([]))


def test_only_what_the_trace_lacks_goes_live(bench, capsys):
    def ask(*prompts):
        streamed = [chunk.content for prompt in prompts for chunk in model.stream(prompt)]
        return Completer().batch(list(prompts)), streamed, asyncio.run(Vectors().aembed_query(prompts[0]))

    (completion,), streamed, _ = bench.record(lambda: ask("a"))
    completions, restreamed, _ = bench.rerun(lambda: ask("b", "a"), real=["stream", "b", "embed"], on_miss="live")
    assert (completions[0][:2], completions[1], restreamed[-len(streamed) :]) == ("b-", completion, streamed)
    assert capsys.readouterr().err.count("so it runs for real") == 3


def test_an_embedding_is_recorded_once_with_its_vectors_packed(bench):
    (_, half) = bench.record(lambda: asyncio.run(Vectors().aembed_query("a")))
    start, end = Trace(bench.trace).events("embedding_start", "embedding_end")
    assert (start.name, start["texts"], start["parameters"]) == ("Vectors", ["a"], {"for": "query"})
    (packed,) = end["vectors"]
    assert struct.unpack("<cff", packed)[::2] == (b"f", half)


@pytest.mark.parametrize("removes", [False, True])
def test_messages_that_a_tool_hands_on_or_removes_have_todays_ids(bench, removes):
    @tool
    def hand_on(text: str, state: Annotated[dict, InjectedState], call: Annotated[str, InjectedToolCallId]):
        """Hands on."""
        history = [RemoveMessage(state["messages"][0].id)] if removes else state["messages"]
        return Command(update={"messages": [*history, ToolMessage(fresh("hand_on"), tool_call_id=call)]})

    assert len(bench.repeat(lambda: said(using(hand_on).invoke({"messages": "use hand_on"})))) == 4 - removes


@pytest.mark.parametrize("is_async", [False, True])
def test_what_a_served_lookup_did_inside_is_no_difference(bench, is_async):
    def look(state):
        store = InMemoryVectorStore.from_texts(["a", "b"], Vectors(), ids=["1", "2"])
        retrievers = store.as_retriever(), Shelf()
        found = [asyncio.run(it.ainvoke("q")) if is_async else it.invoke("q") for it in retrievers]
        return {"messages": [documents[0].page_content for documents in found]}

    def ask():
        return said(line_of(look).invoke({"messages": []}))

    assert bench.record(ask) == bench.rerun(ask, output=bench.folder / "again.adb")
    compared = adb("diff", bench.trace, bench.folder / "again.adb")
    assert compared.returncode == 0, compared.stdout


def test_an_invoke_of_the_programs_own_is_mentioned(bench, capsys):
    class Wrapped(Model):
        def invoke(self, prompt):
            return super().invoke(prompt).content

    bench.repeat(lambda: Wrapped().invoke("hi"))
    assert "Wrapped has its own `invoke`, which runs for real" in capsys.readouterr().err


def test_all_this_holds_on_the_oldest_langgraph():
    environment = {"PYTHONPATH": str(Path(sys.prefix, "oldest/site-packages"))}
    files = (__file__, ROOT / "tests/test_rerun_matching.py")
    result = run(sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", "-knot oldest", *files, env=environment)
    assert result.returncode == 0, result.stdout
