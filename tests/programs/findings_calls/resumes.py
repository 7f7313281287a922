"""Calls that ran again when a node was resumed, and their twins that did not."""

import asyncio

from kit import ASK, THREAD, calls, expect, healthy, line_of, model, react, weather
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.types import Command, interrupt

KIND = "repeated-on-resume"


def pause_and_resume(graph, times=1):
    result = graph.invoke(ASK, THREAD)
    for _ in range(times):
        assert "__interrupt__" in result
        result = graph.invoke(Command(resume=True), THREAD)


def saved(*nodes):
    return line_of(*nodes, checkpointer=InMemorySaver())


@expect(
    (KIND, "model `Scripted` in node `plan`", "gave 'Oslo', but on resume it gave 'Rome'", "had shown 'Oslo'"),
    (KIND, "tool `weather`", "{'city': 'Oslo'}", "{'city': 'Rome'}"),
    also_without_lines=True,
)
def before_the_interrupt():
    llm = model("Oslo", "Rome")

    def plan(state):
        city = llm.invoke("Pick a city.").content
        weather.invoke({"city": city})
        interrupt(city)

    pause_and_resume(saved(plan))


@healthy
def after_the_interrupt():
    def plan(state):
        interrupt("Go on?")
        weather.invoke({"city": model("Oslo").invoke("Pick a city.").content})

    pause_and_resume(saved(plan))


@healthy
def in_an_earlier_node():
    def plan(state):
        weather.invoke({"city": "Oslo"})

    def approve(state):
        interrupt("Go on?")
        weather.invoke({"city": "Oslo"})

    pause_and_resume(saved(plan, approve))


@expect(also_without_lines=True)
def passed_over_on_resume():
    known = {}

    def plan(state):
        if not known:
            known["Oslo"] = weather.invoke({"city": "Oslo"})
        interrupt(known)
        weather.invoke({"city": "Rome"})

    pause_and_resume(saved(plan))


@expect((KIND, "`weather`", "did the same"))
def between_two_interrupts():
    async def plan(state):
        interrupt("Look it up?")
        interrupt(await weather.ainvoke({"city": "Oslo"}))

    async def converse(graph):
        for given in (ASK, Command(resume=True), Command(resume=True)):
            await graph.ainvoke(given, THREAD)

    asyncio.run(converse(saved(plan)))


@expect((KIND, "`weather` in node `outer`"), (KIND, "`weather` in node `inner` (under `outer`)"))
def on_both_sides_of_a_subgraph():
    def done(state):
        model("Once.").invoke("Speak.")

    def inner(state):
        interrupt(weather.invoke({"city": "Rome"}))

    def outer(state):
        weather.invoke({"city": "Oslo"})
        line_of(done, inner).invoke(state)

    pause_and_resume(saved(outer))


@expect((KIND, "`weather` in node `flow`"))
def in_an_entrypoint():
    @entrypoint(checkpointer=InMemorySaver())
    def flow(_):
        return interrupt(weather.invoke({"city": "Oslo"}))

    pause_and_resume(flow)


@healthy
def in_a_task():
    @task
    def look_up(city):
        return weather.invoke({"city": city})

    @entrypoint(checkpointer=InMemorySaver())
    def flow(_):
        return [interrupt(look_up(city).result()) for city in ("Oslo", "Rome")]

    pause_and_resume(flow, times=2)


@tool
def book(city: str) -> str:
    """Book a trip, if the human agrees."""
    return "booked" if interrupt(city) else "declined"


def both_tools():
    return AIMessage(
        "", tool_calls=[*calls("weather", {"city": "Oslo"}).tool_calls, *calls("book", {"city": "Oslo"}).tool_calls]
    )


@healthy
def a_tool_that_interrupts():
    pause_and_resume(create_agent(model(both_tools(), "Booked."), [weather, book], checkpointer=InMemorySaver()))


@expect((KIND, "`weather` in node `tools`"))
def beside_a_tool_that_interrupts():
    graph = react(model(both_tools(), "Booked."), [weather, book], checkpointer=InMemorySaver())
    pause_and_resume(graph.with_config(max_concurrency=1))


@expect((KIND, "model `Scripted` in node `tools`"))
def within_a_tool_that_interrupts():
    drafts = model("Dear Ada", "Hi Ada")

    @tool
    def write_letter() -> str:
        """Write a letter, and have it approved."""
        return str(interrupt(drafts.invoke("Write to Ada.").content))

    pause_and_resume(
        create_agent(model(calls("write_letter", {}), "Sent."), [write_letter], checkpointer=InMemorySaver())
    )


@healthy
def on_two_threads():
    def plan(state):
        interrupt(weather.invoke({"city": "Oslo"}))

    graph = saved(plan)
    for thread in ("one", "two", "two"):
        graph.invoke(ASK, {"configurable": {"thread_id": thread}})
