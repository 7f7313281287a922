"""`set`, input, restarting and ending, and what is left when either side dies."""

import os
import signal

import pytest
from driver import Recording
from live import PRICES, Live, is_alive, killed_afterwards, place
from processes import until


def test_set_changes_a_nodes_write_before_its_router_sees_it(tmp_path):
    with Live(place(tmp_path, "mailer.py"), "run", "program.py", "mail ada") as live:
        assert "no node is running" in live.refusal("set mood=glad")
        live.do("break node think after")
        live.do("continue")
        assert "mood" in live.refusal("set moood=glad")
        live.do("set mood=glad")
        live.do('set messages=[{"role": "ai", "content": "I will not."}]')
        assert live.move("continue")["reason"] == "end"
    assert ("glad I will not." in live.printed, (tmp_path / "sent").exists()) == (True, False)
    assert len(live.recording.events("edit")) == 2


def test_the_programs_input_is_asked_for_and_given(tmp_path):
    with Live.run(tmp_path, "import sys\nname = input('Name? ')\nprint('hello', name, repr(sys.stdin.read()))") as live:
        assert live.move("continue")["reason"] == "input"
        assert live.move("input Zoë")["reason"] == "input"
        assert live.move("input   indented  ")["reason"] == "input"
        assert live.move("close-input")["reason"] == "end"
    assert "hello Zoë '  indented  \\n'" in live.printed


def test_restart_keeps_breakpoints_and_the_old_trace_and_flags_what_an_edit_has_touched(tmp_path):
    with Live.run(tmp_path, "a = 1  # first\nb = 2  # second\nc = 3  # third\n") as live:
        for marker in ("first", "second", "third"):
            live.break_at(marker)
        live.do("continue")
        old = live.pid
        live.recording.script.write_text("a = 1  # first\nb = 20\nextra = 0\nc = 3  # third\n")
        assert "3 (an edit moved its line from 3)" in live.do("restart")["program"]["note"]
        _on_failures, *listed = live.do("breakpoints")["breakpoints"]
        assert [(it["line"], bool(it.get("stale"))) for it in listed] == [(1, False), (2, True), (4, True)]
        assert [live.move("continue")["line"] for _ in range(3)] == [1, 2, 4]
        assert (live.value("b"), is_alive(old)) == ("20", False)
    assert Recording(None, tmp_path / "trace.1.adb", None).info()["line_steps"] == 1


@pytest.mark.parametrize("command", ["stop", "quit"])
def test_stopping_runs_no_more_of_the_program_and_leaves_a_trace(tmp_path, command):
    with Live.run(tmp_path, PRICES) as live:
        live.stop_at("pricing")
        pid = live.pid
        live.do(command)
        until(lambda: not is_alive(pid))
    assert "cleaned up" not in live.printed
    assert sorted(path.name for path in tmp_path.glob("*.adb*")) == ["trace.adb"]
    with live.recording.replay() as replay:
        replay.go_to("pricing")
        assert replay.value("doubled") == "20"


def test_a_program_that_dies_while_stopped_is_reported_and_its_past_stays(tmp_path):
    with Live.run(tmp_path, PRICES) as live:
        live.stop_at("pricing")
        os.kill(live.pid, signal.SIGKILL)
        until(lambda: "killed by signal 9 while it was stopped" in live.attempt("eval 1").get("error", ""))
        assert live.value("doubled") == "20"
    assert live.recording.info()["status"] == "unfinished"


def test_the_program_goes_on_when_its_debugger_dies(tmp_path):
    with Live.run(tmp_path, PRICES) as live:
        live.stop_at("pricing")
        with killed_afterwards(live.pid) as pid:
            live.process.kill()
            until(lambda: not is_alive(pid))
    assert "price 21\ncleaned up" in live.printed
    assert live.recording.info()["status"] == "finished"


def test_a_replay_says_where_to_run_a_program(tmp_path):
    with Live.run(tmp_path, PRICES) as live:
        live.do("continue")
    with live.recording.replay() as replay:
        for command in ("eval 1", "set a=1", "pause", "restart", "say hello", "detach"):
            assert "adb run" in replay.attempt(command)["error"], command
