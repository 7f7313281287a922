from contextlib import suppress
from itertools import count

from kit import Model, agent, finish, graph, idle
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.errors import GraphRecursionError
from langgraph.graph import END
from langgraph.types import Command

LIMIT = {"recursion_limit": 6}


def work(state):
    return {"text": "draft"}


def route(state):
    return "work" if state["count"] < 3 else END


def stuck():
    return graph([work]).add_conditional_edges("work", route).compile(name="stuck")


def by_a_lambda_without_lines():
    """
    endless-loop: The router of `work` was given `text` = 'draft'…chose `work`
    crash: GraphRecursionError
    """
    graph([work]).add_conditional_edges("work", lambda _: "work").compile().invoke({}, LIMIT)


def never_counted():
    """
    endless-loop: work → work…limit of 6…`route` read `count` = 0 and chose `work`…last 6 rounds: no node wrote it.
    crash: GraphRecursionError
    """
    stuck().invoke({"count": 0}, LIMIT)


def never_counted_without_lines():
    """
    endless-loop: `route` was given…`count` = 0
    crash: GraphRecursionError
    """
    never_counted()


async def counted_the_wrong_way():
    """
    endless-loop: work → check → work…read `count` = -3…`check` last wrote -3 to `count`
    crash: GraphRecursionError
    """

    async def check(state):
        return {"count": state["count"] - 1}

    await graph([work, check]).add_conditional_edges("check", route).compile().ainvoke({"count": 0}, LIMIT)


def edges_alone():
    """
    endless-loop: work → idle → work…no router
    crash: GraphRecursionError
    """
    graph([work, idle, work], [work, finish]).compile().invoke({}, LIMIT)


def edge_beside_a_router():
    """
    endless-loop: work → idle → work…chose `__end__`…the edge idle → work
    crash: GraphRecursionError
    """
    graph([work, idle, work]).add_conditional_edges("idle", route).compile().invoke({"count": 3}, LIMIT)


def by_command():
    """
    endless-loop: again → again…`again` read `text` = 'Done' and chose `again`
    crash: GraphRecursionError
    """

    def again(state):
        return Command(goto=END if state.get("text") == "done" else "again")

    graph([again]).compile().invoke({"text": "Done"}, LIMIT)


def in_a_subgraph():
    """
    endless-loop: work → work
    crash: GraphRecursionError
    """
    graph([idle, stuck()]).compile().invoke({"count": 0}, LIMIT)


def caught_by_a_node():
    """endless-loop: work → work"""

    def call(state):
        with suppress(GraphRecursionError):
            stuck().invoke(state)

    graph([call]).compile().invoke({"count": 0}, LIMIT)


def newest_agent():
    """
    endless-loop: model → tools → model…search({})
    crash: GraphRecursionError
    """

    @tool(description="Finds nothing.")
    def search():
        return "nothing"

    replies = (AIMessage("", tool_calls=[{"name": "search", "args": {}, "id": str(n)}]) for n in count())
    agent(Model(messages=replies), [search]).invoke({"messages": "Find it"}, LIMIT)


def too_long_a_line():
    """crash: GraphRecursionError"""
    graph([work, idle, finish]).compile().invoke({}, {"recursion_limit": 2})


def ends():
    """Healthy."""

    def work(state):
        return {"count": state["count"] + 1}

    graph([work]).add_conditional_edges("work", route).compile().invoke({"count": 0}, LIMIT)
