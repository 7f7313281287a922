from contextlib import suppress
from dataclasses import dataclass

from kit import THREAD, finish, graph, idle, saved
from langgraph.graph import END
from pydantic import BaseModel, ValidationError, field_validator, model_validator


class Order(BaseModel):
    count: int
    prices: list[float] = []


def guess(state):
    return {"count": "many"}


def wrong_type():
    """
    invalid-state: `count` = 'many'…valid integer…`guess` last wrote it, in step 2
    crash: ValidationError
    """

    def first(state):
        return {"count": 2}

    def guess(state):
        return {"count": "many"}  # look

    graph([first, guess, finish], schema=Order).compile().invoke({"count": 1})


async def nested_before_a_router():
    """
    invalid-state: `prices[1]` = 'free'…`price` last wrote it
    crash: `price`…ValidationError
    """

    async def price(state):
        return {"prices": [1.0, "free"]}  # look

    await graph([price], schema=Order).add_conditional_edges("price", lambda _: END).compile().ainvoke({"count": 1})


def from_the_input():
    """
    invalid-state: `count` = 'many'…The input last wrote it
    crash: ValidationError
    """
    graph([idle], schema=Order).compile().invoke({"count": "many"})


def missing():
    """
    invalid-state: `count` has no value…Nothing wrote it before `idle` needed it
    crash: ValidationError
    """
    graph([idle], schema=Order).compile().invoke({"prices": []})


def missing_from_a_dataclass():
    """
    invalid-state: `count` has no value…Nothing wrote it before `idle` needed it
    crash: TypeError
    """

    @dataclass
    class Plain:
        text: str
        count: int

    graph([idle], schema=Plain).compile().invoke({"text": "hi"})


def refused_by_a_validator():
    """
    invalid-state: `count` = -1…is negative…`take` last wrote it
    crash: ValidationError
    """

    class Stock(Order):
        @field_validator("count")
        @classmethod
        def is_positive(cls, count):
            if count < 0:
                raise ValueError("is negative")
            return count

    def take(state):
        return {"count": state.count - 1}

    graph([take, finish], schema=Stock).compile().invoke({"count": 0})


def refused_as_a_whole():
    """
    invalid-state: one price each…`price` wrote `prices` = [1.0]
    crash: ValidationError
    """

    class Priced(Order):
        @model_validator(mode="after")
        def has_prices(self):
            if len(self.prices) != self.count:
                raise ValueError("one price each")
            return self

    def price(state):
        return {"prices": [1.0]}

    graph([price, finish], schema=Priced).compile().invoke({"count": 0})


def from_the_parent():
    """
    invalid-state: `count` = 'many'…`guess` last wrote it
    crash: ValidationError…`child`
    """
    graph([guess, graph([idle], schema=Order).compile(name="child")]).compile().invoke({})


def from_an_earlier_run():
    """
    invalid-state: `count` = 'many'…`guess` last wrote it
    crash: ValidationError
    """
    app = saved(graph([idle, guess], schema=Order))
    app.invoke({"count": 1}, THREAD)
    app.invoke({"prices": []}, THREAD)


def from_an_update():
    """
    invalid-state: `count` = 'many'…`update_state` last wrote it
    crash: ValidationError
    """
    app = saved(graph([idle, finish], schema=Order), interrupt_before=["finish"])
    app.invoke({"count": 1}, THREAD)
    app.update_state(THREAD, {"count": "many"})
    app.invoke(None, THREAD)


def not_the_state():
    """crash: `parse`…ValidationError"""

    def parse(state):
        return Order(count="many")  # look

    graph([parse], schema=Order).compile().invoke({"count": 1})


def coerced():
    """Healthy."""

    def parse(state):
        with suppress(ValidationError):
            Order(count="many")
        return {"count": "2"}

    graph([parse, finish], schema=Order).compile().invoke({"count": 1})
