"""The full screen on a real terminal. `crates/adb-tui/tests` has its panes and snapshots."""

import base64
import hashlib
import os
import re
import shlex
import signal

import pytest
from driver import ADB, ROOT, adb, record
from screen import (
    CTRL_F10,
    CTRL_Z,
    DOWN,
    ENTER,
    ESCAPE,
    F5,
    F9,
    F10,
    F11,
    RIGHT,
    SHIFT_F11,
    TAB,
    Screen,
    mouse,
)

pytestmark = pytest.mark.any_backend

DESK = ROOT / "fixtures/traces/format-1-desk.adb"
LARGE = (200, 50)


def test_a_whole_session_finds_the_shops_bug(tmp_path):
    recording = record(tmp_path, ROOT / "fixtures/agents/shop.py")
    digest = hashlib.sha256(recording.trace.read_bytes()).digest()
    with Screen.replay(recording.trace, tmp_path, size=LARGE) as screen:
        screen.wait_for("no findings", "assistant · step 1 · starts")
        screen.press(">]", "That comes to 68.40.", "Turn 1")
        screen.press(f":break program.py:26{ENTER}", "the line ran 2 times")
        screen.press(f"<{F5}", "Breakpoint 1.", "►26", "name = 'lamp'")
        screen.press(F11, "►17", " product = {'price': 40.0}")
        screen.press(SHIFT_F11, "Returned {'price': 36.0}", "►27")
        screen.press(F5 + F10, "►27", "'price': 32.4")
        screen.press(f"5{DOWN * 4}{RIGHT}{DOWN}W", "watch 1: product['price'] = 32.4")
        screen.press("y", "Sent 4 characters")
        screen.press("l", "product['price'] changes here: 36.0 → 32.4", "►17")
        screen.press(f"mthe catalog is changed{ENTER}", "◆ the catalog is changed")
        screen.press(f"3{DOWN}{F9}", "Breakpoint 2 at program.py:18")
        screen.press(CTRL_F10, "●►18")
        screen.press("(", "►17")
        screen.press(mouse(0, 20, 46) + mouse(32, 199, 46) + mouse(0, 199, 46, "m"), "100% │ the end")
        screen.resize(80, 24)
        screen.wait_until(lambda: "the end" in screen.rows[22] and "Watches·Stack" in screen.text)
        screen.press("?", "Next line")
        screen.press("qq")
        assert screen.wait_for_exit() == 0
        assert screen.is_restored
        assert base64.b64decode(re.search(rb"\x1b\]52;c;([\w=]*)", screen.raw)[1]) == b"32.4"

    moved = recording.trace.rename(tmp_path / "sent to a friend.adb")
    with Screen.replay(moved, tmp_path, size=LARGE) as screen:
        screen.press("'", "◆ the catalog is changed │", "►17")
        screen.press(f"{TAB}]]5]", "1 at program.py:26", "2 of 2 hits", "1 of 2 hits", "product['price'] = 36.0")
    assert hashlib.sha256(moved.read_bytes()).digest() == digest
    assert not list(tmp_path.glob("*.adb-*"))


def test_a_long_search_shows_progress_and_escape_cancels_it(tmp_path):
    recording = record(tmp_path, "for i in range(100_000):\n    pass")
    with Screen.replay(recording.trace, tmp_path) as screen:
        position = screen.rows[-2]
        screen.press(f":break 2 if sum(range(100_000)) < i{ENTER}", "the line ran 100,000 times")
        screen.press("5]]", "counting…")
        screen.press("c", "Searching", " at @", "Esc cancels")
        screen.press(ESCAPE, "Cancelled. The position has not changed.")
        assert screen.rows[-2] == position
        screen.press("c", "Searching")
        screen.process.terminate()
        assert screen.wait_for_exit() == -signal.SIGTERM
        assert screen.is_restored


def test_the_shell_gets_the_terminal_on_ctrl_z_and_gives_it_back(tmp_path):
    with Screen(["bash", "--norc", "--noediting", "-i"], tmp_path, PS1="$ ", HISTFILE="") as screen:
        screen.press(shlex.join([*ADB, "replay", str(DESK)]) + ENTER, "q quit")
        assert not screen.is_restored
        screen.press(CTRL_Z, "Stopped")
        assert screen.is_restored
        screen.press(f"fg{ENTER}")
        screen.wait_until(lambda: "Stopped" not in screen.text and "swallowed-error" in screen.text)
        screen.press(">", "the end")
        screen.press("q")
        screen.wait_until(lambda: screen.is_restored)


