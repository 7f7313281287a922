"""Graphs, with one route for each way that a value travels between nodes. See plain.py."""

import asyncio
import operator
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.language_models import FakeListChatModel, FakeMessagesListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel


def ask(value):
    return value


def in_a_row(schema, *nodes, **options):
    return StateGraph(schema).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile(**options)


def merge(old, new):
    return {**old, **new}  # merged


def shout(old, new):
    return new.upper()  # shouted


class State(TypedDict, total=False):
    city: str
    count: int
    facts: Annotated[list, operator.add]
    notes: Annotated[dict, merge]
    title: Annotated[str, shout]


@tool
def weather(city: str) -> str:
    """Report the weather."""
    ask(city)  # ask tool argument
    report = f"{city} is mild"  # tool built
    return report  # tool returned


def research(state):
    found = weather.invoke({"city": state["city"]})  # tool called
    return {"facts": [found, 1], "notes": {"a": 1}, "title": "quiet words"}  # research wrote


def revise(state):
    return Command(update={"facts": [1], "notes": {"b": 1}, "count": 1})  # revise wrote


def report(state):
    ask(state["facts"][0])  # ask tool result
    ask(state["facts"][1])  # ask earlier item
    ask(state["facts"][2])  # ask later item
    ask(state["notes"]["a"])  # ask merged
    ask(state["title"])  # ask computed by reducer
    chain = ChatPromptTemplate([("user", "{fact}")]) | FakeListChatModel(responses=["Nice."]) | StrOutputParser()
    answer = chain.invoke({"fact": state["facts"][0]})  # chain called
    ask(answer)  # ask chain


in_a_row(State, research, revise, report).invoke({"city": "Lisbon"})  # reducers invoked


def fan_out(state):
    return [Send("work", {"count": number}) for number in (1, 2, 3)]  # sent


async def work(state):
    if state["count"] == 2:
        ask(state["count"])  # ask sent
        return {"facts": ["same"]}  # second wrote
    return {"facts": ["same"]}


def collect(state):
    ask(state["facts"][1])  # ask parallel


builder = StateGraph(State).add_node(work).add_node(collect).add_edge("work", "collect")
asyncio.run(builder.add_conditional_edges(START, fan_out).compile().ainvoke({"facts": []}))


class Model(BaseModel):
    city: str = ""
    count: int = 0


def outer(state):
    return {"city": "Faro"}  # outer wrote


def inner(state):
    ask(state.city)  # ask subgraph input
    return {"count": 8}  # inner wrote


def after(state):
    ask(state.count)  # ask subgraph output
    result = child.invoke({"city": "Braga"})  # child invoked
    ask(result["count"])  # ask invoked subgraph


child = in_a_row(Model, inner)
builder = StateGraph(Model).add_sequence([outer, ("child", child), after]).add_edge(START, "outer")
builder.compile().invoke({})


def escalate(state):
    return Command(graph=Command.PARENT, update={"city": "Beja"}, goto="land")  # parent wrote


def land(state, config):
    ask(state["city"])  # ask parent
    ask(config["configurable"]["user"])  # ask config


builder = StateGraph(State).add_node("child", in_a_row(State, escalate)).add_node(land).add_edge(START, "child")
builder.compile().invoke({}, {"configurable": {"user": "ann"}})  # configured


def draft(state):
    return {"city": "Evora"}  # draft wrote


def approve(state):
    answer = interrupt("ok?")  # interrupted
    ask(answer)  # ask resume
    ask(state["city"])  # ask restored
    ask(state["count"])  # ask update_state


