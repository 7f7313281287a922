"""What the cases share: how they are declared, scripted models, a provider on loopback, and small graphs."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

CASES = []
ASK = {"messages": [("user", "What is the weather in Oslo?")]}
THREAD = {"configurable": {"thread_id": "one"}}
_ids = count(1)


def expect(*findings, also_without_lines=False):
    """Declares all the findings of a case, in order, each as its kind and then words of its message."""

    def declare(case):
        CASES.extend((case, lines, findings) for lines in (True, False)[: 1 + also_without_lines])
        return case

    return declare


def healthy(case):
    return expect()(case)


class Scripted(BaseChatModel):
    """Gives its replies in turn, and raises those that are exceptions."""

    replies: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self.bind(**kwargs)

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply) if isinstance(reply, str) else reply)])


def model(*replies):
    return Scripted(replies=list(replies))


def calls(name, *arguments):
    """A reply that calls a tool once for each dict of arguments."""
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call_{next(_ids)}"} for args in arguments])


@tool
def weather(city: str) -> str:
    """Look up the weather."""
    return {"Oslo": "4 degrees", "Rome": "19 degrees"}[city]


def flaky_tool(failures):
    left = [ConnectionError("reset by peer") for _ in range(failures)]

    @tool
    def fetch(page: int) -> str:
        """Fetch a page."""
        if left:
            raise left.pop()
        return f"page {page}"

    return fetch


def line_of(*nodes, state=MessagesState, **options):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.add_edge(START, nodes[0].__name__).compile(**options)


def react(llm, tools, prepare=list, **options):
    """The usual loop of a model and a ToolNode. `prepare` makes the prompt of the history."""

    def agent(state):
        return {"messages": [llm.invoke(prepare(state["messages"]))]}

    builder = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "agent").add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
    return builder.compile(**options)


@contextmanager
def serving(bodies):
    """Answers each request with the next body, or with an error if that is a status."""

    class Provider(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            body = bodies.pop(0)
            status, body = (body, {"error": {"message": "overloaded"}}) if isinstance(body, int) else (200, body)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
