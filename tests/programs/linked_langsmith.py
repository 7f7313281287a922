"""Traces a graph to a mock of LangSmith twice, and the second time asks for the run's link."""

import json
import threading
import uuid
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer

import adb
from langchain_core.tracers.context import tracing_v2_enabled
from langgraph.graph import START, StateGraph
from langsmith import Client

PROJECT = {"id": str(uuid.uuid4()), "tenant_id": str(uuid.uuid4()), "name": "shop", "reference_dataset_id": None}
posted, asked = [], []


class LangSmith(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command == "POST":
            posted.append(json.loads(body))
        if is_about_projects := self.path.startswith("/sessions"):
            asked.append(self.path)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps([PROJECT] if is_about_projects else {}).encode())

    do_GET = do_POST = do_PATCH = answer


warnings.simplefilter("ignore")
server = HTTPServer(("127.0.0.1", 0), LangSmith)
threading.Thread(target=server.serve_forever, daemon=True).start()
client = Client(f"http://127.0.0.1:{server.server_port}", api_key="made-up", auto_batch_tracing=False)
graph = StateGraph(dict).add_node("greet", lambda _: {"text": "hello"}).add_edge(START, "greet").compile()

with adb.record("plain.adb"), tracing_v2_enabled("shop", client=client):
    graph.invoke({})
seen = {"asked_while_tracing": asked.copy()}
with adb.record("linked.adb"), tracing_v2_enabled("shop", client=client) as tracer:
    graph.invoke({})
    seen |= {"url": tracer.get_run_url(), "root": str(tracer.latest_run.id)}
print(json.dumps(seen | {"runs": [run["id"] for run in posted if run["name"] == "greet"]}))
