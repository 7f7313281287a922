"""An editor's side of `adb dap`. Every message, sent or received, is checked against the protocol's schema."""

import functools
import importlib.util
import json
import subprocess
from pathlib import Path

import jsonschema
from driver import ADB, ENVIRONMENT

MOVES = {"continue", "reverseContinue", "next", "stepBack", "stepIn", "stepOut"}


@functools.cache
def validator(name):
    """debugpy has a copy of the schema."""
    (path,) = Path(importlib.util.find_spec("debugpy").origin).parent.rglob("debugProtocol.json")
    schema = json.loads(path.read_text(encoding="utf-8"))
    assert name in schema["definitions"], f"the protocol has no {name}"
    return jsonschema.Draft4Validator(schema | {"$ref": f"#/definitions/{name}"})


def check(message):
    name = message.get("event") or message["command"]
    kind = "ErrorResponse" if message.get("success") is False else name[0].upper() + name[1:] + message["type"].title()
    validator(kind).validate(message)
    return message


class Editor:
    def __init__(self, folder, env=None, **manner):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([*ADB, "dap"], cwd=folder, env=ENVIRONMENT | (env or {}), **pipes)
        self.sent, self.received, self.events, self.printed, self.stop = 0, 0, [], [], None
        self.is_stopped = False
        self.capabilities = self.ask("initialize", adapterID="adb", **manner)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
        assert self.process.returncode == 0

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def read(self):
        length = int(self.process.stdout.readline().removeprefix(b"Content-Length: "))
        assert self.process.stdout.readline() == b"\r\n"
        message = check(json.loads(self.process.stdout.read(length)))
        self.received += 1
        assert message["seq"] == self.received
        if message.get("event") == "stopped":
            assert not self.is_stopped, "an editor may answer a second stop by continuing"
            self.is_stopped = True
        elif message.get("event") == "continued" or (message.get("command") in MOVES and message["success"]):
            self.is_stopped = False
        if message.get("event") == "output":
            self.printed.append((message["body"]["category"], message["body"]["output"]))
        elif message["type"] == "event":
            self.events.append(message)
        return message

    def attempt(self, command, arguments, is_valid=True):
        self.sent += 1
        request = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        self.write(json.dumps(check(request) if is_valid else request).encode())
        while (message := self.read())["type"] != "response":
            pass
        assert message["request_seq"] == self.sent
        return message

    def ask(self, command, /, **arguments):
        response = self.attempt(command, arguments)
        assert response["success"], response
        return response.get("body")

    def refusal(self, command, /, **arguments):
        response = self.attempt(command, arguments, is_valid=False)
        assert not response["success"], response
        return response["message"]

    def event(self, name):
        """The next event of a kind. Those before it are dropped."""
        while True:
            while self.events:
                if (event := self.events.pop(0))["event"] == name:
                    return event.get("body")
            self.read()

    def launch(self, request="launch", **configuration):
        self.ask(request, **configuration)
        self.event("initialized")
        return self

    def stopped(self):
        """Waits for a stop, and gives its reason and its innermost frame."""
        self.stop = self.event("stopped")
        self.top = self.stack(self.stop["threadId"])[0]
        return self.stop["reason"], self.top["name"], self.top["line"]

    def begin(self):
        self.ask("configurationDone")
        return self.stopped()

    def move(self, command, thread=None):
        self.ask(command, threadId=thread or self.stop["threadId"])
        return self.stopped()

    def stack(self, thread):
        return self.ask("stackTrace", threadId=thread)["stackFrames"]

    def break_at(self, path, *breakpoints):
        return self.ask("setBreakpoints", source={"path": str(path)}, breakpoints=list(breakpoints))["breakpoints"]

    def evaluate(self, expression, context="watch", frame=None):
        return self.ask("evaluate", expression=expression, context=context, frameId=(frame or self.top)["id"])

    def value(self, expression, **options):
        return self.evaluate(expression, **options)["result"]

    def scopes(self, frame=None):
        return {scope["name"]: scope for scope in self.ask("scopes", frameId=(frame or self.top)["id"])["scopes"]}

    def inside(self, holder, **page):
        rows = self.ask("variables", variablesReference=holder["variablesReference"], **page)["variables"]
        return {row["name"]: row for row in rows}

    def output(self, category):
        return "".join(text for kind, text in self.printed if kind == category)
