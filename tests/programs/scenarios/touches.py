"""Objects that note every call into them, in each place where a tap meets the program's own.

LangGraph makes such calls too. Each scenario returns the tally, which adb must not add to.
"""

import asyncio
import logging
import uuid
from abc import ABCMeta
from collections import Counter, UserDict
from typing import Annotated, Any, TypedDict

import pydantic
from langchain_core.callbacks import dispatch_custom_event
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.channels import LastValue
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.config import get_stream_writer
from langgraph.errors import GraphInterrupt
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from langgraph.types import Command, Send, StateUpdate, interrupt
from pydantic_core import PydanticCustomError

TOUCHES = Counter()
SPECIAL = "getattribute repr str format len bool eq lt hash iter contains getitem reduce_ex"
METHODS = [*(f"__{name}__" for name in SPECIAL.split()), "get", "items", "keys", "copy", "startswith", "_asdict"]


def alarms(base, label, names=METHODS):
    def alarm(name):
        def method(self, *arguments, **options):
            TOUCHES[f"{label}.{name}" + (f" {arguments[0]}" if name == "__getattribute__" else "")] += 1
            return getattr(base, name)(self, *arguments, **options)

        return method

    return {name: alarm(name) for name in names if any(name in vars(ancestor) for ancestor in base.__mro__)}


def touchy(base, **members):
    """A subclass that notes what is asked of its instances and, through its metaclass, of itself."""
    meta = type("Meta", (type(base),), alarms(type(base), f"type of {base.__name__}", ["__getattribute__", "__eq__"]))
    meta.__hash__ = type.__hash__ if issubclass(meta, ABCMeta) else alarms(type, "type", ["__hash__"])["__hash__"]
    return meta(f"Touchy{base.__name__}", (base,), alarms(base, base.__name__) | members | {"__module__": __name__})


Text, Thing, Dict, List, Tuple, Mapping = map(touchy, (str, object, dict, list, tuple, UserDict))
Error, Pause, Id, Order, Put = map(touchy, (ValueError, GraphInterrupt, uuid.UUID, Command, PutOp))
Channel, Builder, Store = map(touchy, (LastValue, StateGraph, InMemoryStore))


class Shelf(JsonPlusSerializer):
    """Saves anything, without looking at it."""

    def __init__(self):
        super().__init__()
        self.things = []

    def dumps_typed(self, thing):
        self.things.append(thing)
        return "shelf", b"%d" % (len(self.things) - 1)

    def loads_typed(self, saved):
        thing = self.things[int(saved[1])]
        return dict(thing) if type(thing) is dict else thing


class State(TypedDict):
    thing: Any
    latest: Annotated[object, lambda old, new: new]


def config():
    return Dict(
        configurable=Dict({Text("thread_id"): Text("t"), Text("tenant"): Thing()}),
        metadata=Dict({Text("team"): Thing(), "nested": Dict(a=List([1]))}),
        tags=List([Text("tag")]),
        run_name=Text("run"),
        run_id=Id(int=1),
    )


def graph_of(node, schema=State, **options):
    return StateGraph(schema).add_node("node", node).add_edge(START, "node").compile(**options)


def tallied(scenario):
    def tally():
        # Python's and the libraries' caches fill on the first turn.
        for _ in range(2):
            TOUCHES.clear()
            scenario()
        assert TOUCHES
        return dict(TOUCHES)

    tally.__name__ = scenario.__name__
    return tally


def values():
    def node(state):
        get_stream_writer()(Thing())
        dispatch_custom_event(Text("note"), Thing())
        answer = interrupt(Dict(why=Thing()))
        return [Order(update=Dict({Text("latest"): Dict()})), Command(update={"latest": answer, "thing": List()})]

    graph = graph_of(node, checkpointer=InMemorySaver(serde=Shelf()), name=Text("graph"))
    graph.invoke(Dict(thing=Mapping(a=1), latest=Tuple()), config())
    graph.invoke(Order(resume=Thing()), config())
    graph.bulk_update_state(config(), List([Tuple([StateUpdate(Dict(thing=Thing()), Text("node"))])]))


