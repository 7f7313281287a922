"""Runs as they are meant to go, in which no rule of any kind may find anything."""

import asyncio
import operator
from contextlib import suppress
from itertools import count
from typing import Annotated, TypedDict

from deepagents import create_deep_agent
from kit import ASK, THREAD, calls, expect, flaky_tool, healthy, line_of, model, weather
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    TodoListMiddleware,
    ToolCallLimitMiddleware,
    ToolRetryMiddleware,
)
from langchain_core.prompts import ChatPromptTemplate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, RetryPolicy, Send, interrupt
from providers import openai

OSLO = {"city": "Oslo"}
TODOS = {"todos": [{"content": "Look it up", "status": "in_progress"}]}


@expect(also_without_lines=True)
def an_agent_over_several_turns():
    llm = model(calls("write_todos", TODOS), calls("weather", OSLO, {"city": "Rome"}), "Cold.", "Sent.")
    middleware = [TodoListMiddleware(), PIIMiddleware("email"), ToolCallLimitMiddleware(run_limit=5)]
    agent = create_agent(llm, [weather], system_prompt="Help.", middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke(ASK, THREAD)
    asyncio.run(agent.ainvoke({"messages": [("user", "Mail it to ada@example.com")]}, THREAD))


@healthy
def an_agent_that_retries():
    middleware = [ModelRetryMiddleware(initial_delay=0), ToolRetryMiddleware(initial_delay=0)]
    with openai(503, ("fetch", '{"page": 1}'), 429, "Done.") as llm:
        create_agent(llm, [flaky_tool(2)], middleware=middleware).invoke(ASK)


@healthy
def an_agent_that_falls_back():
    with openai("Cold.") as spare:
        create_agent(model(TimeoutError()), middleware=[ModelFallbackMiddleware(spare)]).invoke(ASK)


@healthy
def an_agent_under_review():
    llm = model(*(calls("weather", args) for args in ({"town": "Oslo"}, {"city": "Ys"}, OSLO)), "Cold.")
    review = HumanInTheLoopMiddleware({"weather": True})
    agent = create_agent(llm, [weather], middleware=[review], checkpointer=InMemorySaver())
    agent.invoke(ASK, THREAD)
    edit = {"type": "edit", "edited_action": {"name": "weather", "args": {"city": "Rome"}}}
    for decision in ({"type": "approve"}, edit, {"type": "reject", "message": "Enough."}):
        result = agent.invoke(Command(resume={"decisions": [decision]}), THREAD)
    assert result["messages"][-1].content == "Cold."


@healthy
def a_deep_agent():
    def analyst(name):
        llm = model(calls("weather", OSLO), "It is 4 degrees.")
        return {"name": name, "description": "Looks up.", "system_prompt": "Look.", "model": llm, "tools": [weather]}

    lead = model(
        calls("read_file", {"file_path": "/notes.md"}),
        calls("write_todos", TODOS),
        calls("task", *({"subagent_type": name, "description": f"Ask {name}."} for name in ("one", "two"))),
        calls("write_file", {"file_path": "/notes.md", "content": "cold"}),
        calls("edit_file", {"file_path": "/notes.md", "old_string": "cold", "new_string": "4 degrees"}),
        "Cold.",
    )
    subagents = [analyst("one") | {"interrupt_on": {"weather": True}}, analyst("two")]
    agent = create_deep_agent(
        model=lead, subagents=subagents, middleware=[TodoListMiddleware()], checkpointer=InMemorySaver()
    )
    assert "__interrupt__" in agent.invoke(ASK, THREAD)
    result = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert "4 degrees" in str(result["files"])


@healthy
def map_and_reduce():
    class Digest(TypedDict):
        parts: Annotated[list, operator.add]
        digest: str

    def summarise(topic):
        return {"parts": [model(f"News of {topic}.").invoke(f"Sum up {topic}.").content]}

    def merge(state):
        return {"digest": model("All is well.").invoke(state["parts"]).content}

    builder = StateGraph(Digest).add_node(summarise).add_node(merge).add_edge("summarise", "merge")
    builder.add_conditional_edges(START, lambda state: [Send("summarise", topic) for topic in ("rates", "port", "tea")])
    builder.compile().invoke({"parts": []})


@expect(also_without_lines=True)
def a_retry_policy():
    fetch, llm, pages = flaky_tool(1), model(ConnectionError(), "Done."), count()

    def load(state):
        return {"messages": [llm.invoke(fetch.invoke({"page": next(pages)}))]}

    builder = StateGraph(MessagesState).add_node(load, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    builder.add_edge(START, "load").compile().invoke(ASK)


@healthy
def runnables_that_retry_and_fall_back():
    def asking(words, llm):
        return ChatPromptTemplate([("user", words)]) | llm

    def load(state):
        flaky_tool(2).with_retry(wait_exponential_jitter=False).invoke({"page": 1})
        weather.with_fallbacks([flaky_tool(0)]).invoke({"city": "Ys", "page": 1})
        model(TimeoutError(), "Cold.").with_retry(wait_exponential_jitter=False).invoke("Oslo?")
        asking("Think about {city}.", model(TimeoutError())).with_fallbacks([asking("{city}?", model("Hot."))]).invoke(
            OSLO
        )

    line_of(load).invoke(ASK)


@healthy
def retry_loops_by_hand():
    def load(state):
        fetch, llm = flaky_tool(2), model(ValueError("too long"), "Cold.")
        for _ in range(3):
            try:
                page = fetch.invoke({"page": 1})
                break
            except ConnectionError:
                continue
        try:
            llm.invoke(f"Sum up {page}, and do so at length.")
        except ValueError:
            llm.invoke(f"Sum up {page}")

    line_of(load).invoke(ASK)


@healthy
def retry_loops_that_vary_the_call():
    def load(state):
        for spellings in (("Olso", "Osol", "Oslo"), ("Roma", "Rome", "Rom")):
            for city in spellings:
                with suppress(KeyError):
                    weather.invoke({"city": city})
                    break
        llm, attempt = model(TimeoutError(), "Cold."), 0
        while True:
            try:
                return {"messages": [llm.invoke(f"Attempt {attempt}: Oslo?")]}
            except TimeoutError:
                attempt += 1

    line_of(load).invoke(ASK)


@healthy
def retries_by_way_of_the_graph():
    class Attempts(TypedDict, total=False):
        city: str
        error: str

    llm = model("Olso", "Oslo")

    def guess(state):
        return {"city": llm.invoke(f"Name a city. {state.get('error', '')}").content}

    def look_up(state):
        try:
            weather.invoke({"city": state["city"]})
        except KeyError as error:
            return {"error": f"{error} is none."}
        return {"error": ""}

    builder = StateGraph(Attempts).add_sequence([guess, look_up]).add_edge(START, "guess")
    builder.add_conditional_edges("look_up", lambda state: "guess" if state["error"] else END).compile().invoke({})


@healthy
def a_retry_that_a_human_allows():
    fetch = flaky_tool(1)

    def load(state):
        try:
            fetch.invoke({"page": 1})
        except ConnectionError:
            interrupt("Try again?")

    graph = line_of(load, checkpointer=InMemorySaver())
    graph.invoke(ASK, THREAD)
    graph.invoke(Command(resume=True), THREAD)
