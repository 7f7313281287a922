"""`adb record -- COMMAND` on the tools that agents really run under."""

import http.client
import os
import signal
import socket
import sys
from pathlib import Path

import pytest
from driver import ADB, adb
from processes import info, running, traces, until, value_at, write

SCRIPTS = Path(sys.executable).parent

TESTS = """
import os

def test_one():
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    assert worker != "gw1"  # checked
"""

APP = """
import os

async def app(scope, receive, send):
    answer = f"{VERSION} {os.getpid()}"
    await send({"type": "http.response.start", "status": 200})  # answered
    await send({"type": "http.response.body", "body": answer.encode()})

VERSION = "first"
"""


def sources(trace):
    return [os.path.basename(source["path"]) for source in info(trace)["sources"]]


def test_pytest(tmp_path):
    write(tmp_path, test_agent=TESTS)
    result = adb("record", "--python", sys.prefix, "--", "pytest", "-Werror", cwd=tmp_path)
    assert (result.returncode, traces(tmp_path)) == (0, ["trace.adb"]), result.stdout + result.stderr
    assert sources(tmp_path / "trace.adb") == ["test_agent.py"]
    assert value_at(tmp_path / "test_agent.py", tmp_path / "trace.adb", "checked", "worker") == "None"


def test_pytest_with_workers(tmp_path):
    write(tmp_path, test_agent=TESTS)
    command = (SCRIPTS / "pytest", "-p", "xdist.plugin", "--dist=each", "--tx=2*popen")
    result = adb("record", "--", *command, cwd=tmp_path, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert "1 failed, 1 passed" in result.stdout
    assert result.returncode == 1
    workers = [value_at(tmp_path / "test_agent.py", tmp_path / name, "checked", "worker") for name in traces(tmp_path)]
    assert sorted(workers) == ["'gw0'", "'gw1'"]


def test_a_link_to_an_installed_command_is_not_user_code(tmp_path):
    (tmp_path / "linked").symlink_to(SCRIPTS / "pytest")
    result = adb("record", "--", "./linked", "--version", cwd=tmp_path)
    assert (result.returncode, traces(tmp_path)) == (0, [])


def test_uv_run(tmp_path):
    write(tmp_path, agent="city = 'Oslo'\nprint(city)  # said")
    environment = {"VIRTUAL_ENV": sys.prefix, "UV_CACHE_DIR": str(tmp_path / "cache")}
    command = (SCRIPTS / "uv", "run", "--offline", "--no-project", "agent.py")
    result = adb("record", "--", *command, cwd=tmp_path, env=environment)
    assert (result.returncode, result.stdout, traces(tmp_path)) == (0, "Oslo\n", ["trace.adb"]), result.stderr
    assert value_at(tmp_path / "agent.py", tmp_path / "trace.adb", "said", "city") == "'Oslo'"


class Server:
    """uvicorn on a loopback socket that the test owns."""

    def __init__(self, folder, listener, *flags):
        self.port = listener.getsockname()[1]
        command = (SCRIPTS / "uvicorn", "app:app", "--lifespan=off", f"--fd={listener.fileno()}", *flags)
        self.running = running(*ADB, "record", "--", *command, cwd=folder, pass_fds=[listener.fileno()])

    def ask(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request("GET", "/")
        answer = connection.getresponse().read().decode()
        connection.close()
        return answer


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def has_answer(folder, answer):
    """Whether a worker's file has come to hold the request. SIGTERM, which ends it, loses the last second."""
    trace = folder / f"trace.pid{answer.split()[1]}.adb"
    commands = ("-c", "break app.py:6", "-c", "continue", "-c", "print answer")
    return answer in adb("replay", trace, *commands).stdout


def test_uvicorn_ends_at_ctrl_c_with_a_finished_trace(tmp_path, listener):
    write(tmp_path, app=APP)
    server = Server(tmp_path, listener)
    with server.running as process:
        answer = server.ask()
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert "Finished server process" in errors
    assert (process.returncode, traces(tmp_path)) == (0, ["trace.adb"])
    assert info(tmp_path / "trace.adb")["status"] == "finished"
    assert value_at(tmp_path / "app.py", tmp_path / "trace.adb", "answered", "answer") == repr(answer)


def test_uvicorn_with_workers_leaves_a_file_for_each_and_none_for_the_supervisor(tmp_path, listener):
    write(tmp_path, app=APP)
    server = Server(tmp_path, listener, "--workers=2", "--timeout-worker-healthcheck=120")
    with server.running as process:
        answer = server.ask()
        until(lambda: len(list(tmp_path.glob("trace.pid*.adb"))) == 2 and has_answer(tmp_path, answer))
        process.terminate()
        _, errors = process.communicate(timeout=60)
    assert [sources(tmp_path / name) for name in traces(tmp_path)] == [["app.py"], ["app.py"]]
    assert all(f" {name} " in errors for name in traces(tmp_path))


def test_uvicorn_with_reload_leaves_a_file_for_each_version_of_the_code(tmp_path, listener):
    write(tmp_path, app=APP)
    server = Server(tmp_path, listener, "--reload")

    def edit():
        write(tmp_path, app=APP.replace("first", "the-second"))
        return len(list(tmp_path.glob("trace.pid*.adb"))) > 1

    with server.running as process:
        first = server.ask()
        until(lambda: has_answer(tmp_path, first))
        until(edit)
        until(lambda: has_answer(tmp_path, server.ask()))
        assert server.ask().startswith("the-second")
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 0
    assert has_answer(tmp_path, first)
