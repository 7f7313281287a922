from kit import Cart, finish, graph, idle
from langgraph.graph import END
from langgraph.types import Send
from pydantic import BaseModel
from state_mutated import run


class Checked(BaseModel):
    items: list[int]
    count: int


def lost_in_a_router():
    """state-mutated: The router `route` of `idle` changed `count` in place…from 0 to 1…is lost"""

    def route(state):
        state["count"] += 1  # look
        return END

    graph([idle]).add_conditional_edges("idle", route).compile().invoke({"count": 0})


def lost_in_a_node():
    """state-mutated: `bump` changed `count` in place…from 0 to 1…is lost"""

    def bump(state):
        state.count += 1  # look

    run(bump, schema=Cart)


def lost_count_beside_a_write():
    """state-mutated: `draft` changed `count` in place…from 0 to 1…is lost"""

    def draft(state):
        state["count"] += 1  # look
        return {"text": "draft"}

    run(draft)


def lost_in_a_model():
    """state-mutated: `add` changed `items` in place…from [3, 1] to [3, 1, 2]…is lost"""

    def add(state):
        state.items.append(2)  # look
        return {"count": 1}

    run(add, schema=Checked)


def lost_text_beside_a_write():
    """state-mutated: `draft` changed `text` in place…set to 'draft'…is lost"""

    def draft(state):
        state["text"] = "draft"  # look
        return {"count": 1}

    run(draft)


def lost_before_a_fan_out():
    """state-mutated: `plan` changed `count` in place…is lost"""

    def plan(state):
        state["count"] = 2  # look

    builder = graph([plan]).add_node(finish).add_conditional_edges("plan", lambda _: [Send("finish", {})])
    builder.compile().invoke({"count": 0})


def lost_removal():
    """state-mutated: `clear` changed `count` in place…it was removed…is lost"""

    def clear(state):
        state.pop("count")  # look
        return state

    run(clear)


def assigned_and_returned():
    """state-mutated: `bump` changed `count` in place…from 0 to 1…only through the node's return"""

    def bump(state):
        state["count"] += 1  # look
        state["items"] = [*state["items"], 2]
        return state

    run(bump, finish)


def changed_in_a_model_and_returned():
    """state-mutated: `add` changed `items` in place…only through the node's return"""

    def add(state):
        state.items.append(2)  # look
        return state

    run(add, schema=Checked)


def assigned_in_a_copy():
    """Healthy."""

    def bump(state):
        state = dict(state)
        state["count"] += 1
        del state["items"]
        return state

    run(bump, finish)


def own_input_sent_on():
    """Healthy: the router hands its changed copy on."""

    def route(state):
        state["count"] = 5
        return Send("finish", state)

    graph([idle]).add_node(finish).add_conditional_edges("idle", route).compile().invoke({"count": 0})
