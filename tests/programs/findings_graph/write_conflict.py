from typing import Annotated, TypedDict

from kit import THREAD, State, finish, graph, idle, saved
from langgraph.channels import AnyValue, EphemeralValue
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt


def left(state):
    return {"text": "left", "log": [1]}


def right(state):
    return {"text": "right", "log": [2]}


def parallel():
    """
    write-conflict: In step 1, `left` wrote 'left' and `right` wrote 'right' to `text`, which has no reducer
    crash: InvalidUpdateError
    """
    graph([left], [right]).compile().invoke({})


async def sent():
    """
    write-conflict: `work[0]` wrote 0, `work[1]` wrote 1, `work[2]` wrote 2 and 7 more to `count`
    crash: InvalidUpdateError
    """

    async def work(number):
        return {"count": number}

    sends = [Send("work", number) for number in range(10)]
    await StateGraph(State).add_node(work).add_conditional_edges(START, lambda _: sends).compile().ainvoke({})


def sent_and_handed_back():
    """
    write-conflict: `work[0]` wrote 0 and `work[1]` wrote 1 to `count`, which has no reducer. The same goes for `text`.
    crash: InvalidUpdateError
    """
    sends = [Send("work", {"count": number, "text": "hi"}) for number in range(2)]
    StateGraph(State).add_node("work", lambda it: it).add_conditional_edges(START, lambda _: sends).compile().invoke({})


def whole_states_of_subgraphs():
    """
    write-conflict: `one` wrote 'hi' and `two` wrote 'hi' to `text`…`one` and `two` only handed back
    crash: InvalidUpdateError
    """
    one, two = (graph([idle]).compile(name=name) for name in ("one", "two"))
    graph([one], [two]).compile().invoke({"text": "hi"})


def inside_a_subgraph():
    """
    write-conflict: `left` wrote 'left' and `right` wrote 'right' to `text`
    crash: InvalidUpdateError
    """
    graph([graph([left], [right]).compile(name="child")]).compile().invoke({})


def twice_before_a_router():
    """
    write-conflict: `twice` wrote 1 and `twice` wrote 2 to `count`
    crash: `twice`…InvalidUpdateError
    """

    def twice(state):
        return [Command(update={"count": 1}), Command(update={"count": 2})]

    graph([twice]).add_conditional_edges("twice", lambda _: "__end__").compile().invoke({})


def across_a_resume():
    """
    write-conflict: `ask` wrote 'yes' and `left` wrote 'left' to `text`
    crash: InvalidUpdateError
    """

    def ask(state):
        return {"text": interrupt("?")}

    app = saved(graph([left], [ask]))
    app.invoke({}, THREAD)
    app.invoke(Command(resume="yes"), THREAD)


def ephemeral():
    """
    write-conflict: to `text`
    crash: InvalidUpdateError
    """

    class Passing(State):
        text: Annotated[str, EphemeralValue]

    graph([left], [right], schema=Passing).compile().invoke({})


def newest_overwritten_twice():
    """
    write-conflict: `one` wrote Overwrite(value=[1]…to `log`, which takes one `Overwrite` in a step
    crash: InvalidUpdateError
    """
    from langgraph.types import Overwrite

    def one(state):
        return {"log": Overwrite([1])}

    def two(state):
        return {"log": Overwrite([2])}

    graph([one], [two]).compile().invoke({})


def in_turn():
    """Healthy."""
    graph([left, right]).compile().invoke({})


def any_value():
    """Healthy: the channel is made to take any one of several."""

    class Either(TypedDict):
        text: Annotated[str, AnyValue]
        log: Annotated[list, lambda _, new: new]

    graph([left, finish], [right, finish], schema=Either).compile().invoke({})
