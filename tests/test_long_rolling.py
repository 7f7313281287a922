"""A recording that outgrows its size limit."""

import textwrap
from collections import Counter

import pytest
from driver import record
from parts import gaps, parts_of, rows, seen, warnings

LIMIT = 100_000
SMALL = ("--max-size", "100KB", "--keep", "100")

GRAPH = """
import asyncio, random, threading
from typing import TypedDict
from langgraph.graph import END, START, StateGraph
from langgraph.store.memory import InMemoryStore

class State(TypedDict):
    n: int
    noise: str

def noise(size):
    return random.randbytes(size).hex()

def compile(node, router=lambda state: END):
    store = InMemoryStore()
    store.put(("users",), "ada", {"city": "Oslo"})
    builder = StateGraph(State).add_node("work", node).add_edge(START, "work")
    return builder.add_conditional_edges("work", router).compile(store=store)
"""


def record_graph(folder, program):
    return record(folder, GRAPH + textwrap.dedent(program), *SMALL)


def seen_in(parts, marker, expression):
    return [value for part in parts for value in seen(part, marker, expression)]


def largest(parts):
    return max(part.trace.stat().st_size for part in parts)


def test_a_server_rolls_between_runs_and_each_file_stands_alone(tmp_path):
    program = """
        served = []
        def work(state):
            return {"noise": noise(3000)}  # working
        def serve(graph):
            for n in range(90):
                graph.invoke({"n": n})
                served.append(n)
        serve(compile(work))
    """
    recording = record_graph(tmp_path, program)
    parts = parts_of(recording)
    assert len(parts) > 3
    assert largest(parts) < 1.5 * LIMIT
    assert warnings(recording.result) == []
    assert seen_in(parts, "working", "state['n'], len(served)") == [(n, n) for n in range(90)]
    for number, part in enumerate(parts, 1):
        info, kinds = part.info(), Counter(event["kind"] for event in part.events())
        assert (info["status"], info["gaps"], info["part"]) == ("finished", [], number if number > 1 else None)
        assert kinds["run_start"] == kinds["run_end"] == info["runs"] > 0
        assert kinds["chain_start"] == kinds["chain_end"]
        assert kinds["topology"] == kinds["store_snapshot"] == 1
    with parts[-1].replay() as replay:
        replay.go_to("working")
        assert replay.value("$store") == "{('users',): {'ada': {'city': 'Oslo'}}}"
        here = replay.value("state['n']")
        replay.do("up")
        assert replay.value("n") == here


def test_threads_generators_and_coroutines_go_on_in_the_next_file(tmp_path):
    program = """
        import asyncio, random, threading
        def squares():
            done = []
            for n in range(10**6):
                done.append(n)
                yield n * n  # yielding
        async def inner(name, n):
            await asyncio.sleep(0)
            return random.randbytes(500)  # inner
        async def worker(name):
            for n in range(300):
                await inner(name, n)
        async def main():
            await asyncio.gather(worker(1), worker(2), count(squares()))
            finished.set()
        async def count(numbers):
            for _ in range(300):
                next(numbers)
                await asyncio.sleep(0)
        def wait(secret_of_life):
            finished.wait()
            return secret_of_life  # woken
        finished = threading.Event()
        thread = threading.Thread(target=wait, args=(42,))
        thread.start()
        asyncio.run(main())
        thread.join()
    """
    parts = parts_of(record(tmp_path, program, *SMALL))
    assert len(parts) > 3
    assert largest(parts) < 1.5 * LIMIT
    assert seen_in(parts, "yielding", "n, len(done)") == [(n, n + 1) for n in range(300)]
    assert seen_in(parts, "inner", "n, name") == [(n, name) for n in range(300) for name in (1, 2)]
    assert seen_in(parts, "woken", "secret_of_life") == [42]
    for part in parts[1:-1]:
        assert rows(part, "select count(*) from spans where kind = 'coroutine' and name = 'worker'") == [(2,)]
        with part.replay() as replay:
            replay.go_to("inner")
            inside = replay.value("name, n")
            replay.do("up")
            assert replay.value("name, n") == inside


def test_only_this_recordings_own_parts_are_deleted(tmp_path):
    strangers = {"trace.part1.adb": b"notes", "trace.part7.adb": b"more notes"}
    for name, content in strangers.items():
        (tmp_path / name).write_bytes(content)
    program = """
        import random
        for n in range(700):
            noise = random.randbytes(1000)  # filling
    """
    recording = record(tmp_path, program, "--max-size", "100KB", "--keep", "3")
    assert {name: (tmp_path / name).read_bytes() for name in strangers} == strangers
    parts = parts_of(recording)[2:]
    newest = parts[-1].info()["part"]
    assert [part.trace.name for part in parts] == [
        f"trace.part{newest - 2}.adb",
        f"trace.part{newest - 1}.adb",
        "trace.adb",
    ]
    kept = seen_in(parts, "filling", "n")
    assert 100 < len(kept) < 400
    assert kept == list(range(700 - len(kept), 700))


