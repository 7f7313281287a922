"""`with adb.record(...)`, and the taps that need no LangGraph."""

import os
import sys
import textwrap

import pytest
from driver import adb, json_lines, record, run
from scenarios import Trace


def python(folder, program):
    (folder / "program.py").write_text(textwrap.dedent(program), encoding="utf-8")
    result = run(sys.executable, "program.py", cwd=folder)
    assert result.returncode == 0, result.stderr
    return result


def info(trace):
    (row,) = json_lines(adb("info", trace, "--json"))
    return row


def texts(trace):
    return [(event.name, event["text"]) for event in Trace(trace).events("output")]


def test_each_block_makes_a_file_that_is_complete_when_it_ends(tmp_path):
    program = """
        import pathlib, shutil, adb
        block = adb.record(pathlib.Path("né à.adb"))
        for word in ("one", "two"):
            with block:
                print(word)
            print("between")
            shutil.copy("né à.adb", f"{word}.adb")
    """
    result = python(tmp_path, program)
    for word in ("one", "two"):
        assert info(tmp_path / f"{word}.adb")["status"] == "finished"
        assert texts(tmp_path / f"{word}.adb") == [("stdout", f"{word}\n")]
    assert sum("adb replay" in line for line in result.stderr.splitlines()) == 2


@pytest.mark.parametrize(
    ("raised", "status"), [("KeyError()", "failed"), ("SystemExit(2)", "failed"), ("SystemExit(0)", "finished")]
)
def test_a_block_that_raises(tmp_path, raised, status):
    program = f"""
        import adb
        try:
            with adb.record():
                raise {raised}
        except BaseException as error:
            print(repr(error))
    """
    assert python(tmp_path, program).stdout == f"{raised}\n"
    assert info(tmp_path / "trace.adb")["status"] == status


def test_a_path_that_cannot_be_written_raises_and_spoils_nothing(tmp_path):
    program = """
        import adb
        try:
            with adb.record("program.py"):
                print("ran")
        except adb.RecordError as error:
            print("program.py" in str(error))
        with adb.record(lines=False):
            print("later")
    """
    assert python(tmp_path, program).stdout == "True\nlater\n"
    assert info(tmp_path / "trace.adb")["line_steps"] == 0


def test_a_block_in_a_recorded_process_goes_into_its_trace(tmp_path):
    program = """
        import adb
        with adb.record("inner.adb"):
            print("inside")
        print("after")
    """
    recording = record(tmp_path, program)
    assert recording.result.stderr.count("already going on") == 1
    assert not (tmp_path / "inner.adb").exists()
    assert "".join(text for name, text in texts(recording.trace) if name == "stdout") == "inside\nafter\n"


def test_every_tap_is_taken_out_again(tmp_path):
    program = """
        import concurrent.futures.thread, logging, sys, threading
        import adb
        from langchain_core.callbacks import CallbackManager
        from langgraph.pregel import Pregel, _loop, _retry, _runner, _write
        from langgraph.store.base import BaseStore

        def look():
            owners = (
                sys.stdout, logging.Logger, threading.Thread, concurrent.futures.thread._WorkItem, Pregel,
                _loop.PregelLoop, _retry, _runner, _write.ChannelWrite, BaseStore,
            )
            return [CallbackManager.configure().handlers, list(sys.meta_path), *(dict(vars(o)) for o in owners)]

        before = look()
        with adb.record():
            during = look()
        print(all(old != new for old, new in zip(before, during)), look() == before)
    """
    assert python(tmp_path, program).stdout == "True True\n"


def test_streams_keep_their_identity_and_may_be_missing_or_closed_to_attributes(tmp_path):
    program = """
        import sys, adb

        class Sealed:
            __slots__ = ()
            def write(self, text):
                return sys.__stdout__.write(text.upper())
            def flush(self):
                pass

        with adb.record("both.adb"):
            print(sys.stdout is sys.__stdout__, type(sys.stdout).__name__)
            sys.stderr.writelines(["warning\\n"])
        sys.stdout, sys.stderr = Sealed(), None
        with adb.record("neither.adb"):
            print("loud")
    """
    result = python(tmp_path, program)
    assert result.stdout == "True TextIOWrapper\nLOUD\n"
    assert texts(tmp_path / "both.adb") == [("stdout", "True TextIOWrapper\n"), ("stderr", "warning\n")]
    assert info(tmp_path / "neither.adb")["status"] == "finished"


def test_log_records_keep_their_arguments(tmp_path):
    program = """
        import logging
        logging.basicConfig(level=logging.INFO, format="%(funcName)s: %(message)s")
        log = logging.getLogger("shop")
        log.debug("too quiet")
        log.info("%d lamps for %s", 3, ["Ann"])
        log.error("lost", exc_info=KeyError("k"))
    """
    recording = record(tmp_path, program)
    assert "<module>: 3 lamps for ['Ann']\n" in recording.result.stderr
    sold, lost = Trace(recording.trace).events("log")
    assert (sold.name, sold["level"], sold["msg"], sold["args"]) == ("shop", "INFO", "%d lamps for %s", (3, ["Ann"]))
    assert (lost["level"], lost.reprs["error"]) == ("ERROR", "KeyError('k')")


def test_a_process_fails_by_an_uncaught_exception_and_its_exit_hooks_are_recorded(tmp_path):
    recording = record(tmp_path, "import atexit\natexit.register(print, 'last')\nraise KeyError\n", status=1)
    assert recording.info()["status"] == "failed"
    assert texts(recording.trace)[-1] == ("stdout", "last\n")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_child_of_a_fork_leaves_the_trace_to_its_parent(tmp_path):
    program = """
        import os, warnings, adb
        warnings.simplefilter("always")
        with adb.record():
            if child := os.fork():
                os.waitpid(child, 0)
            print("parent" if child else "child")
    """
    result = python(tmp_path, program)
    assert result.stdout == "child\nparent\n"
    assert "Warning" not in result.stderr
    (childs,) = tmp_path.glob("trace.pid*.adb")
    assert texts(childs) == [("stdout", "child\n")]
    assert texts(tmp_path / "trace.adb") == [("stdout", "parent\n")]


def test_the_versions_of_imported_packages_are_recorded(tmp_path):
    packages = record(tmp_path, "import pytest\n").info()["packages"]
    assert packages["pytest"] == pytest.__version__
    assert "langgraph" not in packages
