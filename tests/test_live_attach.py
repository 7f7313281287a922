"""Joining a recording that is in progress."""

import os
import socket
import stat
import sys
import tempfile
from pathlib import Path

import pytest
from driver import ADB, adb
from live import Live, place, sessions
from processes import running, until

WORKER = """
    import sys
    print("ready", flush=True)
    for line in sys.stdin:
        word = line.strip()
        print(word.upper(), flush=True)  # answering
"""


@pytest.fixture
def env():
    """A socket's path must be short."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield {"ADB_SOCKET_FOLDER": folder}


@pytest.fixture
def worker(tmp_path, env):
    recording = place(tmp_path, WORKER)
    with running(*ADB, "record", "--", sys.executable, "program.py", cwd=tmp_path, env=env) as process:
        assert process.stdout.readline() == "ready\n"
        process.recording, (process.session,) = recording, until(lambda: sessions(env))
        yield process


def tell(worker, word):
    print(word, file=worker.stdin, flush=True)


@pytest.mark.parametrize("target", ["pid", "launcher", "trace"])
def test_a_debugger_sees_the_past_stops_the_program_and_lets_it_go(worker, env, target):
    tell(worker, "early")
    assert worker.stdout.readline() == "EARLY\n"
    target = {"pid": worker.session["pid"], "launcher": worker.pid, "trace": "trace.adb"}[target]
    with Live(worker.recording, "attach", target, env=env) as live:
        live.break_at("answering")
        tell(worker, "late")
        assert (live.move("continue")["tense"], live.value("word")) == ("present", "'late'")
        live.do("eval word = 'changed'")
        assert (live.move("reverse-continue 2")["tense"], live.value("word")) == ("past", "'early'")
        assert live.do("detach")["program"]["state"] == "detached"
        tell(worker, "free")
        assert [worker.stdout.readline() for _ in range(2)] == ["CHANGED\n", "FREE\n"]
    worker.communicate()
    assert (worker.returncode, worker.recording.info()["status"], sessions(env)) == (0, "finished", [])


def test_there_is_one_debugger_at_a_time_and_a_dead_one_holds_nothing(worker, env):
    pid = worker.session["pid"]
    assert (worker.session["state"], worker.session["trace"]) == ("free", str(worker.recording.trace))
    with Live(worker.recording, "attach", pid, env=env) as live:
        assert live.move("pause")["reason"] == "pause"
        assert sessions(env)[0]["state"] == "debugged"
        assert "has a debugger already" in adb("attach", pid, "-c", "info", env=env).stderr
        tell(worker, "waiting")
        live.process.kill()
        assert worker.stdout.readline() == "WAITING\n"
    assert adb("attach", pid, "-c", "pause", "-c", "where", env=env).returncode == 0


def test_the_socket_is_this_users_alone_and_nonsense_on_it_costs_nothing(worker, env):
    (path,) = Path(env["ADB_SOCKET_FOLDER"]).glob("*/*")
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert (stat.S_ISSOCK(path.stat().st_mode), stat.S_IMODE(path.stat().st_mode)) == (True, 0o600)
    with socket.socket(socket.AF_UNIX) as visitor:
        visitor.connect(str(path))
        visitor.sendall(b"\xff not an order\n")
        while visitor.recv(4096):
            pass
    tell(worker, "still")
    assert worker.stdout.readline() == "STILL\n"


@pytest.mark.parametrize(("mode", "more"), [(0o755, {}), (0o700, {"ADB_ATTACH": "0"})])
def test_no_socket_is_made_in_a_folder_that_others_can_enter_or_when_that_is_switched_off(tmp_path, env, mode, more):
    folder = Path(env["ADB_SOCKET_FOLDER"], f"adb-timetravel-{os.getuid()}")
    folder.mkdir()
    folder.chmod(mode)
    place(tmp_path, "import os, time\ntime.sleep(0.5)\nprint(os.listdir(os.environ['FOLDER']))")
    result = adb("record", "program.py", cwd=tmp_path, env=env | more | {"FOLDER": str(folder)})
    assert result.stdout == "[]\n"


def test_what_is_not_being_recorded_gets_a_clear_message(tmp_path, env):
    place(tmp_path, "pass")
    adb("record", "program.py", cwd=tmp_path)
    with running(sys.executable, "-c", "input()", cwd=tmp_path) as plain:
        wrong = {plain.pid: "is not being recorded", 2**22 + 1: "there is no process", "trace.adb": "adb replay"}
        for target, words in wrong.items():
            result = adb("attach", target, "-c", "info", cwd=tmp_path, env=env)
            assert (result.returncode, words in result.stderr) == (2, True), result.stderr
