"""Errors that were caught and forgotten, and their twins that were retried."""

import asyncio
import operator
from contextlib import suppress
from typing import Annotated, TypedDict

from kit import ASK, calls, expect, flaky_tool, healthy, line_of, model, react, weather
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, ToolRetryMiddleware, wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import StructuredTool, ToolException, tool
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Send
from providers import openai

KIND = "swallowed-error"


@expect((KIND, "`weather`", "node `tools`", "KeyError", "Atlantis", "the model was told"), also_without_lines=True)
def by_tool_node():
    react(model(calls("weather", {"city": "Atlantis"}), "No idea."), [weather]).invoke(ASK)


@healthy
def corrected_by_the_model():
    llm = model(calls("weather", {"city": "Olso"}), calls("weather", {"city": "Oslo"}), "Cold.")
    react(llm, [weather]).invoke(ASK)


@expect((KIND, "KeyError", "Atlantis", "in `weather` (kit.py:"))
def beside_a_call_that_succeeds():
    llm = model(calls("weather", {"city": "Atlantis"}, {"city": "Oslo"}), "Cold.")
    asyncio.run(react(llm, [weather]).ainvoke(ASK))


@expect((KIND, "ValidationError", "city: Field required", "{'town': 'Oslo'}"))
def with_invalid_arguments():
    create_agent(model(calls("weather", {"town": "Oslo"}), "No idea."), [weather]).invoke(ASK)


@expect((KIND, "KeyError", "`keep_going` (swallowed.py:", "told 'Unavailable.'"))
def by_middleware():
    @wrap_tool_call
    def keep_going(request, handler):
        try:
            return handler(request)
        except Exception:
            return ToolMessage("Unavailable.", tool_call_id=request.tool_call["id"])

    create_agent(model(calls("weather", {"city": "Ys"}), "No idea."), [weather], middleware=[keep_going]).invoke(ASK)


def cycle_over(cities, is_done):
    """Asks for the next city in each round, and notes None for one that fails."""

    def look(state):
        with suppress(KeyError):
            return [weather.invoke({"city": cities[len(state)]})]
        return [None]

    builder = StateGraph(Annotated[list, operator.add]).add_node(look).add_edge(START, "look")
    builder.add_conditional_edges("look", lambda state: END if is_done(state) else "look").compile().invoke([])


@healthy
def retried_by_the_graph_with_another_argument():
    cycle_over(["Olso", "Oslo"], lambda answers: answers[-1])


@expect((KIND, "Atlantis"))
def skipped_by_a_graph_that_goes_through_items():
    cycle_over(["Oslo", "Atlantis", "Rome"], lambda answers: len(answers) == 3)


def stock(sku: str) -> str:
    """Count what is in stock."""
    raise ToolException(f"no such product: {sku}")


@expect(
    (KIND, "`stock`", "ToolException('no such product: mug')", "tool's own error handling"), also_without_lines=True
)
def by_the_tool_itself():
    handled = StructuredTool.from_function(stock, handle_tool_error=True)
    react(model(calls("stock", {"sku": "mug"}), "No idea."), [handled]).invoke(ASK)


@expect((KIND, "ToolException", "node `count`"), also_without_lines=True)
def by_a_tool_that_is_called_directly():
    def count(state):
        StructuredTool.from_function(stock, handle_tool_error="0").invoke({"sku": "mug"})

    line_of(count).invoke(ASK)


@expect((KIND, "`stock`", "ValidationError"), also_without_lines=True)
def by_the_tools_validation_handler():
    handled = StructuredTool.from_function(stock, handle_validation_error=True)
    react(model(calls("stock", {}), "No idea."), [handled]).invoke(ASK)


@healthy
def a_tool_that_copes_within():
    @tool
    def forecast(city: str) -> str:
        """Look up the forecast."""
        try:
            return weather.func(city)
        except KeyError:
            return "No such city."

    react(model(calls("forecast", {"city": "Ys"}), "No such city."), [forecast]).invoke(ASK)


@expect((KIND, "node `survey`", "Atlantis", "`survey` (swallowed.py:"))
def by_a_loop_over_items():
    def survey(state):
        for city in ("Atlantis", "Oslo"):
            try:
                weather.invoke({"city": city})
            except KeyError:
                continue

    line_of(survey).invoke(ASK)


@expect((KIND, "node `survey`", "Atlantis"))
def by_a_loop_that_has_a_model_sum_up_each_item():
    def survey(state):
        for city in ("Atlantis", "Oslo"):
            report = "unknown"
            with suppress(KeyError):
                report = weather.invoke({"city": city})
            model("Noted.").invoke(f"Sum up: {report}")

    line_of(survey).invoke(ASK)


