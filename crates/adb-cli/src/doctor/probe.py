"""What `adb doctor` records: a graph with one of each thing that adb taps. It prints which fast paths work."""

import importlib.util
import json
import operator
import sys
from typing import Annotated, Any, TypedDict

from adb import _native


class State(TypedDict):
    notes: Annotated[list[str], operator.add]


def run_graph() -> None:
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.tools import tool
    from langgraph.config import get_store
    from langgraph.graph import END, START, StateGraph
    from langgraph.store.memory import InMemoryStore
    from langgraph.types import RetryPolicy

    model, failures = GenericFakeChatModel(messages=iter(["well"])), [ConnectionError()]

    @tool
    def look() -> str:
        """Look at the patient."""
        return "seen"

    def examine(state: State) -> dict[str, Any]:
        if failures:
            raise failures.pop()
        get_store().put(("doctor",), "visit", {"number": 1})
        return {"notes": [look.invoke({}), model.invoke("How are you?").content]}

    builder = StateGraph(State).add_node(examine, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    builder.add_edge(START, "examine").add_conditional_edges("examine", lambda _: END)
    builder.compile(store=InMemoryStore()).invoke({"notes": []})


print(json.dumps({"executable": sys.executable, "fast_paths": _native.fast_paths()}), flush=True)
if importlib.util.find_spec("langgraph") is not None:
    run_graph()
