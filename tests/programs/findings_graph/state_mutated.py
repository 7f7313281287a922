import operator
from typing import Annotated, TypedDict

from kit import THREAD, Cart, State, finish, graph, idle, saved
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, Send, interrupt


def run(*nodes, **options):
    graph(nodes, **options).compile().invoke({"items": [3, 1], "count": 0})


def appended():
    """state-mutated: `add` changed `items` in place at state_mutated.py:….append(2)…from [3, 1] to [3, 1, 2]"""

    def add(state):
        state["items"].append(2)  # look

    run(add, finish)


def sorted_by_a_helper():
    """state-mutated: `pick` changed `items` in place, in `least` at state_mutated.py:…from [3, 1] to [1, 3]"""

    def least(numbers):
        numbers.sort()  # look
        return numbers[0]

    def pick(state):
        return {"count": least(state["items"])}

    run(pick)


async def extended_and_returned():
    """state-mutated: `add` changed `items` in place…`items += [2]"""

    async def add(state):
        items = state["items"]
        items += [2]  # look
        return {"items": items}

    await graph([add]).compile().ainvoke({"items": [3, 1]})


def nested():
    """state-mutated: `tick` changed `items` in place…to [{'done': True}, {'done': False}]"""

    def tick(state):
        for item in list(state["items"]):
            item["done"] = True  # look

    graph([tick]).compile().invoke({"items": [{"done": False}, {"done": False}]})


def far_into_a_long_value():
    """state-mutated: `tick` changed `items` in place…it now has 'done' at [90]"""

    def tick(state):
        state["items"][90] = "done"  # look

    graph([tick]).compile().invoke({"items": list(range(100))})


def from_the_end_of_a_long_value():
    """state-mutated: `take` changed `items` in place…it shrank from 100 to 99 items"""

    def take(state):
        state["items"].pop()  # look

    graph([take]).compile().invoke({"items": list(range(100))})


def attribute_of_a_message():
    """state-mutated: `shout` changed `messages` in place…'hi'…'HI'"""

    def shout(state):
        state["messages"][-1].content = "HI"  # look

    graph([shout], schema=MessagesState).compile().invoke({"messages": "hi"})


def in_a_dataclass():
    """state-mutated: `add` changed `items` in place"""

    def add(state):
        state.items.append(2)  # look

    run(add, schema=Cart)


def in_a_root_channel():
    """state-mutated: `add` changed the state in place"""

    def add(state):
        state.append(2)  # look

    graph([add], schema=list).compile().invoke([1])


def by_a_router():
    """state-mutated: The router `route` of `idle` changed `items` in place"""

    def route(state):
        state["items"].pop()  # look
        return END

    graph([idle]).add_conditional_edges("idle", route).compile().invoke({"items": [1]})


def merge(old, new):
    old.update(new)
    return old


def by_a_reducer():
    """state-mutated: The reducer `merge` changed `seen` in place…{'a': 1} to {'a': 1, 'b': 2}…write of `see`"""

    class Seen(TypedDict):
        seen: Annotated[dict, merge]

    def see(state):
        return {"seen": {"b": 2}}

    graph([see], schema=Seen).compile().invoke({"seen": {"a": 1}})


def by_a_reducer_before_a_router():
    """state-mutated: The reducer `<lambda>` changed `log`…from [1] to [1, 2]…`add` twice…which left [1, 2, 2]"""

    class Log(TypedDict):
        log: Annotated[list, lambda old, new: old.extend(new) or old]  # look

    def add(state):
        return {"log": [2]}

    graph([add], schema=Log).add_conditional_edges("add", lambda _: END).compile().invoke({"log": [1]})


def new_message_by_a_router():
    """state-mutated: The router `route` of `reply` changed `messages` in place…'ho!'…'ho'"""

    def reply(state):
        return {"messages": [AIMessage("ho!")]}

    def route(state):
        state["messages"][-1].content = "ho"  # look
        return END

    graph([reply], schema=MessagesState).add_conditional_edges("reply", route).compile().invoke({"messages": "hi"})


def through_a_payload():
    """state-mutated: `work[0]` changed `items` in place"""

    def work(item):
        item["done"] = True  # look

    def fan_out(state):
        return [Send("work", item) for item in state["items"]]

    StateGraph(State).add_node(work).add_conditional_edges(START, fan_out).compile().invoke({"items": [{}]})


def in_a_payload_that_tasks_share():
    """state-mutated: `work[…]` changed `seen` in place"""

    def work(job):
        job["number"] += 1
        job["seen"].append(1)  # look

    seen = []
    sends = [Send("work", {"number": number, "seen": seen}) for number in range(2)]
    builder = StateGraph(State).add_node(work).add_conditional_edges(START, lambda _: sends)
    builder.compile().invoke({}, {"max_concurrency": 1})


def in_a_subgraph():
    """state-mutated: `add` changed `items` in place"""

    def add(state):
        state["items"].append(2)  # look

    run(graph([add]).compile(name="child"))


def after_a_resume():
    """state-mutated: `ask` changed `items` in place…from [1] to [1, 2]"""

    def ask(state):
        state["items"].append(interrupt("?"))  # look

    app = saved(graph([ask]))
    app.invoke({"items": [1]}, THREAD)
    app.invoke(Command(resume=2), THREAD)


def copied_first():
    """Healthy."""

    def add(state):
        items = list(state["items"])
        items.append(2)
        items.sort()
        return {"items": items}

    run(add, finish)


def ids_stamped():
    """Healthy: `add_messages` gives the messages their ids."""

    def reply(state):
        return {"messages": [AIMessage("ho")]}

    builder = graph([reply], schema=MessagesState).add_conditional_edges("reply", lambda _: END)
    builder.compile().invoke({"messages": [HumanMessage("hi")]})


def ids_stamped_for_a_node():
    """Healthy: the node calls `add_messages` itself."""

    def join(state):
        return {"items": add_messages(state["items"], [AIMessage("ho")])}

    graph([join]).compile().invoke({"items": [HumanMessage("hi")]})


def library_reducer():
    """Healthy: the change in place is not the program's."""

    class Log(TypedDict):
        items: Annotated[list, operator.iadd]

    def add(state):
        return {"items": [2]}

    run(add, finish, schema=Log)


def model_in_the_state():
    """Healthy: the model keeps its own count of calls."""

    class Equipped(TypedDict):
        model: object

    def ask(state):
        state["model"].invoke("hi")

    graph([ask], schema=Equipped).compile().invoke({"model": FakeListChatModel(responses=["ho", "ha"])})


def copying_reducer():
    """Healthy."""

    class Seen(TypedDict):
        seen: Annotated[dict, lambda old, new: merge(dict(old), new)]

    def see(state):
        return {"seen": {"b": 2}}

    graph([see], schema=Seen).add_conditional_edges("see", lambda _: END).compile().invoke({"seen": {"a": 1}})


def by_the_caller():
    """Healthy: the result is the caller's to change."""
    app = graph([idle]).compile()
    result = app.invoke({"items": [1]})
    result["items"].append(2)
    for state in app.stream(result, stream_mode="values"):
        state["items"].append(3)


def result_of_a_subgraph():
    """Healthy: the subgraph has ended, and its state is the node's to change."""

    def make(state):
        return {"items": [1]}

    def call(state):
        items = graph([make]).compile().invoke({})["items"]
        items.append(2)
        return {"items": items}

    run(call)
