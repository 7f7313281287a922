"""The program cannot tell that it is tapped. `play` holds each scenario's result against a run without adb."""

import sys
import textwrap

import pytest
from driver import PROGRAMS, record, run
from scenarios import Trace, play


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return play(tmp_path_factory.mktemp("guest"), "guest.py")


def test_values_are_recorded_without_being_touched(tmp_path):
    traces = play(tmp_path, "touches.py")
    assert "Touchyobject" in traces["values"].events("interrupt")[0].reprs["interrupts"]
    assert "Touchyobject" in traces["logs"].events("log")[0].reprs["msg"]
    assert traces["names"].events("topology")[0]["joins"] == [(("first",), "second")]
    assert [event.name for event in traces["stores"].events("store_write")] == 4 * ["put"]


def test_a_channel_of_the_programs_own_is_not_read(traces):
    checkpoint = traces["own_channel"].events("checkpoint")[-1]
    assert checkpoint["unread"] == ["thing"]
    assert "Counted" in checkpoint.reprs["state"]


def test_tracebacks_hold_no_frame_of_adbs(traces):
    *raised, _ = traces["tracebacks"].returned
    assert [frames[-1] for frames in raised] == 3 * ["fail"]
    assert traces["frozen_error"].returned == 7


def test_nothing_is_kept_alive(traces):
    assert traces["lifetimes"].returned == [True, True]
    assert traces["store_class"].returned is True
    assert traces["node_lifetimes"].returned[:3] == ["local died", "undeclared died", "replacing"]


def test_warnings_and_log_records_blame_the_programs_own_lines(traces):
    assert [file for file, _ in traces["callers"].returned] == 3 * ["guest.py"]


def test_a_run_takes_as_many_turns_of_the_event_loop(traces):
    assert traces["turns_of_the_loop"].returned > 1


def test_a_wrapped_function_can_be_pickled(traces):
    assert traces["pickled"].returned == [True, True]


def test_the_recursion_limit_is_where_it_was(traces):
    assert "endless" in traces["recursion"].returned[1]


def test_threads_work_for_the_task_that_gave_them_work(traces):
    trace = traces["in_threads"]
    for text in ("in a thread", "in a pool", "in an executor"):
        assert trace.printed(text).span.lineage == ["graph", "node"]
    assert trace.printed("afterwards").span.lineage == []


def test_the_programs_configuration_stays_out_of_events(traces):
    trace = traces["configured"]
    assert [event for event in trace.events() if "MADE-UP" in repr(event)] == []
    assert trace.one("task")["payload"]["metadata"]["team"] == "search"


def test_modules_are_imported_as_they_would_be(tmp_path):
    program = """
        import sys
        shadowable = sys.stdlib_module_names - set(sys.builtin_module_names)
        print(sorted(name for name in sys.modules if name in shadowable and not name.startswith("_")))
        import queue, logging
        print(queue.MINE, type(logging.__loader__), logging.__spec__.loader is logging.__loader__)
    """
    (tmp_path / "queue.py").write_text("MINE = True\n")
    recording = record(tmp_path, program)
    assert recording.result.stdout == run(sys.executable, "program.py", cwd=tmp_path).stdout


def test_a_file_named_like_a_tapped_module_is_left_alone(tmp_path):
    (tmp_path / "logging.py").write_text("LEVEL = 3\n")
    result = record(tmp_path, "import logging\nprint(logging.LEVEL)\n").result
    assert result.stdout == "3\n"
    assert "cannot record" not in result.stderr


def test_a_validation_error_is_explained_unless_that_would_run_the_programs_code(tmp_path):
    program = """
        import typing, pydantic
        class Own(ValueError):
            def __str__(self):
                return print("called") or "own"
        for raised in (ValueError("plain"), Own()):
            def check(value):
                raise raised
            try:
                pydantic.TypeAdapter(typing.Annotated[list, pydantic.AfterValidator(check)]).validate_python([{}])
            except ValueError as error:
                pass  # look
    """
    recording = record(tmp_path, program)
    assert recording.result.stdout == run(sys.executable, recording.script).stdout
    with recording.replay() as replay:
        plain, own = [replay.do("print error") for _ in replay.visit("look")]
    assert "'Value error, plain'" in plain["repr"]
    assert ("errors" in own["repr"], own["certain"]) == (False, False)


