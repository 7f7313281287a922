"""Three couriers at once, in a loop. Each leaves a file when its tool has run."""

import asyncio
import operator
from pathlib import Path
from typing import Annotated, TypedDict

from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from langgraph.types import Send


class State(TypedDict):
    order: str
    towns: list[str]
    delivered: Annotated[list[str], operator.add]


@tool
async def deliver(town: str) -> str:
    """Bring a parcel to a town."""
    Path(f"at {town}").touch()
    return town.upper()


async def plan(state):
    towns = state["order"].split()
    return {"towns": towns}  # planned


async def courier(job):
    town = job["town"]  # setting out
    await asyncio.sleep(0.01 * len(town))  # on the road
    receipt = await deliver.ainvoke({"town": town})  # arriving
    return {"delivered": [receipt]}


builder = StateGraph(State).add_node(plan).add_node(courier).add_edge(START, "plan")
builder.add_conditional_edges(
    "plan", lambda state: [Send("courier", {"town": it}) for it in state["towns"]], ["courier"]
)
graph = builder.compile()
