"""Puts text that would drive a terminal wherever a trace has text. Each place begins it with its own name."""

import logging
import os
import sys
import threading
from pathlib import Path

from langchain_core.callbacks import dispatch_custom_event
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ChatMessage
from langchain_core.tools import StructuredTool
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from typing_extensions import TypedDict

_, ESCAPES = sys.argv[1].split("=", 1)
UNPAIRED = os.fsdecode(b"\x9b\xff") + "\0"


def at(place):
    return place + ESCAPES


# Python's parser takes no such names, but its code objects do.
library = Path(at("file") + ".py").absolute()
library.write_text(f"def f(x):\n    return 1 / x  # {at('source').splitlines()[0]}\n", encoding="utf-8")
exec(compile(library.read_text(encoding="utf-8"), library, "exec"))
divide = globals().pop("f")
divide.__code__ = divide.__code__.replace(
    co_name=at("function"), co_qualname=at("function"), co_varnames=(at("local"),)
)
Failure = type(at("exception"), (Exception,), {})
thing = type(at("class"), (), {})()
setattr(thing, at("attribute"), [at("value") + UNPAIRED, os.fsencode(at("bytes") + UNPAIRED)])
globals()[at("global")] = thing
store = InMemoryStore()
store.put((at("namespace"),), at("item"), {"thing": thing})


def use(text: str):
    """Fails."""
    dispatch_custom_event(at("event"), text)
    try:
        divide(0)
    except ZeroDivisionError as error:
        logging.getLogger(at("logger")).log(55, "%s", at("log") + UNPAIRED, exc_info=error)
    raise Failure(at("error"))


def node(state):
    call = {"name": at("call"), "args": {"text": at("argument")}, "id": at("id")}
    model = GenericFakeChatModel(messages=iter([AIMessage(at("reply"), tool_calls=[call])]), name=at("model"))
    reply = model.invoke([ChatMessage(at("prompt"), role=at("role"), name=at("speaker"))])
    try:
        StructuredTool.from_function(use, name=at("tool")).invoke(call["args"])
    except Failure:
        print(at("stdout"))
    return {at("key"): [reply]}


logging.addLevelName(55, at("level"))
thread = threading.Thread(target=divide, args=(1,), name=at("thread"))
thread.start()
thread.join()
builder = StateGraph(TypedDict("State", {at("key"): list})).add_node(at("node"), node).add_edge(START, at("node"))
builder.compile(store=store, name=at("graph")).invoke({at("key"): []})
print(at("stderr") + UNPAIRED, file=sys.stderr)