def test_it_ends_when_its_terminal_is_closed(tmp_path):
    with Screen.replay(DESK, tmp_path) as screen:
        spare = os.open(os.devnull, os.O_RDONLY)
        os.dup2(spare, screen.ours)
        os.close(spare)
        assert screen.process.wait(timeout=60) != 0


def test_the_ceiling_on_memory_leaves_the_terminal_as_it_was(tmp_path):
    with Screen.replay(DESK, tmp_path, "--max-memory", "250MB") as screen:
        screen.press(f":print 'x' * 200_000_000{ENTER}")
        assert screen.wait_for_exit() == 2
        assert screen.is_restored
        assert b"raise --max-memory" in screen.raw[screen.raw.rindex(b"?1049l") :]


def test_no_colour_is_sent_if_none_is_wanted(tmp_path):
    for variables, has_colour in (({}, True), ({"NO_COLOR": "1"}, False)):
        with Screen.replay(DESK, tmp_path, **variables) as screen:
            column, row = screen.find("found = ORDERS")
            assert screen.emulator.buffer[row][column].reverse != has_colour
            assert bool(re.search(rb"[34]8;5;", screen.raw)) == has_colour


def test_wide_characters_keep_the_columns_in_line(tmp_path):
    with Screen.replay(DESK, tmp_path, size=LARGE) as screen:
        row = screen.emulator.buffer[screen.find("東京")[1]]
        plain = screen.emulator.buffer[screen.find("def look_up")[1]]
        rule = max(column for column in range(LARGE[0]) if plain[column].data in "│┃")
        assert row[rule].data in ("│", "┃")


@pytest.mark.parametrize(
    ("program", "flags", "status", "words"),
    [
        ("x = 1", ["--exclude", "*"], 0, "This trace is empty"),
        ("print('x')", ["--no-lines"], 0, "This trace is graph-only"),
        ("import os, time\ntime.sleep(2)\nos.kill(os.getpid(), 9)", [], -9, "This trace is unfinished"),
    ],
)
def test_a_trace_that_lacks_something_says_what_it_is(program, flags, status, words, tmp_path):
    with Screen.replay(record(tmp_path, program, *flags, status=status).trace, tmp_path, size=(80, 24)) as screen:
        screen.wait_for(words)
        screen.press("nNcC1]]2]]]3" + "]" * 10 + "q")
        assert screen.wait_for_exit() == 0


def test_each_doubt_has_its_own_tag(tmp_path):
    program = """
        import threading
        def look():
            lock, text, plain = threading.Lock(), "x" * (65 << 20), 1
            breakpoint()
        look()
    """
    with Screen.replay(record(tmp_path, program).trace, tmp_path, size=LARGE) as screen:
        screen.press("c", "The program asks for a stop here.")
        rows = [screen.rows[screen.find(f"│   {name} = ")[1]] for name in ("lock", "text", "plain")]
        assert [("? opaque" in row, "… cut" in row) for row in rows] == [(True, False), (False, True), (False, False)]
    with Screen.replay(DESK.with_stem("format-1-heap"), tmp_path, size=LARGE) as screen:
        screen.press(f":end{ENTER}:reverse-step{ENTER}", "≈ uncertain")


def test_at_opens_any_front_end_there(tmp_path):
    with Screen.replay(DESK, tmp_path, "--at", "@85") as screen:
        screen.wait_for(" @85/")
    assert "greet" in adb("replay", DESK, "--at", 85, "-c", "print $node").stdout
    refused = adb("replay", DESK, "--at", 9999)
    assert (refused.returncode, "from 0 to 419" in refused.stderr) == (2, True)


def test_a_terminal_that_cannot_draw_gets_the_prompt(tmp_path):
    with Screen([*ADB, "replay", DESK], tmp_path, TERM="dumb") as screen:
        screen.wait_for("(adb)")
