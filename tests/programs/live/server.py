"""A server on a loopback port, which it prints. Each request runs a graph."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    word: str


def shout(state):
    loud = state["word"].upper()
    return {"word": loud + "!"}  # shouted


graph = StateGraph(State).add_node(shout).add_edge(START, "shout").compile()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        answer = graph.invoke({"word": self.path[1:]})["word"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer.encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
