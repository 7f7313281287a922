"""Which code is recorded, in which threads, and with what source."""

import os
import sqlite3
import sys
from contextlib import closing

import pytest
from driver import Recording, adb, record, run

USES_EVERYTHING = """
    import colorsys, helpers.tools, generated_pb2
    helpers.tools.double(colorsys.rgb_to_hsv(0, 0, 0))
"""


def rows(trace, query):
    with closing(sqlite3.connect(trace)) as database:
        return database.execute(query).fetchall()


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ([], "generated_pb2.py program.py tools.py"),
        (["--exclude", "helpers"], "generated_pb2.py program.py"),
        (["--exclude", "helpers.tools"], "generated_pb2.py program.py"),
        (["--exclude", "./helpers/", "--exclude", "*_pb2.py"], "program.py"),
        (["--exclude", "app"], "generated_pb2.py program.py tools.py"),
        (["--include", "colorsys"], "colorsys.py generated_pb2.py program.py tools.py"),
        (["--include", "colorsys", "--exclude", "colorsys"], "generated_pb2.py program.py tools.py"),
        (["--no-lines"], ""),
    ],
)
def test_filters_choose_the_files(flags, files, tmp_path):
    folder = tmp_path / "app/my [café] project"
    (folder / "helpers").mkdir(parents=True)
    (folder / "helpers/tools.py").write_text("def double(value):\n    return value * 2\n")
    (folder / "generated_pb2.py").write_text("VERSION = 3\n")
    trace = record(folder, USES_EVERYTHING, *flags).trace
    assert sorted(os.path.basename(path) for (path,) in rows(trace, "SELECT path FROM sources")) == files.split()


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("# first", "# coding: latin-1").encode("latin-1"),
        lambda text: text.replace("# first", "# vim: fileencoding=cp1252").replace("\n", "\r\n").encode("cp1252"),
    ],
    ids=["bom and crlf", "latin-1", "cp1252"],
)
def test_source_is_kept_however_it_was_saved(encode, tmp_path):
    saved = tmp_path / "saved.py"
    saved.write_bytes(encode("# first\nword = 'café'\nprint(word)\n"))
    recording = record(tmp_path, saved)
    recording.script.unlink()
    shown = adb(
        "replay", recording.trace, "-c", "break program.py:3", "-c", "continue", "-c", "list", "-c", "print word"
    )
    assert "word = 'café'\n" in shown.stdout
    assert "\\x0d" not in shown.stdout


def test_a_file_saved_after_the_start_is_marked(tmp_path):
    (tmp_path / "lazy.py").write_text("def work():\n    return 1\n")
    (tmp_path / "main.py").write_text(
        "import adb, lazy, pathlib, time\n"
        "time.sleep(0.1)\n"
        "pathlib.Path('lazy.py').write_text('# edited')\n"
        "with adb.record('trace.adb'):\n"
        "    lazy.work()\n"
    )
    assert run(sys.executable, "main.py", cwd=tmp_path).returncode == 0
    found = rows(tmp_path / "trace.adb", "SELECT path, modified FROM sources")
    assert {os.path.basename(path): modified for path, modified in found} == {"main.py": 0, "lazy.py": 1}


def test_a_notebook_cell_is_source_too(tmp_path):
    program = """
        import linecache
        name, text = "<ipython-input-1-abc>", "answer = 6 * 7\\nanswer += 0\\n"
        linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
        exec(compile(text, name, "exec"), {})
    """
    commands = ["-c", "break <ipython-input-1-abc>:2", "-c", "continue", "-c", "list", "-c", "print answer"]
    shown = adb("replay", record(tmp_path, program).trace, *commands).stdout
    assert "answer = 6 * 7" in shown
    assert shown.endswith("42\n")


def test_frames_and_threads_that_were_already_running_are_recorded(tmp_path):
    script = tmp_path / "program.py"
    script.write_text("""
import adb, threading
go = threading.Event()
def worker(name):
    go.wait()
    return name  # worker
def inner():
    with adb.record("trace.adb"):
        go.set()  # inner
        thread.join()
def outer(depth):
    inner()
thread = threading.Thread(target=worker, args=["early"])
thread.start()
outer(7)
""")
    result = run(sys.executable, script, cwd=tmp_path)
    with Recording(script, tmp_path / "trace.adb", result).replay() as replay:
        replay.go_to("worker")
        assert replay.value("name") == "'early'"
        replay.go_to("inner")
        replay.do("up")
        assert replay.value("depth") == "7"


def test_busy_threads_share_one_list_without_a_wrong_value(tmp_path):
    program = """
        import sys, threading
        sys.setswitchinterval(1e-5)
        shared, lock = [], threading.Lock()
        def work(name):
            for turn in range(150):
                with lock:
                    shared.append(name)
                    size = len(shared)
                    pass  # look
        threads = [threading.Thread(target=work, args=[name]) for name in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    """
    with record(tmp_path, program).replay() as replay:
        replies = [replay.do("print len(shared) == size and shared[-1] == name") for _ in replay.visit("look")]
    assert len(replies) == 600
    assert {(reply["repr"], reply["certain"]) for reply in replies} == {("True", True)}


def test_the_standard_library_runs_as_usual_with_every_instruction_probed(tmp_path):
    """Probes read the operand stack at depths that the recorder works out, so give it varied bytecode."""
    program = """
        import argparse, ast, asyncio, dataclasses, difflib, pprint, re, textwrap, tomllib
        text = ast.unparse(ast.parse(textwrap.dedent(" x = [f(*a, **k) async for a in b]")))
        pprint.pprint([text, re.findall(r"(?P<word>\\w+?)\\b", text), tomllib.loads("a.b = [1, 'c']")])
        print(*difflib.ndiff([text], ["x = [g(a)]"]), argparse.ArgumentParser("p").format_help())
        print(asyncio.run(asyncio.wait_for(asyncio.sleep(0, dataclasses.make_dataclass("P", "x")(1)), 60)))
    """
    recording = record(tmp_path, program, "--include", "**")
    assert recording.result.stdout == run(sys.executable, recording.script).stdout
    assert recording.info()["line_steps"] > 20_000


def test_another_tracer_leaves_the_lines_or_a_gap(tmp_path):
    program = """
        import sys
        sys.settrace(lambda *_: None)
        print("later")
    """
    recording = record(tmp_path, program)
    info, lost = recording.info(), sys.version_info < (3, 12)
    assert (len(info["gaps"]), info["line_steps"]) == ((1, 2) if lost else (0, 3))
    assert ("trace hook" in recording.result.stderr) == lost
