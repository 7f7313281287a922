"""adb beside LangSmith, coverage.py and pdb."""

import json
import sys
import textwrap

import pytest
from driver import PROGRAMS, Recording, adb, record, run
from scenarios import Trace

HAS_ONE_HOOK = sys.version_info < (3, 12)
one_hook = pytest.mark.skipif(not HAS_ONE_HOOK, reason="from 3.12 tools do not share a hook")
CORES = ["ctrace", "pytrace"] if HAS_ONE_HOOK else ["ctrace", "pytrace", "sysmon"]

WORK = """
import threading
from concurrent.futures import ThreadPoolExecutor

def numbers():
    for number in range(3):
        yield number

def total(items):
    for number in numbers():
        if number == 1:
            items.append(number)  # appending
    return sum(items)

def never():
    return "never"

def main():
    with ThreadPoolExecutor(1) as pool:
        results = [pool.submit(total, [extra]).result() for extra in (1, 2)]
    thread = threading.Thread(target=lambda: results.append(total([3])))
    thread.start()
    thread.join()
    print(results, total([4]))
"""


def python(folder, program, **options):
    script = folder / "program.py"
    script.write_text(textwrap.dedent(program))
    result = run(sys.executable, script.name, cwd=folder, **options)
    assert result.returncode == 0, result.stderr
    return Recording(script, folder / "trace.adb", result)


def assert_hook_was_taken(recording, taken=HAS_ONE_HOOK):
    gaps = [f"adb: {gap['reason']}" for gap in recording.info()["gaps"]]
    said = [line for line in recording.result.stderr.splitlines() if not line.startswith("adb: recorded")]
    assert said == gaps
    assert ["one trace hook" in line for line in said] == [True] * taken


def values_at(recording, marker, expression):
    with recording.replay() as replay:
        return [replay.value(expression) for _ in replay.visit(marker)]


def test_langsmith_gets_the_same_runs_and_the_trace_is_whole(tmp_path):
    result = run(sys.executable, PROGRAMS / "beside_langsmith.py", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    plain, recorded = json.loads(result.stdout)
    assert {"chain", "llm", "tool"} == {sent["run_type"] for sent in plain}
    assert recorded == plain
    alone, beside = (Trace(tmp_path / name).events() for name in ("alone.adb", "beside.adb"))
    assert [(event.kind, event.name) for event in beside] == [(event.kind, event.name) for event in alone]


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("order", ["measuring(), recording()", "recording(), measuring()"])
def test_coverage_measures_the_same(tmp_path, core, order):
    program = f"""
        import contextlib, runpy, sys
        import adb, coverage

        def measuring():
            return measurement.collect()

        for recording in (contextlib.nullcontext, adb.record):
            measurement = coverage.Coverage(data_file=None, include=["work.py"], branch={core != "sysmon"})
            with {order}:
                runpy.run_path("work.py")["main"]()
            data = measurement.get_data()
            print([(sorted(data.lines(file)), sorted(data.arcs(file) or ())) for file in data.measured_files()])
            print(dict(measurement.sys_info())["core"])
    """
    (tmp_path / "work.py").write_text(WORK)
    recording = python(tmp_path, program, env={"COVERAGE_CORE": core})
    lines = recording.result.stdout.splitlines()
    assert lines[:3] == lines[3:]
    assert "12, 13" in lines[1]
    assert lines[2] == {"ctrace": "CTracer", "pytrace": "PyTracer", "sysmon": "SysMonitor"}[core]
    assert_hook_was_taken(recording)
    if not HAS_ONE_HOOK:
        work = Recording(tmp_path / "work.py", recording.trace, recording.result)
        assert values_at(work, "appending", "items") == ["[1]", "[2]", "[3]", "[4]"]


def test_a_pdb_session_is_the_same(tmp_path):
    program = """
        def numbers():
            items = [0]
            for number in (1, 2):
                items[0] = number; yield number

        def double(number):
            twice = 2 * number
            return twice

        waiting = numbers()
        items = [next(waiting)]
        import pdb; pdb.set_trace()
        items.append(next(waiting))
        items.append(double(3))  # doubling
        print(items)
        items.clear()  # afterwards
    """
    session = "\n".join([*["step"] * 8, "where", "return", "p items", "!items.append(7)", "next", "continue\n"])
    plain = python(tmp_path, program, stdin=session)
    recording = Recording(plain.script, plain.trace, adb("record", "program.py", cwd=tmp_path, stdin=session))
    assert "--Return--" in plain.result.stdout
    assert recording.result.stdout == plain.result.stdout
    assert_hook_was_taken(recording)
    assert values_at(recording, "afterwards", "len(items), 7 in items") == ["(4, True)"]
    if not HAS_ONE_HOOK:
        assert values_at(recording, "doubling", "items") == ["[1, 2]"]


def test_doctest_puts_back_the_hook_that_it_found_at_no_cost(tmp_path):
    program = """
        import doctest
        def double(number):
            '''
            >>> double(2)
            4
            '''
            return 2 * number  # doubling
        print(doctest.testmod(), double(5))
    """
    recording = record(tmp_path, program)
    assert recording.result.stdout == "TestResults(failed=0, attempted=1) 10\n"
    assert_hook_was_taken(recording, False)
    assert values_at(recording, "doubling", "number") == ["2", "5"]


@one_hook
def test_a_hook_that_a_thread_had_first_outlasts_the_recording(tmp_path):
    program = """
        import sys
        from concurrent.futures import ThreadPoolExecutor
        import adb

        def tracer(frame, event, argument):
            calls.append(frame.f_code.co_name)

        def work(turn):
            return sys.gettrace() is tracer  # working

        calls = []
        with ThreadPoolExecutor(1) as pool:
            pool.submit(sys.settrace, tracer).result()
            with adb.record():
                print(pool.submit(work, "taken").result(), work("main"))
            print(pool.submit(work, "after").result(), calls.count("work"))
            with adb.record("freed.adb"):
                pool.submit(sys.settrace, None).result()
                pool.submit(work, "freed").result()
    """
    recording = python(tmp_path, program)
    assert recording.result.stdout == "True False\nTrue 2\n"
    assert recording.result.stderr.count("one trace hook") == 2
    assert values_at(recording, "working", "turn") == ["'main'"]
    recording.trace = tmp_path / "freed.adb"
    assert values_at(recording, "working", "turn") == ["'freed'"]


@one_hook
def test_graph_events_go_on_without_the_hook(tmp_path):
    program = """
        import sys
        from langgraph.graph import START, StateGraph

        graph = StateGraph(int).add_node("add", lambda number: number + 1).add_edge(START, "add").compile()
        sys.settrace(lambda *_: None)
        graph.invoke(1)
    """
    recording = record(tmp_path, program)
    assert_hook_was_taken(recording)
    assert Trace(recording.trace).one("node_end")["output"] == 2