paused, thread = in_a_row(State, draft, approve, checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
paused.invoke({}, thread)
paused.update_state(thread, {"count": 5})  # updated
paused.invoke(Command(resume="yes"), thread)  # resumed


def remember(state, *, store):
    drink = "green tea"  # store born
    store.put(("users",), "ann", {"drink": drink})  # put


def recall(state, *, store):
    item = store.get(("users",), "ann")  # got
    ask(item.value["drink"])  # ask store
    hits = store.search(("users",))  # searched
    ask(hits[0].value["drink"])  # ask search
    store.put(("users",), "bob", {"drink": "coffee"})  # put another
    drinks = [hit.value["drink"] for hit in store.search(("users",))]
    ask(drinks)  # ask all hits


in_a_row(State, remember, recall, store=InMemoryStore()).invoke({})


@task
def scale(number, factor):
    ask(factor)  # ask task argument
    return number * 100  # task returned


@entrypoint(checkpointer=InMemorySaver())
def flow(start):
    factor = 3  # task factor
    future = scale(start, factor)  # task called
    scaled = future.result()  # task awaited
    ask(scaled)  # ask task result
    interrupt("more?")
    ask(scaled)  # ask task restored


flow.invoke(3, thread)  # flow invoked
flow.invoke(Command(resume=True), thread)


def add_one(items):
    return ["one"]  # root wrote


def see_root(items):
    ask(items[1])  # ask root
    return []


in_a_row(Annotated[list, operator.add], add_one, see_root).invoke(["zero"])


def tick(state):
    return {"count": state["count"] + 1}  # ticked


def again(state):
    if state["count"] < 30:
        return "tick"
    ask(state["count"])  # ask cycle
    return END


builder = StateGraph(State).add_node(tick).add_edge(START, "tick").add_conditional_edges("tick", again)
builder.compile().invoke({"count": 0}, {"recursion_limit": 50})  # cycle invoked


def tamper(state):
    state["facts"].append("smuggled")  # tampered


def notice(state):
    ask(state["facts"][0])  # ask tampered


in_a_row(State, tamper, notice).invoke({"facts": []})


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


@tool
def look_up(topic: str) -> dict:
    """Look something up."""
    ask(topic)  # ask requested
    return {"topic": topic, "summary": "a long and dull summary"}  # look_up returned


def scripted():
    call = {"name": "look_up", "args": {"topic": "owls"}, "id": "call_1"}
    return Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Done.")]))


model = scripted()


def agent(state):
    if len(state["messages"]) > 1:
        ask(state["messages"][-1].content)  # ask tool message
        ask(state["messages"][0].content)  # ask first message
    reply = model.invoke(state["messages"])  # agent asked
    return {"messages": [reply]}  # agent wrote


builder = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode([look_up])).add_edge(START, "agent")
builder.add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
builder.compile().invoke({"messages": [("user", "Tell me about owls")]})  # agent invoked

for update in in_a_row(State, outer).stream({}):  # streamed
    ask(update["outer"]["city"])  # ask stream

result = create_agent(scripted(), [look_up]).invoke({"messages": [("user", "And again")]})  # prebuilt invoked
ask(result["messages"][2].content)  # ask prebuilt


class Listed(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


@wrap_model_call
def passing_on(request, handler):
    return handler(request)  # passed on


for middleware in ([], [passing_on]):
    echo = create_agent(Listed(responses=[AIMessage("Owls?")]), [look_up], middleware=middleware)
    result = echo.invoke({"messages": [("user", "Owls?")]})  # echo invoked
    if middleware:
        ask(result["messages"][1].content)  # ask through middleware
    else:
        ask(result["messages"][1].content)  # ask listed reply


def distinct(old, new):
    return old + [item for item in new if item not in old]  # distinct


class Shared(MessagesState):
    seen: Annotated[list, distinct]
    notes: Annotated[list, operator.add]
    done: bool


def left(state):
    said = "Look left"  # left born
    return {"seen": ["owl"], "notes": ["west"], "messages": [("ai", said)]}  # left wrote


def right(state):
    said = "Look right"  # right born
    return {"seen": ["owl"], "notes": ["east"], "messages": said}  # right wrote


def finish(state):
    return {"done": True}  # finish wrote


def request(state):
    call = {"name": "look_up", "args": {"topic": "bats"}, "id": "call_2"}
    return {"messages": AIMessage("", tool_calls=[call])}  # request wrote


def review(state):
    ask(state["messages"][0].content)  # ask tuple message
    ask(state["messages"][1])  # ask text message
    ask(state["seen"][0])  # ask distinct
    ask(state["notes"])  # ask whole step
    state["done"] = "twice"  # review changed
    ask(state)  # reviewed


class Flag(TypedDict):
    done: bool


builder = StateGraph(Shared).add_node(left).add_node(right).add_edge(START, "left").add_edge(START, "right")
builder.add_sequence([("nested", in_a_row(Flag, finish)), request, ("tools", ToolNode([look_up])), review])
builder.add_edge(["left", "right"], "nested").compile().invoke({})
