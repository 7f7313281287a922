"""Sends itself a signal as each function of adb's taps is first called, and checks that its exception arrives."""

import contextlib
import logging
import signal
import sys

import adb
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore


def node(key, *, store):
    store.put(("notes",), key, {})
    logger.warning("stored")


def time_out(*_):
    raise TimeoutError


def is_tap(frame):
    # Python ignores what is raised while it closes a generator or calls a weak reference back.
    return frame.f_globals["__name__"].startswith("adb._taps") and not frame.f_code.co_name.startswith("<")


def interrupt(number, exception):
    done = set()

    def profile(frame, event, _):
        if event == "call" and is_tap(frame) and (place := (frame.f_code, frame.f_back.f_code)) not in done:
            done.add(place)
            signal.raise_signal(number)

    while True:
        count = len(done)
        with contextlib.suppress(exception):
            sys.setprofile(profile)
            graph.invoke("key")
            sys.setprofile(None)
            assert len(done) == count, f"{exception.__name__} was lost"
            return count


logger = logging.Logger("quiet")
logger.addHandler(logging.NullHandler())
graph = StateGraph(str).add_node(node).add_edge(START, "node").compile(store=InMemoryStore(), name="graph")
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, time_out)
with adb.record(lines=False):
    print(min(interrupt(signal.SIGINT, KeyboardInterrupt), interrupt(signal.SIGALRM, TimeoutError)))
    graph.invoke("last")