def names():
    first, second, third = map(Text, ("first", "second", "third"))
    builder = Builder(State)
    builder.add_node(first, lambda state: None, destinations=Tuple([second]), metadata=Dict({Text("a"): Thing()}))
    builder.add_node(second, lambda state: Command(goto=Send(third, Thing())), destinations=Dict({third: "on"}))
    builder.add_node(third, graph_of(lambda state: None).with_config(tags=[Text("inner")]) | (lambda _: None))
    builder.add_node("unused", lambda state: None)
    builder.add_conditional_edges(START, lambda state: first, Dict({first: first}))
    graph = builder.add_edge([first], second).compile(
        checkpointer=InMemorySaver(serde=Shelf()), interrupt_before=[third]
    )
    graph.__class__ = touchy(type(graph))
    graph.invoke({"thing": 1}, config(), output_keys=List([Text("thing")]))


def channels():
    class Counted(LastValue):
        def get(self):
            TOUCHES["get"] += 1
            return super().get()

    class Custom(TypedDict):
        thing: Annotated[int, Counted]
        other: Annotated[int, Channel]

    graph_of(lambda state: {"thing": 2, "other": 3}, Custom, checkpointer=InMemorySaver()).invoke(
        {"thing": 1}, {"configurable": {"thread_id": "t"}}
    )


def functional():
    @task
    def make(_):
        return Thing()

    @entrypoint(checkpointer=InMemorySaver(serde=Shelf()))
    def flow(_):
        return interrupt(make(Thing()).result())

    flow.invoke(Thing(), config())
    flow.invoke(Command(resume=List([1])), config())


def errors():
    for error in (Error(Thing()), Pause(())):

        def node(state, error=error):
            raise error

        try:
            asyncio.run(graph_of(node).ainvoke({"thing": 1}, config()))
        except ValueError:
            continue


def validation():
    for error in (Error("wrong"), ValueError(Thing()), PydanticCustomError("odd", "{what}", {"what": Thing()})):

        def check(_, error=error):
            raise error

        try:
            pydantic.TypeAdapter(Annotated[Any, pydantic.AfterValidator(check)]).validate_python(1)
        except pydantic.ValidationError:
            TOUCHES["refused"] += 1


class Model(BaseChatModel):
    _llm_type = Text("touchy")

    def _generate(self, messages, stop=None, **options):
        return ChatResult(generations=[ChatGeneration(message=AIMessage("hi"))], llm_output={"token_usage": Dict()})


class Tool(BaseTool):
    def _run(self, **arguments):
        return Thing()


def calls():
    pieces = iter([1, 2])
    touchy(Model)().invoke("hi", config(), option=Dict({Text("a"): pieces}), tools=List([Thing()]))
    touchy(Tool)(name="tool", description="Takes anything.").invoke(Dict(a=Thing(), b=pieces), config())
    RunnableLambda(lambda given: given, name=Text("chain")).invoke(Mapping(a=pieces))
    assert list(pieces) == [1, 2]


def stores():
    store = Store()
    namespace = Tuple([Text("notes")])
    store.batch(List([Put(namespace, Text("old"), Dict(a=Thing()))]))

    def node(state, *, store):
        store.put(namespace, Text("a"), Dict(a=Thing()))
        store.get(namespace, Text("a"))
        store.search(namespace, filter=Dict())

    graph_of(node, store=store).invoke({"thing": 1})

    class Audited(SqliteStore):
        def _cursor(self, **options):
            TOUCHES["cursor"] += 1
            return super()._cursor(**options)

    with Audited.from_conn_string(":memory:") as database:
        database.get(("notes",), "a")


def logs():
    logger = touchy(logging.Logger)(Text("quiet"))
    logger.addHandler(logging.NullHandler())
    logger.warning(Thing(), Mapping(a=1), exc_info=Error(), extra={Text("more"): Thing()})
    logger.handle(touchy(logging.LogRecord)(None, logging.ERROR, "", 0, Text("%s"), Tuple([1, 2]), None))
    print(Text("printed"))


SCENARIOS = [tallied(one) for one in (values, names, channels, functional, errors, validation, calls, stores, logs)]
