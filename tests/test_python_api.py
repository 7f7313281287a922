"""`adb.record` as a decorator, `keep`, and `adb.start` and `adb.stop`."""

import json
import os
import signal
import sys
import textwrap

import pytest
from driver import PROGRAMS, ROOT, adb, json_lines, record, run
from scenarios import Trace


def python(folder, program, status=0):
    (folder / "program.py").write_text(textwrap.dedent(program), encoding="utf-8")
    result = run(sys.executable, "program.py", cwd=folder)
    assert result.returncode == status, result.stderr
    return result


def contents(folder):
    """The status of each trace in a folder, and the words that it printed."""
    found = {}
    for trace in folder.glob("*.adb"):
        (info,) = json_lines(adb("info", trace, "--json"))
        printed = "".join(event["text"] for event in Trace(trace).events("output", name="stdout"))
        found[trace.name] = " ".join([f"{info['status']}:", *printed.split()])
    return found


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Gives a case's folder, and what adb said during it."""
    folder = tmp_path_factory.mktemp("api")
    result = run(sys.executable, PROGRAMS / "api_cases.py", cwd=folder)
    assert result.returncode == 0, result.stderr
    outcomes = json.loads((folder / "outcomes.json").read_text())

    def case(name):
        assert outcomes[name]["error"] is None, outcomes[name]["error"]
        return folder / name, outcomes[name]["said"]

    return case


TRACES = {
    "functions": {
        "trace.1.adb": "finished: first",
        "trace.adb": "finished: second",
        "async.adb": "finished: async",
        "block.adb": "finished: block",
    },
    "methods": dict.fromkeys(("method.adb", "class.adb", "trace.adb"), "finished:")
    | {"object.adb": "finished: object"},
    "generators": {"trace.adb": "finished: sent"},
    "async_generators": {"trace.adb": "finished: sent ended", "abandoned.adb": "finished: abandoned"},
    "overlapping_threads": {"trace.adb": "finished: outlasted"},
    "overlapping_tasks": {"trace.adb": "failed: 1 0"},
    "on_failure": {"trace.1.adb": "finished: earlier", "trace.adb": "failed: failing"},
    "stopping_on_failure": {"told.adb": "failed:", "raised.adb": "failed:"},
    "wrong_arguments": {},
}


@pytest.mark.parametrize("name", TRACES)
def test_a_case_leaves_its_traces_and_says_one_line_of_each(cases, name):
    folder, said = cases(name)
    assert contents(folder) == TRACES[name]
    assert len(said) == len(os.listdir(folder)) == len(TRACES[name])
    assert all(line.startswith("adb: recorded") and "pending" not in line for line in said)


def test_nested_blocks_go_into_the_outer_trace_with_one_notice(cases):
    folder, (notice, _summary) = cases("nesting")
    assert contents(folder) == {"outer.adb": "finished: a b c after"}
    assert "not into a.adb" in notice


def test_on_failure_never_replaces_another_file(cases):
    _, (refusal, notice, summary) = cases("a_path_that_is_taken")
    assert "notes.txt" in refusal
    assert "is left where it is" in notice
    assert "adb replay late.pending-" in summary


def test_start_twice_and_stop_alone_change_nothing(cases):
    folder, said = cases("starting_and_stopping")
    assert contents(folder) == {"service.adb": "finished: between"}
    assert ["nothing to stop" in line for line in said] == [True, False, False, True]
    assert "call adb.stop()" in said[1]


def test_graphs_compiled_before_and_after_are_recorded_and_an_interrupt_is_no_failure(cases):
    folder, _ = cases("graphs")
    assert os.listdir(folder) == ["trace.adb"]
    assert [event.name for event in Trace(folder / "trace.adb").events("run_start")] == ["before", "after"]


@pytest.mark.parametrize(
    ("keep", "ending", "status", "left"),
    [
        ("always", "pass", 0, {"trace.adb": "finished: ran"}),
        ("on-failure", "pass", 0, {}),
        ("on-failure", "raise KeyError", 1, {"trace.adb": "failed: ran"}),
    ],
)
def test_a_start_that_is_never_stopped_is_closed_at_exit(tmp_path, keep, ending, status, left):
    python(tmp_path, f"import adb\nadb.start(keep={keep!r})\nprint('ran')\n{ending}", status)
    assert contents(tmp_path) == left


def test_a_kill_leaves_the_pending_trace_beside_the_earlier_one(tmp_path):
    program = """
        import os, signal, adb
        with adb.record("run.adb"):
            print("earlier")
        with adb.record("run.adb", keep="on-failure"):
            os.kill(os.getpid(), signal.SIGKILL)
    """
    python(tmp_path, program, -signal.SIGKILL)
    found = contents(tmp_path)
    assert found.pop("run.adb") == "finished: earlier"
    assert [(name[:12], text) for name, text in found.items()] == [("run.pending-", "unfinished:")]


