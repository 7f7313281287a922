"""`adb replay` from scripts, and at a prompt on a real terminal."""

import os
import re
import select
import signal
import subprocess

import pytest
from driver import ADB, PROGRAMS, adb, json_lines, record
from terminal import CTRL_C, UP, Terminal

pytestmark = pytest.mark.any_backend


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("names"), PROGRAMS / "replay_names.py")


def test_piped_commands_may_have_a_bom_crlf_blanks_and_comments(recording):
    result = adb("replay", recording.trace, "--json", stdin="\ufeffend\r\n\r\n  # why\r\np level\r\nquit\r\nstart")
    replies = json_lines(result)
    assert (result.returncode, len(replies), replies[1]["repr"], replies[2]) == (0, 3, "'last'", {"ok": True})


def test_a_failed_command_sets_the_status_and_the_rest_still_run(recording):
    result = adb("replay", recording.trace, "-c", "nonsense", "-c", "end", "-c", "p level", stdin="p 'unread'")
    assert result.returncode == 1
    assert result.stderr.startswith("error: `nonsense` is not a command")
    assert result.stdout.splitlines()[1:] == ["'last'"]


def test_echo_makes_a_transcript(recording):
    assert adb("replay", recording.trace, "--echo", stdin="# six\np 2 * 3").stdout == "(adb) p 2 * 3\n6\n"


@pytest.mark.parametrize("command", ["replay", "info", "events"])
def test_an_unreadable_trace_is_named_with_the_remedy(recording, command):
    for path, cause in (("missing.adb", "cannot open"), (recording.script, "is not an adb trace")):
        result = adb(command, path)
        assert (result.returncode, result.stdout) == (2, "")
        assert all(text in result.stderr for text in (str(path), cause, "adb record"))


@pytest.mark.parametrize("command", [(), ("record",), ("replay",), ("info",), ("events",), ("share",)])
def test_help_opens_with_two_examples(command):
    lines = adb(*command, "--help").stdout.splitlines()
    assert [line.split()[0] for line in lines[:2]] == ["adb", "adb"]


def test_a_closed_pipe_is_no_error(recording):
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["info"], ["replay", "-c", "help"], ["replay", "--json", "-c", "help"]):
        result = subprocess.run([*ADB, *words, recording.trace], stdout=writer, stderr=subprocess.PIPE, timeout=60)
        assert (result.returncode, result.stderr) == (0, b"")
    os.close(writer)


def test_enter_repeats_the_last_movement_or_list(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        assert "`help`" in terminal.greeting
        terminal.type("b 3\r")
        assert "program.py:3 in <module>" in terminal.type("c\r")
        assert "program.py:4" in terminal.type("n\r")
        terminal.type("p shadowed\r")
        assert "program.py:7" in terminal.type("\r")
        assert "11 │" in terminal.type("list 1\r")
        assert "22 │" in terminal.type("\r")


def test_tab_completes_commands_files_and_names(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        assert "Breakpoint 1" in terminal.type(f"b pro\t:{recording.line('inner')} if ext\t == 1\r")
        assert "in inner" in terminal.type("conti\t\r")
        assert "'outer only'" in terminal.type("p unsh\t\r")
        assert "None" in terminal.type("p $no\t\r")


def test_commands_that_arrive_together_are_all_run(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        text = terminal.type("p 6 * 7\rp 7 * 8\r")
        assert "42" in text
        assert "56" in text or "56" in terminal.type("")


def test_history_is_kept_across_sessions(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        terminal.type("p 6 * 7\r")
    with Terminal(recording, tmp_path) as terminal:
        assert "42" in terminal.type(UP + "\r")


def test_ctrl_c_drops_the_line_and_errors_do_not_end_the_session(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        terminal.type("quit" + CTRL_C)
        assert "error:" in terminal.type("nonsense\r")
        assert "reverse-continue, rc" in terminal.type("help\r")


def test_ctrl_c_stops_a_long_search_without_moving(tmp_path):
    with Terminal(record(tmp_path, "for i in range(100_000):\n    pass"), tmp_path) as terminal:
        terminal.type("break 2 if i + 1 in [0] * 100_000\r")
        os.write(terminal.screen, b"continue\r")
        shown = b""
        while b"\n" not in shown:
            shown += os.read(terminal.screen, 65536)
        # A signal that comes before the search has begun does not count, so it is sent until one does.
        while not select.select([terminal.screen], [], [], 0.2)[0]:
            terminal.process.send_signal(signal.SIGINT)
        assert "interrupted" in terminal.type("")
        assert "program.py:1 " in terminal.type("step\r")


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_obeys_no_color(recording, tmp_path, variables, coloured):
    with Terminal(recording, tmp_path, **variables) as terminal:
        terminal.type("step\r")
        assert bool(re.search(r"\x1b\[[0-9;]*m", terminal.raw)) == coloured
