"""Runs an agent under LangSmith's tracer, without adb and with it, and prints the runs that a mock server got."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import adb
from langchain_core.tracers.langchain import wait_for_all_tracers
from langsmith import Client, traceable, tracing_context
from matrix.shapes import Kit, agent

KEPT = ("name", "run_type", "parent_run_id", "inputs", "outputs", "error", "tags", "extra")
runs = {}


class Ingest(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        runs.setdefault(sent["id"], {}).update((key, value) for key, value in sent.items() if value is not None)
        self.do_GET()

    do_PATCH = do_POST

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *arguments):
        pass


@traceable
def ask():
    case = agent(Kit(is_async=False))
    return case.graph.invoke(case.inputs[0])["messages"][-1].content


def traced():
    runs.clear()
    with tracing_context(enabled=True, client=client):
        ask()
    wait_for_all_tracers()
    names = {key: run["name"] for key, run in runs.items()}
    sent = json.dumps([{key: run.get(key) for key in KEPT} for run in runs.values()])
    return json.loads(re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", lambda found: names.get(found[0], "?"), sent))


with ThreadingHTTPServer(("127.0.0.1", 0), Ingest) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(LANGSMITH_ENDPOINT=f"http://127.0.0.1:{server.server_port}", LANGSMITH_API_KEY="made-up")
    client = Client(auto_batch_tracing=False)
    plain = traced()
    with adb.record("alone.adb"):
        ask()
    with adb.record("beside.adb"):
        recorded = traced()
print(json.dumps([plain, recorded]))
