"""Which recorded call answers a live one, and what is said when none does."""

import asyncio
import operator
import os
import random
import threading
import time
from typing import Annotated, TypedDict

import adb
import driver
import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import InjectedToolArg, tool
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Send
from rerunning import Model, fresh, line_of, model

pytestmark = pytest.mark.any_backend


class Notes(TypedDict, total=False):
    user: str
    notes: Annotated[list, operator.add]


def asking(name, prompt="hi"):
    return name, lambda state: {"notes": [model.invoke(prompt).content]}


def notes(*nodes):
    return lambda: line_of(*nodes, state=Notes).invoke({"notes": []})["notes"]


def fan_out(names, node="branch"):
    def branch(name):
        time.sleep(random.random() / 50)
        return {"notes": [(name, model.invoke("the same").content)]}

    builder = StateGraph(Notes)
    builder.add_node(node, branch)
    builder.add_conditional_edges(START, lambda _: [Send(node, name) for name in names])
    return lambda: dict(builder.compile().invoke({"notes": []})["notes"])


def test_branches_that_ask_the_same_get_their_own_answers(bench):
    recorded = bench.repeat(fan_out("abcdef"))
    assert bench.rerun(fan_out("fedcba")) == recorded
    assert bench.rerun(fan_out("ce", node="renamed")) == {name: recorded[name] for name in "ce"}
    assert list(bench.rerun(fan_out("ABCDEF")).values()) == list(recorded.values())
    assert "in `branch[6]`" in bench.miss(fan_out("abcdefg"))


def test_runs_side_by_side_get_their_own_answers(bench):
    def greet(state):
        time.sleep(random.random() / 50)
        return {"notes": [model.invoke("hi").content for _ in range(2)]}

    def batch(users):
        return {it["user"]: it["notes"] for it in line_of(greet, state=Notes).batch([{"user": it} for it in users])}

    recorded = bench.record(lambda: batch("abcdef"))
    assert bench.rerun(lambda: batch("fedcba")) == recorded


def test_an_inserted_task_does_not_shift_the_answers(bench):
    @task
    def ask(name):
        return model.invoke("the same").content

    def flow(*before):
        @entrypoint()
        def flow(names):
            for other in before:
                other().result()
            return [future.result() for future in [ask(name) for name in names]]

        return flow.invoke("abc")

    assert bench.record(flow) == bench.rerun(lambda: flow(task(name="idle")(lambda: None)))


def test_nodes_may_be_inserted_renamed_and_nested(bench):
    recorded = bench.record(notes(asking("draft"), asking("review"), asking("send", "bye")))
    assert (
        bench.rerun(notes(("idle", lambda _: {}), asking("draft"), asking("review"), asking("post", "bye"))) == recorded
    )
    assert bench.rerun(notes(asking("review"), asking("draft"))) == recorded[1::-1]
    assert bench.rerun(notes(("team", line_of(asking("send", "bye"), state=Notes)))) == recorded[2:]


def test_a_new_node_does_not_take_anothers_answer(bench):
    bench.record(notes(asking("draft")))
    explanation = bench.miss(notes(asking("new"), asking("draft")))
    assert "has no answer for the model `Model` in `new` at test_rerun_matching.py:" in explanation
    assert "The same was asked only elsewhere" in explanation


def test_a_repeated_request_is_answered_in_turn_until_that_is_used_up(bench):
    def ask(times):
        return [model.invoke("hi").content for _ in range(times)]

    bench.repeat(lambda: ask(3))
    assert "The same was asked 3 times" in bench.miss(lambda: ask(4))


def test_a_thread_of_a_node_is_in_that_node(bench):
    def node(state):
        answers = []
        thread = threading.Thread(target=lambda: answers.append(model.invoke("hi").content))
        thread.start()
        thread.join()
        return {"notes": answers}

    first, second = bench.record(notes(("a", node), ("b", node)))
    assert bench.rerun(notes(("b", node), ("a", node))) == [second, first]


def test_the_ids_of_messages_are_no_part_of_a_prompt(bench):
    def agent(state):
        return {"messages": model.invoke([*state["messages"], f"So far: {state['messages']}"])}

    bench.repeat(lambda: line_of(agent, ("again", agent)).invoke({"messages": "hi"})["messages"][-1].content)