def test_a_warning_at_import_blames_the_importer(tmp_path):
    (tmp_path / "logging.py").write_text("import warnings\nwarnings.warn('old', stacklevel=2)\n")
    assert "program.py:1: UserWarning: old" in record(tmp_path, "import logging\n").result.stderr


@pytest.mark.parametrize("flags", [[], ["-u"]], ids=["buffered", "unbuffered"])
def test_output_is_recorded_once_at_whichever_layer_it_is_written(tmp_path, flags):
    program = r"""
        import contextlib, io, sys
        import adb
        with adb.record():
            print("text", flush=True)
            sys.stdout.buffer.write("bytés\n".encode())
            sys.stdout.buffer.write(memoryview(b"view\n"))
            sys.stdout.writelines(["lines\n"])
            sys.stdout.reconfigure(errors="replace")
            with contextlib.redirect_stdout(io.StringIO()):
                print("never shown")
            with contextlib.redirect_stdout(sys.stderr):
                print("moved")
            sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", line_buffering=True)
            print("rewrapped")
    """
    result = run(sys.executable, *flags, "-c", textwrap.dedent(program), cwd=tmp_path)
    assert result.stdout == "text\nbytés\nview\nlines\nrewrapped\n"
    events = Trace(tmp_path / "trace.adb").events("output")
    assert "".join(event["text"] for event in events if event.name == "stdout") == result.stdout
    assert [event["text"] for event in events if event.name == "stderr"] == ["moved\n"]


def test_an_exception_from_outside_gets_through_wherever_in_a_tap_it_lands(tmp_path):
    result = run(sys.executable, PROGRAMS / "interrupted_taps.py", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 50
    assert "cut short" in result.stderr
    assert "cannot record" not in result.stderr
    last = Trace(tmp_path / "trace.adb").events("store_write")[-1]
    assert (last["key"], last.span.lineage) == ("last", ["graph", "node"])


def test_a_graph_that_is_already_running_goes_on_with_a_warning(tmp_path):
    program = """
        import adb
        from langgraph.graph import START, StateGraph

        builder = StateGraph(int).add_sequence([("a", lambda n: n + 1), ("b", lambda n: n * 10)]).add_edge(START, "a")
        with adb.record("first.adb"):
            stream = builder.compile().stream(1)
            print(next(stream))
        with adb.record("second.adb"):
            print(list(stream))
    """
    (tmp_path / "program.py").write_text(textwrap.dedent(program))
    result = run(sys.executable, "program.py", cwd=tmp_path)
    assert result.stdout == "{'a': 2}\n[{'b': 20}]\n"
    assert result.stderr.count("already running") == 1


def test_the_methods_of_a_stream_pass_for_the_real_ones(tmp_path):
    program = """
        import copy, dataclasses, inspect, re, sys
        from langchain_core.runnables import RunnableLambda

        @dataclasses.dataclass
        class Settings:
            emit: object

        for method in (sys.stdout.write, sys.stderr.flush, sys.stdout.buffer.write):
            print(method.__name__, method.__qualname__, method.__doc__, type(method.__self__))
            print(re.sub("0x[0-9a-f]+", "", repr(method)), inspect.signature(method), inspect.isbuiltin(method))
        for method in (sys.stdout.write, sys.stderr.flush):
            print(copy.copy(method) is method, copy.deepcopy(method) is method, hasattr(method, "missing"))
        print(RunnableLambda(sys.stdout.write).get_name())
        dataclasses.asdict(Settings(sys.stdout.write))["emit"]("through a copy\\n")
        try:
            sys.stdout.write()
        except TypeError as error:
            print(error)
    """
    recording = record(tmp_path, program)
    assert recording.result.stdout == run(sys.executable, recording.script, cwd=tmp_path).stdout
    assert "through a copy\n" in [event["text"] for event in Trace(recording.trace).events("output")]
