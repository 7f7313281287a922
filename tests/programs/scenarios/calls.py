"""Models, tools, retrievers and the agents that are made of them."""

import asyncio
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.callbacks import CallbackManager, dispatch_custom_event
from langchain_core.documents import Document
from langchain_core.language_models import FakeListLLM, GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import PromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from tenacity import RetryCallState

QUESTION = {"messages": [("user", "2 + 3?")]}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def scripted(*replies):
    return Scripted(messages=iter(replies))


def calling(name, **arguments):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"call-{name}"}])


@tool
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    print("adding")
    dispatch_custom_event("progress", {"done": 1})
    return a + b


@tool
def log_in(password: str) -> str:
    """Fails."""
    raise PermissionError("locked")


def adder():
    return create_agent(scripted(calling("add", a=2, b=3), "five"), [add], name="adder")


def agent():
    return adder().invoke(QUESTION)["messages"][-1].content


async def agent_awaited():
    return (await adder().ainvoke(QUESTION))["messages"][-1].content


def deep_agent():
    helper = {
        "name": "helper",
        "description": "Adds.",
        "system_prompt": "Add.",
        "model": scripted(calling("add", a=2, b=3), "five"),
        "tools": [add],
    }
    model = scripted(calling("task", subagent_type="helper", description="Add 2 and 3."), "it is five")
    return create_deep_agent(model=model, subagents=[helper], name="lead").invoke(QUESTION)["messages"][-1].content


async def gathered():
    async def ask(word):
        return await scripted(word).ainvoke(word)

    @tool
    async def poll(question: str) -> str:
        """Asks two models."""
        return " ".join(reply.content for reply in await asyncio.gather(ask("yes"), ask("no")))

    return await poll.ainvoke({"question": "well?"})


def chain():
    return (PromptTemplate.from_template("Say {word}") | FakeListLLM(responses=["hi"])).invoke({"word": "hi"})


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query):
        print("searching")
        if not query:
            raise LookupError("no query")
        return [Document(f"all about {query}")]


def retriever():
    return Shelf().invoke("lamps")[0].page_content


def failures():
    class Down(GenericFakeChatModel):
        def _generate(self, *arguments, **options):
            raise TimeoutError("down")

    raised = []
    for runnable in (Down(messages=iter(())), log_in, Shelf(), RunnableLambda(lambda text: 1 / len(text))):
        try:
            runnable.invoke("")
        except Exception as error:
            raised.append(type(error).__name__)
    return raised


def rare_callbacks():
    run = CallbackManager.configure().on_chain_start(None, "question", name="executor")
    run.on_text("thinking")
    run.on_agent_action(AgentAction("add", "2, 3", "log"))
    attempt = RetryCallState(None, None, (), {})
    attempt.set_exception((TimeoutError, TimeoutError("slow"), None))
    run.on_retry(attempt)
    run.on_agent_finish(AgentFinish({"answer": 5}, "log"))
    run.on_chain_end("answer")


def picture():
    block = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    return scripted("a dot").invoke([HumanMessage([block])]).content


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        usage = {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}
        if request.get("stream"):
            deltas = [{"role": "assistant", "content": "Hel"}, {"content": "lo"}]
            chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
            chunks.append({"choices": [], "usage": usage})
            kind, body = "text/event-stream", "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        else:
            choice = {"index": 0, "message": {"role": "assistant", "content": "Hello"}, "finish_reason": "stop"}
            kind, body = "application/json", json.dumps({"choices": [choice], "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def openai_mock():
    with HTTPServer(("127.0.0.1", 0), Completions) as server:
        server.requests = []
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        model = ChatOpenAI(
            model="mock",
            base_url=f"http://127.0.0.1:{server.server_port}",
            api_key="MADE-UP-key",
            default_headers={"X-Team": "MADE-UP-team"},
            max_tokens=64,
        )
        try:
            yield model, server.requests
        finally:
            server.shutdown()
            thread.join()


def openai_streamed():
    with openai_mock() as (model, _):
        bound = model.bind_tools([log_in], extra_headers={"X-User": "MADE-UP-user"})
        return "".join(chunk.content for chunk in bound.stream("Greet me"))


async def openai_in_agent():
    with openai_mock() as (model, requests):
        await create_agent(model, [add]).ainvoke(QUESTION)
        return requests


def openai_requests():
    with openai_mock() as (model, requests):
        agent = create_agent(model, [add])
        model.invoke("Greet me")
        agent.invoke(QUESTION)
        for mode in ("updates", "messages"):
            list(agent.stream(QUESTION, stream_mode=mode))
        return requests


def protocol_events():
    return str(scripted("one two").stream_events("count", version="v3").text)


SCENARIOS = [
    agent,
    agent_awaited,
    deep_agent,
    gathered,
    chain,
    retriever,
    failures,
    rare_callbacks,
    picture,
    openai_streamed,
    openai_in_agent,
    openai_requests,
    protocol_events,
]