@tool
def order(id: object) -> str:
    """Looks an order up."""
    return fresh("order")


@pytest.mark.parametrize(
    ("recorded", "changed", "shown"),
    [
        (lambda: model.invoke("Describe it"), lambda: model.invoke("Praise it"), "+       content: 'Praise it'"),
        (lambda: model.invoke("a"), lambda: model.invoke([("system", "a")]), "+     · system"),
        (lambda: model.invoke("a"), lambda: Model(temperature=1).invoke("a"), "+     temperature: 1.0"),
        (lambda: model.invoke("a"), lambda: model.invoke("a", tools=[{"name": "t"}]), "name: 't'"),
        (lambda: model.invoke("a"), lambda: asyncio.run(model.ainvoke("b")), "'b'"),
        (lambda: model.invoke("x" * 9000 + "old"), lambda: model.invoke("x" * 9000 + "new"), "xnew'"),
        (lambda: model.invoke("a\x1b[2J"), lambda: model.invoke("b"), r"'a\x1b[2J'"),
        (lambda: order.invoke({"id": 1}), lambda: order.invoke({"id": True}), "-     id: 1\n+     id: True"),
        (lambda: order.invoke({"id": "1"}), lambda: order.invoke({"id": 1}), "-     id: '1'\n+     id: 1"),
        (lambda: model.invoke("a"), lambda: order.invoke("1"), "The trace has no call of it"),
    ],
)
def test_a_changed_request_stops_the_rerun_and_is_shown(bench, recorded, changed, shown):
    bench.record(recorded)
    assert shown in bench.miss(changed)


def test_a_miss_cannot_be_swallowed(bench):
    def stubborn():
        for prompt in ("new", "old"):
            try:
                served.append(model.with_retry().with_fallbacks([model]).invoke(prompt))
            except BaseException:
                continue

    served = []
    bench.record(lambda: model.invoke("old"))
    assert "'new'" in bench.miss(stubborn)
    assert not served


def test_the_nearest_answer_is_served_on_request_and_announced(bench, capsys):
    def ask(*prompts):
        return [model.invoke(prompt).content for prompt in prompts]

    cats, dogs = bench.record(lambda: ask("tell me about cats", "write a poem on dogs"))
    assert bench.rerun(lambda: ask("write a song on dogs", "tell us about cats"), on_miss="nearest") == [dogs, cats]
    assert capsys.readouterr().err.count("gets the answer to the nearest recorded request") == 2
    assert "no call of it" in bench.miss(lambda: order.invoke("1"), on_miss="nearest")


def test_a_secret_in_a_request_matches_and_hides_no_other_change(bench, capsys):
    key = "sk-proj-" + "Zq7wX4mB9t" * 5
    bench.repeat(lambda: model.invoke(f"Use {key} for this.\nBe brief.").content)
    assert "had a secret" in capsys.readouterr().err
    assert bench.miss(lambda: model.invoke(f"Use {key} and rm for this.\nBe brief."))
    explanation = bench.miss(lambda: model.invoke(f"Use {key} for this.\nBe long."))
    assert "'Be long.'" in explanation
    assert key not in explanation