def test_the_child_of_a_fork_neither_keeps_nor_deletes_a_pending_trace(tmp_path):
    program = """
        import os, adb
        with adb.record(keep="on-failure"):
            if os.fork():
                os.wait()
                print("parent")
                raise KeyError
        with adb.record("child.adb"):
            print("child")
    """
    python(tmp_path, program, 1)
    assert contents(tmp_path) == {"trace.adb": "failed: parent", "child.adb": "finished: child"}


def test_a_block_ends_in_the_child_of_a_fork_too(tmp_path):
    program = """
        import os, adb
        with adb.record() as trace:
            if child := os.fork():
                os.wait()
            print("inside")
        print("outside")
        if not child:
            os.rename(trace.path, "child.adb")
    """
    python(tmp_path, program)
    assert contents(tmp_path) == {"trace.adb": "finished: inside", "child.adb": "finished: inside"}


def test_on_failure_keeps_or_deletes_the_earlier_parts_too(tmp_path):
    program = """
        import contextlib, os, adb
        for name, divisor in (("passed.adb", 1), ("failed.adb", 0)):
            with contextlib.suppress(ZeroDivisionError):
                with adb.record(name, keep="on-failure", max_size="200kB", keep_files=2):
                    for _ in range(2000):
                        noise = os.urandom(1000)
                    assert len(os.listdir()) >= 2
                    1 / divisor
    """
    python(tmp_path, program)
    newest, part = sorted(path.name for path in tmp_path.glob("*.adb*"))
    assert (newest, part[:11]) == ("failed.adb", "failed.part")


def test_secrets_are_redacted_unless_that_is_switched_off(tmp_path):
    program = """
        import os, adb
        os.environ["SHOP_API_KEY"] = key = "open" + "-sesame-1234"
        for redact in (True, False):
            with adb.record(f"{redact}.adb", redact=redact):
                print(key)
    """
    python(tmp_path, program)
    found = contents(tmp_path)
    assert ["sesame" in found[name] for name in ("True.adb", "False.adb")] == [False, True]


def test_under_adb_record_calls_go_into_its_trace_with_one_notice(tmp_path):
    program = """
        import os, adb
        for word in ("one", "two"):
            adb.record("inner.adb", keep="on-failure")(print)(word)
        adb.start()
        print(adb.stop() == os.path.abspath("trace.adb"))
    """
    assert record(tmp_path, program).result.stderr.count("already going on") == 1
    assert contents(tmp_path) == {"trace.adb": "finished: one two True"}


def test_a_recording_spans_cells_and_a_cell_that_raises_is_a_failure(tmp_path):
    program = """
        import asyncio, os
        os.environ["IPYTHONDIR"] = "settings"
        from IPython.core.interactiveshell import InteractiveShell

        shell = InteractiveShell.instance()
        # As ipykernel runs a cell that awaits.
        first = "import adb; adb.start('awaiting.adb'); print('zero')"
        shell.events.trigger("post_run_cell", asyncio.run(shell.run_cell_async(first, transformed_cell=first)))
        for cell in (
            "adb.stop();",
            "adb.start(); print('one')",
            "",
            "word = 'two'\\nget_ipython().run_cell('print(word)');",
            "print('three'); adb.stop();",
            "adb.start('failed.adb', keep='on-failure');",
            "1 / 0",
            "adb.stop();",
            "adb.start('passed.adb', keep='on-failure');",
            "adb.stop();",
        ):
            shell.run_cell(cell, store_history=True)
    """
    python(tmp_path, program)
    found = contents(tmp_path)
    assert found.pop("failed.adb").startswith("failed:")
    assert found == {"awaiting.adb": "finished: zero", "trace.adb": "finished: one two three"}
    assert "word = 'two'" in adb("replay", tmp_path / "trace.adb", *["-c", "step"] * 20).stdout


@pytest.mark.any_backend
def test_mypy_keeps_a_decorated_signature_and_checks_the_arguments(tmp_path):
    sample = """
        from collections.abc import AsyncIterator
        from pathlib import Path
        from typing import assert_type
        import adb

        @adb.record
        def bare(text: str, *, times: int = 1) -> list[str]:
            return [text] * times

        class Agent:
            @adb.record(Path("run.adb"), keep="on-failure", max_size="200MB", include=["a", Path("b")])
            async def answer(self, question: str) -> int:
                async with adb.record() as trace:
                    assert_type(trace.path, str | None)
                    return await self.answer(question)

            @adb.record()
            async def stream(self) -> AsyncIterator[int]:
                yield 1

        assert_type(bare("a", times=2), list[str])
        assert_type(Agent().stream(), AsyncIterator[int])
        assert_type(adb.start(keep_files=3), adb.Trace)
        assert_type(adb.stop(failed=True), str | None)
        bare(1)  # type: ignore[arg-type]
        adb.start(keep="sometimes")  # type: ignore[arg-type]
    """
    (tmp_path / "sample.py").write_text(textwrap.dedent(sample))
    mypy = (sys.executable, "-m", "mypy", "--strict", "sample.py")
    result = run(*mypy, cwd=tmp_path, env={"MYPYPATH": str(ROOT / "recorder-py/python")})
    assert result.returncode == 0, result.stdout
