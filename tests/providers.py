"""A loopback server that speaks the chat protocols of OpenAI and Anthropic, streaming and not."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Provider(BaseHTTPRequestHandler):
    """Gives the server's next reply: a text, a tool's name with its arguments, or an HTTP status."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.replies.pop(0)
        if isinstance(reply, int):
            return self.send(reply, "application/json", json.dumps({"error": {"message": "slow down"}}))
        whole, events = (anthropic if self.path.endswith("/messages") else openai)(reply)
        if not request.get("stream"):
            return self.send(200, "application/json", json.dumps(whole))
        lines = [(f"event: {it['type']}\n" if "type" in it else "") + f"data: {json.dumps(it)}\n\n" for it in events]
        return self.send(200, "text/event-stream", "".join(lines))

    def send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def openai(reply):
    head = {"id": f"chat-{uuid.uuid4().hex}", "model": "mock"}
    if isinstance(reply, str):
        message, deltas, reason = {"content": reply}, [{"content": half} for half in halves(reply)], "stop"
    else:
        function = {"name": reply[0], "arguments": json.dumps(reply[1])}
        call = {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
        pieces = [{"function": {"arguments": half}} for half in halves(function["arguments"])]
        pieces.insert(0, call | {"function": function | {"arguments": ""}})
        deltas = [{"tool_calls": [{"index": 0, **piece}]} for piece in pieces]
    usage = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    choices = [
        {"index": 0, "delta": delta, "finish_reason": None if delta else reason}
        for delta in [{"role": "assistant", "content": ""}, *deltas, {}]
    ]
    chunks = [head | {"object": "chat.completion.chunk", "choices": [it]} for it in choices]
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, chunks


def anthropic(reply):
    if isinstance(reply, str):
        block, reason = {"type": "text", "text": reply}, "end_turn"
        start, deltas = block | {"text": ""}, [{"type": "text_delta", "text": half} for half in halves(reply)]
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": reply[0], "input": reply[1]}
        start, reason = block | {"input": {}}, "tool_use"
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(json.dumps(reply[1]))]
    usage = {"input_tokens": 3, "output_tokens": 2}
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "mock", "usage": usage}
    events = [
        {"type": "message_start", "message": head | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
    return head | {"content": [block], "stop_reason": reason}, events


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.requests, server.replies = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