def test_live_values_beyond_the_limit_do_not_make_a_file_of_every_step(tmp_path):
    program = """
        import random
        library = [random.randbytes(1000) for _ in range(300)]
        for n in range(2000):
            last = n
    """
    assert len(parts_of(record(tmp_path, program, *SMALL))) <= 4


@pytest.fixture(scope="module")
def outgrown(tmp_path_factory):
    program = """
        import sys
        from langchain_core.runnables import RunnableLambda
        seen = []
        def work(state):
            for turn in range(state["n"]):
                junk = noise(500)  # working
                seen.append(turn)
            hooks = sys.monitoring.get_tool(4) if hasattr(sys, "monitoring") else None
            RunnableLambda(str, name="probe").invoke(hooks)
            return {"n": -1}
        graph = compile(work)
        answer = graph.invoke({"n": 3000})
        print(answer["n"])  # between
        graph.invoke({"n": 2})
    """
    return record_graph(tmp_path_factory.mktemp("outgrown"), program)


def test_a_run_that_outgrows_the_limit_drops_to_events_and_marks_where(outgrown):
    first, second = parts_of(outgrown)
    (warning,) = warnings(outgrown.result)
    (gap,) = first.info()["gaps"]
    assert "outgrew" in warning
    assert "outgrew" in gap["reason"]
    assert outgrown.result.stdout == "-1\n"
    assert largest([first]) < 2 * LIMIT
    assert 50 < len(seen(first, "working", "turn")) < 400
    assert [event["position"] > gap["position"] for event in first.events("run_start", "run_end")] == [False, True]
    assert seen(first, "between", "answer['n'], len(seen)") == [(-1, 3000)]
    assert (seen(second, "working", "turn"), gaps(second)) == ([0, 1], [])


def test_what_remains_of_an_outgrown_run_is_true_or_marked(outgrown):
    first = parts_of(outgrown)[0]
    (probe,) = [event for event in first.events("chain_start") if event["name"] == "probe"]
    with first.replay() as replay:
        replay.do(f"goto {probe['position']}")
        assert replay.value("$event['input']") == "None", "the hooks were still on"
        assert replay.value("$state['n']") == "3000"
        for expression, truth in {"turn": "2999", "len(seen)": "3000"}.items():
            reply = replay.attempt(f"print {expression}")
            assert not reply["ok"] or not reply["certain"] or reply["repr"] == truth


def test_runs_that_always_overlap_are_carried_into_the_next_file(tmp_path):
    program = """
        async def work(state):
            for _ in range(state["n"] % 7):
                await asyncio.sleep(0)
            return {"noise": noise(3000)}  # working
        async def client(first):
            for n in range(first, 120, 4):
                await graph.ainvoke({"n": n})
        async def main():
            endless = graph.astream({"n": 120}, stream_mode="values")
            await anext(endless)
            await asyncio.gather(*map(client, range(4)))
            await endless.aclose()
        graph = compile(work)
        asyncio.run(main())
    """
    recording = record_graph(tmp_path, program)
    parts = parts_of(recording)
    assert len(parts) > 2
    assert largest(parts) < 2.5 * LIMIT
    assert warnings(recording.result) == []
    assert sorted(seen_in(parts, "working", "state['n']")) == list(range(120))
    assert all(any("next part" in gap for gap in gaps(part)) for part in parts[:-1])
    assert all(any("part before" in gap for gap in gaps(part)) for part in parts[1:])
    assert sum(len(part.events("run_end")) for part in parts) == 121
    for part in parts:
        parents = "select distinct above.kind from spans task join spans above on above.id = task.parent"
        assert rows(part, f"{parents} where task.kind = 'task'") == [("run",)]
    assert rows(parts[-1], "select count(*) from spans where kind = 'run' and outcome is null") == [(0,)]


def test_one_endless_run_is_bounded_too(tmp_path):
    program = """
        def work(state):
            return {"n": state["n"] + 1, "noise": noise(3000)}  # working
        compile(work, lambda state: "work" if state["n"] < 200 else END).invoke({"n": 0}, {"recursion_limit": 999})
    """
    recording = record_graph(tmp_path, program)
    parts = parts_of(recording)
    assert len(parts) > 2
    assert largest(parts) < 2.5 * LIMIT
    assert len(warnings(recording.result)) == 1
    assert sum(event["name"] == "work" for part in parts for event in part.events("node_end")) == 200
    for part in parts[1:-1]:
        assert len(part.events("topology")) == len(part.events("store_snapshot")) == 1
        assert seen(part, "working", "$node")[0] == "work"