@healthy
def corrected_by_a_model_that_writes_the_argument():
    def survey(state):
        with suppress(KeyError):
            weather.invoke({"city": "Olso"})
        weather.invoke({"city": model("Oslo").invoke("That failed. Spell it again.").content})

    line_of(survey).invoke(ASK)


@expect((KIND, "node `survey`", "Atlantis"))
def by_a_helper_that_is_called_for_each_item():
    async def look_up(city):
        for _ in range(2):
            with suppress(KeyError):
                return await weather.ainvoke({"city": city})

    async def survey(state):
        await look_up("Atlantis")
        await look_up("Oslo")

    asyncio.run(line_of(survey).ainvoke(ASK))


@expect((KIND, "node `survey`", "Atlantis"))
def before_a_call_on_another_line():
    def survey(state):
        with suppress(KeyError):
            weather.invoke({"city": "Atlantis"})
        weather.invoke({"city": "Oslo"})

    line_of(survey).invoke(ASK)


@expect((KIND, "node `look_up`", "Atlantis"))
def in_one_of_parallel_tasks():
    class Cities(TypedDict):
        found: Annotated[list, operator.add]

    def look_up(city):
        model("Certainly.").invoke(city)
        with suppress(KeyError):
            return {"found": [weather.invoke({"city": city})]}

    builder = StateGraph(Cities).add_node(look_up)
    builder.add_conditional_edges(START, lambda state: [Send("look_up", city) for city in ("Atlantis", "Oslo")])
    builder.compile().invoke({"found": []}, {"max_concurrency": 1})


@expect((KIND, "model `ChatOpenAI`", "node `answer`", "503", "overloaded"))
def of_a_provider():
    def answer(state):
        try:
            return {"messages": [llm.invoke(state["messages"])]}
        except Exception:
            return {"messages": [("ai", "Sorry.")]}

    with openai(503) as llm:
        line_of(answer).invoke(ASK)


@expect((KIND, "TimeoutError", "node `digest`"))
def of_one_prompt_in_a_batch():
    def digest(state):
        llm = model(TimeoutError(), "b", "c")
        llm.batch(["Sum up A.", "Sum up B.", "Sum up C."], {"max_concurrency": 1}, return_exceptions=True)

    line_of(digest).invoke(ASK)


@expect((KIND, "TimeoutError", "`with_fallbacks` caught it"))
def by_a_stock_fallback():
    def answer(state):
        model(TimeoutError()).with_fallbacks([RunnableLambda(lambda _: "Sorry.")]).invoke(state["messages"])

    line_of(answer).invoke(ASK)


@expect((KIND, "TimeoutError", "node `model`"), (KIND, "ConnectionError", "`fetch`"))
def after_every_retry_failed():
    retries = [
        ModelRetryMiddleware(max_retries=1, initial_delay=0),
        ToolRetryMiddleware(max_retries=1, initial_delay=0),
    ]
    create_agent(model(TimeoutError(), TimeoutError()), middleware=retries).invoke(ASK)
    create_agent(model(calls("fetch", {"page": 1}), "No idea."), [flaky_tool(2)], middleware=retries).invoke(ASK)


@expect((KIND, "ConnectionError", "error handler"))
def by_an_error_handler():
    builder = StateGraph(MessagesState).add_edge(START, "load")
    builder.add_node("load", lambda state: flaky_tool(1).invoke({"page": 1}), error_handler=lambda state: {})
    builder.compile().invoke(ASK)


@expect((KIND, "node `load`", "ConnectionError", "`flow`"))
def by_an_entrypoint():
    @task
    def load():
        return flaky_tool(1).invoke({"page": 1})

    @entrypoint()
    def flow(_):
        try:
            return load().result()
        except ConnectionError:
            return None

    flow.invoke(1)


@expect((KIND, "`report`", "KeyError"))
def of_a_tool_within_a_tool():
    @tool
    def report() -> str:
        """Write a report."""
        return weather.invoke({"city": "Ys"})

    react(model(calls("report", {}), "No idea."), [report]).invoke(ASK)


@expect(("crash", "KeyError"))
def not_if_it_ended_the_run():
    with suppress(KeyError):
        create_agent(model(calls("weather", {"city": "Ys"})), [weather]).invoke(ASK)


@expect((KIND, "KeyError"))
def though_a_later_run_succeeds():
    react(model(calls("weather", {"city": "Ys"}), "No idea."), [weather]).invoke(ASK)
    react(model(calls("weather", {"city": "Oslo"}), "Cold."), [weather]).invoke(ASK)
