"""Sorts a mail in a subgraph, looks it up, and routes on the verdict. Every real call prints `real`."""

import operator
import sys
from typing import Annotated, TypedDict

from langchain_core.language_models import SimpleChatModel
from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command


class Judge(SimpleChatModel):
    @property
    def _llm_type(self):
        return "judge"

    def _call(self, messages, stop=None, run_manager=None, **kwargs):
        print("real")
        return "ham"


class State(TypedDict, total=False):
    verdict: str
    score: int
    rounds: Annotated[list, operator.add]


@tool
def reputation(sender: str) -> int:
    """Scores a sender."""
    print("real")
    return 7


def classify(state):
    return {"verdict": Judge().invoke("Spam or ham?").content}  # classify


def count(state):
    update = [("rounds", [len(state["rounds"])]), ("rounds", [])]
    return Command(update=update, goto="count" if len(state["rounds"]) < 2 else "look_up")


def look_up(state):
    return {"score": reputation.invoke("ann")}  # look up


inner = StateGraph(State)
inner.add_node(classify)
inner.add_node("discard", lambda state: print("discarded"))
inner.add_edge(START, "classify")
inner.add_conditional_edges("classify", lambda state: "discard" if state["verdict"] == "spam" else END)

outer = StateGraph(State)
outer.add_sequence([("sort", inner.compile()), count])
outer.add_node(look_up)
outer.add_edge(START, "sort")
print(outer.compile().invoke({"rounds": []}))
sys.exit(int(sys.argv[1]) if sys.argv[1:] else 0)
