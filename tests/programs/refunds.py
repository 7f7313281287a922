"""A support agent for comparing runs. Each environment variable changes one thing about it."""

import os
from typing import Annotated, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph
from langgraph.graph.message import add_messages
from langgraph.prebuilt import ToolNode, tools_condition

RULES = os.getenv("RULES", "You handle refunds. Be brief and never promise a date.")
LIMIT = int(os.getenv("LIMIT", "100"))
FIRST = int(os.getenv("FIRST", "0"))
ORDERS = {"A-1": int(os.getenv("TOTAL", "40")), "B-2": 15}
CUSTOMERS = {} if os.getenv("FORGET") else {"ada": "gold"}


class State(TypedDict):
    messages: Annotated[list, add_messages]
    customer: str
    tier: str
    amount: int


@tool
def look_up(order: str) -> int:
    """The total of an order."""
    return ORDERS[order]


def asks_for(order):
    call = {"name": "look_up", "args": {"order": order}, "id": os.urandom(3).hex()}
    return AIMessage("", tool_calls=[call], usage_metadata={"input_tokens": 9, "output_tokens": 1, "total_tokens": 10})


replies = [asks_for(order) for order in os.getenv("ASKS", "A-1").split()]
model = GenericFakeChatModel(messages=iter([*replies, AIMessage(os.getenv("ANSWER", "I will refund that order."))]))


def greet(state):
    return {"tier": CUSTOMERS[state["customer"]]}


def agent(state):
    return {"messages": [model.invoke([SystemMessage(RULES), *state["messages"][FIRST:]])]}


def price(state):
    amount = 50
    if state["tier"] == "gold":
        amount += 10
    return {"amount": amount}


def route(state):
    if state["amount"] > LIMIT:
        return "review"
    return "pay"


builder = StateGraph(State)
builder.add_sequence([greet, agent])
builder.add_node("tools", ToolNode([look_up]))
builder.add_node(price)
builder.add_node("review", lambda state: {})
builder.add_node("pay", lambda state: {})
builder.add_conditional_edges("agent", tools_condition, {"tools": "tools", END: "price"})
builder.add_edge("tools", "agent")
builder.add_conditional_edges("price", route)
if os.getenv("SCREEN"):
    builder.add_node("screen", lambda state: {})
    builder.add_edge("screen", "greet")
builder.add_edge(START, "screen" if os.getenv("SCREEN") else "greet")
builder.compile().invoke({"messages": [HumanMessage(os.getenv("REQUEST", "Refund my order"))], "customer": "ada"})