def test_a_block_counts_its_calls_keeps_a_trace_on_request_and_leaves_nothing_else(bench, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    bench.record(lambda: model.invoke("hi"))
    with adb.rerun(bench.trace, output=bench.folder / "again.adb") as rerun:
        model.invoke("hi")
        assert "placeholder" in os.environ["OPENAI_API_KEY"]
        with pytest.raises(adb.RerunError, match="one rerun at a time"), adb.rerun(bench.trace):
            pass
    assert rerun.served == 1
    assert "OPENAI_API_KEY" not in os.environ
    assert sorted(path.name for path in bench.folder.iterdir()) == ["again.adb", "trace.adb"]
    assert model.invoke("not served").content.startswith("model-")


def test_a_missing_trace_says_how_to_record_one(bench):
    with pytest.raises(adb.RerunError, match=r"(?s)trace\.adb.*rerecord=True"), adb.rerun(bench.trace):
        pass
    recorded = bench.rerun(lambda: model.invoke("hi").content, real=["model"], rerecord=True)
    assert adb.rerun(bench.trace)(lambda: model.invoke("hi").content)() == recorded


def test_the_items_of_a_batch_keep_their_answers(bench):
    def slowly(prompt):
        time.sleep(random.random() / 50)
        return model.invoke(prompt).content

    vote = notes(("vote", lambda _: {"notes": RunnableLambda(slowly).batch(["vote"] * 8)}))
    assert bench.record(vote) == bench.rerun(vote)


def test_the_items_of_a_batch_are_compared_by_their_order(bench):
    delayed = RunnableLambda(time.sleep) | RunnableLambda(str) | model
    bench.record(lambda: delayed.batch([0, 0.05]))
    bench.rerun(lambda: delayed.batch([0.05, 0]), output=bench.folder / "again.adb")
    assert driver.adb("diff", bench.trace, bench.folder / "again.adb").returncode == 0


def test_calls_that_nothing_tells_apart_are_mentioned(bench, capsys):
    async def twice():
        return sorted(reply.content for reply in await asyncio.gather(model.ainvoke("a"), model.ainvoke("a")))

    bench.repeat(twice)
    assert "may come in another order" in capsys.readouterr().err


def test_runs_that_differ_only_in_their_config_get_their_own_answers(bench, capsys):
    graph = line_of(("look", lambda _: {"notes": [order.invoke("mine")]}), state=Notes)

    def ask(*users):
        return {user: graph.invoke({}, {"configurable": {"user": user}})["notes"] for user in users}

    assert bench.record(lambda: ask("ann", "bob")) == bench.rerun(lambda: ask("bob", "ann"))
    assert "context or config" not in capsys.readouterr().err
    bench.rerun(lambda: ask("eve"))
    assert "context or config is not the recorded one" in capsys.readouterr().err


def test_an_injected_argument_tells_calls_apart(bench):
    @tool
    def balance(user: Annotated[str, InjectedToolArg]):
        """Tells the balance."""
        return fresh(user)

    def ask(*users):
        return {user: balance.invoke({"user": user}) for user in users}

    assert bench.record(lambda: ask("ann", "bob")) == bench.rerun(lambda: ask("bob", "ann"))


def test_ids_count_where_they_say_what_is_meant(bench):
    def ask(calls="ab", results="ab", file="file-1"):
        asked = AIMessage("", tool_calls=[{"name": "t", "args": {}, "id": id} for id in calls])
        answers = [ToolMessage(text, tool_call_id=id) for text, id in zip("12", results, strict=True)]
        return model.invoke([HumanMessage([{"type": "file", "id": file}]), asked, *answers]).content

    assert bench.record(ask) == bench.rerun(lambda: ask("xy", "xy"))
    assert "+       call number: 2" in bench.miss(lambda: ask(results="ba"))
    assert "'file-2'" in bench.miss(lambda: ask(file="file-2"))


def test_a_setting_that_a_model_does_not_report_counts(bench):
    class Quiet(Model):
        seed: int

    bench.record(lambda: Quiet(seed=1).invoke("a"))
    assert "seed: 2" in bench.miss(lambda: Quiet(seed=2).invoke("a"))


def test_a_miss_shows_no_secret(bench, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "made-up-9f8e7d6c5b4a")
    bench.record(lambda: model.invoke(f"Hello {os.environ['SHOP_API_KEY']}"))
    explanation = bench.miss(lambda: model.invoke(f"Howdy {os.environ['SHOP_API_KEY']}"))
    explanation += bench.miss(lambda: order.invoke({"id": {"password": "correct horse battery"}}))
    assert "'Howdy [redacted]'" in explanation
    assert "9f8e" not in explanation
    assert "horse" not in explanation


def test_work_that_outlives_the_block_does_not_go_live(bench):
    async def outlive():
        async with adb.rerun(bench.trace):
            late = asyncio.create_task(order.ainvoke("1"))
        (outcome,) = await asyncio.gather(late, return_exceptions=True)
        return str(outcome), await order.ainvoke("2")

    bench.record(lambda: None)
    refusal, later = asyncio.run(outlive())
    assert "which has ended" in refusal
    assert later.startswith("order-")
