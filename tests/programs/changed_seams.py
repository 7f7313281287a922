"""Records one workload again and again, each time as if one thing that adb taps had changed in its library.

A function is gone, or takes other arguments, only while the taps are put in, so the library goes on working.
An attribute is renamed in adb's own code, which comes to the same as renaming it in the library.
"""

import asyncio
import contextlib
import gc
import pkgutil
import sys
from types import CodeType, FunctionType
from unittest import mock

import adb
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

THREAD = {"configurable": {"thread_id": "t"}}


def workload():
    def ask(text):
        return FakeListChatModel(responses=["asked "]).invoke(text).content + interrupt("?")

    graph = StateGraph(str).add_node(ask).add_edge(START, "ask").compile(checkpointer=InMemorySaver())
    graph.invoke("", THREAD)
    return asyncio.run(graph.ainvoke(Command(resume="twice"), THREAD))


@contextlib.contextmanager
def removed(path):
    place, name = path.rsplit(".", 1)
    with mock.patch.object(pkgutil.resolve_name(place), name, None):
        yield


def reordered(path):
    def function(self, other, arguments):
        raise AssertionError("the library is never to call this")

    return mock.patch(path, function)


def with_name_changed(code, name):
    constants = [with_name_changed(one, name) if type(one) is CodeType else one for one in code.co_consts]
    names = [f"{one}_v2" if one == name else one for one in code.co_names]
    return code.replace(co_consts=tuple(constants), co_names=tuple(names))


@contextlib.contextmanager
def renamed(name):
    originals = {function: function.__code__ for function in TAPS}
    for function, code in originals.items():
        function.__code__ = with_name_changed(code, name)
    yield
    for function, code in originals.items():
        function.__code__ = code


def record(label, change, *, lasts):
    print(f"== {label}", file=sys.stderr, flush=True)
    with contextlib.ExitStack() as changes:
        changes.enter_context(change)
        with adb.record(f"{label}.adb"):
            if not lasts:
                changes.close()
            assert workload() == "asked twice", label


record("unchanged", contextlib.nullcontext(), lasts=False)
MODULES = ("adb._taps.runs", "adb._taps.tasks", "adb._taps.payloads", "adb._taps.topology")
TAPS = [one for one in gc.get_objects() if type(one) is FunctionType and one.__globals__.get("__name__") in MODULES]
for label in sys.argv[1:]:
    way, subject = label.split()
    record(label, globals()[way](subject), lasts=way == "renamed")
