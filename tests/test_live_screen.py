"""Live sessions on a real terminal."""

import sys
import tempfile
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from driver import ADB
from live import EXITS_WITHOUT_THREADS, place, sessions
from processes import running, until
from screen import ENTER, ESCAPE, F5, Screen

pytestmark = pytest.mark.any_backend

F6, SHIFT_F5, CTRL_SHIFT_F5 = "\x1b[17~", "\x1b[15;2~", "\x1b[15;6~"
AT_A_TURN = "PRESENT  waiting for a message"


def start(folder, *words, **variables):
    return Screen([*ADB, *words], folder, size=(150, 44), cwd=folder, **variables)


def test_chat_stop_before_a_tool_step_back_into_the_node_before_and_finish(tmp_path):
    recording = place(tmp_path, "mailer.py")
    with start(tmp_path, "attach", "program.py:graph") as screen:
        screen.wait_for(AT_A_TURN)
        screen.press("slowly" + ENTER, "PRESENT  running", "think: Message▍")
        (tmp_path / "go on").touch()
        screen.wait_for(AT_A_TURN, "think: Message 1 was: slowly")
        screen.press("/break tool send" + ENTER, "Breakpoint 1")
        screen.press("mail ada" + ENTER, "PRESENT  stopped", "calls the tool send")
        assert not (tmp_path / "sent").exists()

        screen.press(f":reverse-until program.py:{recording.line('thought')}" + ENTER, "PAST", "latest = 'mail ada'")
        screen.press(">", "PRESENT  stopped", "calls the tool send")
        assert not (tmp_path / "sent").exists()
        screen.press(F5, AT_A_TURN, "Message 5 was: sent to ada")
        assert (tmp_path / "sent").read_text() == "ada\n"
        assert screen.text.count("✓ run LangGraph") == 2

        screen.press("/quit" + ENTER)
        assert (screen.wait_for_exit(), screen.is_restored) == (0, True)
    assert (recording.info()["status"], recording.info()["tool_calls"]) == ("finished", 1)


def test_the_same_in_an_async_fan_out(tmp_path):
    recording = place(tmp_path, "fan_out.py")
    with start(tmp_path, "attach" if EXITS_WITHOUT_THREADS else "run", "program.py") as screen:
        screen.wait_for(AT_A_TURN)
        screen.press("/break tool deliver if $args['town'] == 'Rome'" + ENTER, "Breakpoint 1")
        screen.press("Ur Rome Bergamo" + ENTER, "PRESENT  stopped", "calls the tool deliver", "'Rome'")
        delivered = sorted(tmp_path.glob("at *"))
        assert tmp_path / "at Rome" not in delivered

        back = f":reverse-until program.py:{recording.line('planned')}"
        screen.press(back + ENTER, "PAST", "towns = ['Ur', 'Rome', 'Bergamo']")
        screen.press(F5, "PRESENT  stopped", "calls the tool deliver")
        assert sorted(tmp_path.glob("at *")) == delivered
        screen.press(F5, AT_A_TURN, "'BERGAMO']")
        assert len(list(tmp_path.glob("at *"))) == 3


def test_attach_to_a_running_server_and_detach(tmp_path):
    recording = place(tmp_path, "server.py")
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets, ThreadPoolExecutor() as clients:
        env = {"ADB_SOCKET_FOLDER": sockets}
        with running(*ADB, "record", "--", sys.executable, "program.py", cwd=tmp_path, env=env) as server:
            address = f"http://127.0.0.1:{int(server.stdout.readline())}"
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def ask(word):
                return clients.submit(lambda: opener.open(f"{address}/{word}", timeout=120).read().decode())

            assert ask("before").result() == "BEFORE!"
            (session,) = until(lambda: sessions(env))
            with start(tmp_path, "attach", session["pid"], **env) as screen:
                screen.wait_for("PRESENT  running", "1 graph run")
                assert ask("followed").result() == "FOLLOWED!"
                screen.wait_for("2 graph runs")
                screen.press(f":break program.py:{recording.line('shouted')}" + ENTER, "Breakpoint 1")
                held = ask("held")
                screen.wait_for("PRESENT  stopped", "loud = 'HELD'")
                assert not held.done()
                screen.press(":detach" + ENTER, "goes on without the debugger")
                assert (held.result(), ask("after").result()) == ("HELD!", "AFTER!")
                screen.press("q")
                assert screen.wait_for_exit() == 0
            assert (server.poll(), sessions(env)[0]["state"]) == (None, "free")


def test_input_output_pause_restart_and_stop(tmp_path):
    place(tmp_path, "import os, time\nos.system('echo from a child')\nprint('hello', input('Name? '))\ntime.sleep(600)")
    with start(tmp_path, "run", "program.py") as screen:
        screen.wait_for("waiting for input", "from a child")
        screen.press("  Zoë" + ENTER, "hello   Zoë", "PRESENT  running")
        screen.press(F6, "PRESENT  stopped")
        screen.press("!'ha' * 3" + ENTER, "'hahaha'")
        screen.press(CTRL_SHIFT_F5, "waiting for input")
        screen.press(ESCAPE, "q quit")
        screen.press(SHIFT_F5, "was ended by `stop`")
        assert "PRESENT" not in screen.text
    assert sorted(path.name for path in tmp_path.glob("*.adb")) == ["trace.1.adb", "trace.adb"]


def test_a_chat_at_the_plain_prompt(tmp_path):
    place(tmp_path, "mailer.py")
    with start(tmp_path, "attach", "--plain", "program.py:graph") as screen:
        screen.wait_for("you>")
        screen.press("/break tool send" + ENTER, "Breakpoint 1")
        screen.wait_until(lambda: screen.text.count("you>") == 2)
        screen.press("mail ada" + ENTER, "present  tool_start send", "(adb)")
        assert not (tmp_path / "sent").exists()
        screen.press("continue" + ENTER, "Message 3 was: sent to ada")
        screen.wait_until(lambda: screen.text.count("you>") == 3)
        screen.press("\x04")
        assert screen.wait_for_exit() == 0


def test_a_restart_shows_what_an_edit_has_made_stale_and_an_error_of_syntax(tmp_path):
    script = place(tmp_path, "breakpoint()\ngone = 1\nkept = 2\n").script
    with start(tmp_path, "run", "program.py") as screen:
        screen.wait_for("The program asks for a stop here.")
        screen.press(":break program.py:2" + ENTER, "Breakpoint 1")
        script.write_text("breakpoint()\nkept = 2\n")
        screen.press(CTRL_SHIFT_F5, "stale", "PRESENT  stopped")
        script.write_text("def (")
        screen.press(CTRL_SHIFT_F5, "SyntaxError")
