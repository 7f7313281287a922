import asyncio
import json
from contextlib import suppress

from kit import RETRY, THREAD, State, agent, calling, finish, graph, idle, saved
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


def broken(state):
    raise ValueError("broken")


def flaky_graph():
    failures = [ConnectionError("flaky")]

    def flaky(state):
        if failures:
            raise failures.pop()

    return graph([flaky]).compile()


def alone(node, **options):
    return StateGraph(State).add_node("node", node, **options).add_edge(START, "node").compile()


def in_a_helper():
    """crash: `read` raised KeyError('name') in `look_up` at crash.py:…`return table["name"]"""

    def look_up(table):
        with suppress(KeyError):
            table["other"]
        return table["name"]  # look

    def read(state):
        return look_up({})

    graph([read]).compile().invoke({})


def in_a_helper_without_lines():
    """crash: `read` raised KeyError('name') in `look_up` at crash.py:"""
    in_a_helper()


async def in_a_library_two_graphs_deep():
    """crash: `parse` raised JSONDecodeError(…`return json.loads("{")"""

    async def parse(state):
        return json.loads("{")  # look

    await alone(alone(graph([parse]).compile())).ainvoke({})


def in_a_router():
    """crash: `idle` returned, and then routing from it raised KeyError('text') in `route`"""

    def route(state):
        return state["text"]  # look

    graph([idle]).add_conditional_edges("idle", route).compile().invoke({})


def by_an_answer_that_is_not_in_the_path_map():
    """crash: The router of `idle` gave an answer that names no destination…KeyError('stop')"""
    graph([idle]).add_conditional_edges("idle", lambda _: "stop", {"again": "idle"}).compile().invoke({})


def by_a_return_that_is_no_update():
    """crash: `node` returned, and then writing its result raised InvalidUpdateError('Expected dict, got done')"""
    alone(lambda _: "done").invoke({})


def in_a_reducer():
    """crash: TypeError(…after `write` in step 1"""

    def write(state):
        return {"log": "no list"}

    graph([write]).compile().invoke({})


def in_a_task():
    """crash: `divide[0]` raised ZeroDivisionError"""

    @task
    def divide(number):
        return 1 / number  # look

    @entrypoint()
    def flow(number):
        return divide(number).result()

    flow.invoke(0)


def newest_in_a_tool():
    """crash: `tools…` raised ValueError('broken') in `broken`"""

    @tool(description="Fails.")
    def fail():
        broken({})

    agent(calling(fail), [fail]).invoke({"messages": "Try"})


def wrapped():
    """crash: `node` raised RuntimeError('no luck')…ValueError('broken')"""

    def call(state):
        try:
            alone(broken).invoke(state)
        except ValueError as error:
            raise RuntimeError("no luck") from error  # look

    alone(call).invoke({})


def caught_by_the_script():
    """crash: `node` raised ValueError('broken')"""
    with suppress(ValueError):
        alone(broken).invoke({})


def out_of_retries():
    """crash: `node` raised ConnectionError('down')"""

    def down(state):
        raise ConnectionError("down")  # look

    alone(down, retry_policy=RETRY).invoke({})


def retried():
    """Healthy."""
    alone(flaky_graph(), retry_policy=RETRY).invoke({})


def retried_as_a_whole():
    """Healthy."""
    flaky_graph().with_retry(wait_exponential_jitter=False).invoke({})


def newest_handled():
    """Healthy."""
    alone(alone(broken), error_handler=finish).invoke({})


def interrupted():
    """Healthy."""

    def ask(state):
        interrupt("?")

    app = saved(graph([graph([ask]).compile(name="child")]))
    app.invoke({}, THREAD)
    app.invoke(Command(resume=1), THREAD)


def left_for_the_parent():
    """Healthy."""
    alone(alone(lambda _: Command(graph=Command.PARENT, update={"count": 1}))).invoke({})


def stream_closed():
    """Healthy."""
    stream = graph([idle, finish]).compile().stream({})
    next(stream)
    stream.close()


async def cancelled():
    """Healthy."""
    begun = asyncio.Event()

    async def wait(state):
        begun.set()
        await asyncio.Event().wait()

    running = asyncio.create_task(alone(wait).ainvoke({}))
    await begun.wait()
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running


def stopped_by_the_user():
    """Healthy."""

    def wait(state):
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        alone(wait).invoke({})
