"""Recorded text cannot drive the terminal, whichever command shows it."""

import json
import os
import pty
import re
import sqlite3
import subprocess
import tempfile
import unicodedata
from contextlib import closing, suppress

import pytest
from driver import ADB, ENVIRONMENT, PROGRAMS, Recording, adb, json_lines
from screen import ENTER, Screen
from terminal import CTRL_C, Terminal
from trace_reader import row_hash

pytestmark = pytest.mark.any_backend

# A title, concealed text, a cleared screen, the same in C1, bidi marks, and a line of adb's own.
ESCAPES = "\x1b]0;t\x07\x1b[8m\x1b[2J\x08\x7f\x9b2J\u202e\u2066\u061c\r\x0b\x85\u2028\nFORGED"
COLOURS = r"\x1b\[(?:[0124]|3[1-6])m|\r\n"
LINE_EDITOR = rf"{COLOURS}|\x1b\[(?:\?20\d\d[hl]|\d*[KCA])|\r(?!\x0b)|(?<!0;t)\x07"
FULL_SCREEN = r"\x1b\[(?:[\d;]*[mH]|\?\d+[hl])|(?<=[hl])\x1b\[2J"
PLACES = (
    "argv attribute argument bytes call class directory error event exception file function gap global graph id item "
    "key level local log logger model namespace node package platform prompt reply role source speaker stderr stdout "
    "tool trace value version"
)


def assert_harmless(shown, allowed=COLOURS):
    text = re.sub(allowed, "", shown)
    is_bidi = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]").match
    assert not {letter for letter in text if unicodedata.category(letter) in ("Cc", "Zl", "Zp") or is_bidi(letter)}


def on_a_terminal(*arguments, stdin=b""):
    """All that a command writes. It must be valid UTF-8."""
    screen, theirs = pty.openpty()
    environment = ENVIRONMENT | {"TERM": "xterm", "NO_COLOR": ""}
    # From a file, since a pipe would fill up while nobody reads the terminal.
    with tempfile.TemporaryFile(buffering=0) as commands:
        os.pwrite(commands.fileno(), stdin, 0)
        process = subprocess.Popen([*ADB, *arguments], env=environment, stdin=commands, stdout=theirs, stderr=theirs)
    with process, open(screen, "rb", 0) as reader:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while piece := reader.read(65536):
                shown += piece
    return shown.decode()


def forge_metadata(trace, changes):
    with closing(sqlite3.connect(trace)) as database, database:
        ((old, seal),) = database.execute("SELECT json, digest FROM metadata, seal")
        new = json.dumps(json.loads(old) | changes)
        seal = int.from_bytes(seal) ^ row_hash(("metadata", 0, old)) ^ row_hash(("metadata", 0, new))
        database.execute("UPDATE metadata SET json = ?", [new])
        database.execute("UPDATE seal SET digest = ?", [seal.to_bytes(32)])


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("escapes")
    script, trace = PROGRAMS / "escapes.py", folder / f"trace{ESCAPES}.adb"
    result = adb("record", "-o", trace, script, f"argv={ESCAPES}", cwd=folder)
    assert result.returncode == 0, result.stderr
    changes = {
        "directory": "directory" + ESCAPES,
        "platform": "platform" + ESCAPES,
        "adb_version": "version" + ESCAPES,
        "packages": {"package" + ESCAPES: ESCAPES},
        "gaps": [{"position": 1, "reason": "gap" + ESCAPES}],
    }
    forge_metadata(trace, changes)
    return Recording(script, trace, result)


@pytest.fixture(scope="module")
def script(recording):
    """Every command of `help` at every position that differs in kind, and some whose errors quote the trace."""
    with recording.replay() as replay:
        table = replay.do("help")
        places = {}
        for position in range(recording.info()["end"] + 1):
            stop = replay.move(f"goto {position}")
            places[stop.get("kind"), stop["function"], stop.get("name")] = position
    commands = [command["name"] for command in table["commands"] if command["name"] not in ("quit", "help")]
    commands += [f"print {name['name']}" for name in table["names"]]
    commands += ["print thing", "print thing.missing", "print thing + 1", "list missing.py", "tasks x", "tools x"]
    commands += ["break 1", "break 2 if thing.missing", "continue", "breakpoints", "task 1"]
    return "".join(f"goto {position}\n{command}\n" for position in places.values() for command in commands).encode()


@pytest.mark.parametrize("flags", [(), ("--json",)], ids=["text", "json"])
def test_no_command_lets_recorded_text_through(recording, script, flags):
    shown = on_a_terminal("replay", recording.trace, *flags, stdin=script)
    for command in (["info"], ["events"], ["events", "--values"]):
        shown += on_a_terminal(*command, recording.trace, *flags)
    assert_harmless(shown)
    assert "\nFORGED" not in re.sub(r"\x1b\[\d*m", "", shown)
    assert [place for place in PLACES.split() if not re.search(rf"{place}=?\\+(x1b|u001b)", shown)] == []


def test_json_loses_nothing_by_it(recording):
    assert recording.info()["directory"] == "directory" + ESCAPES
    assert "node" + ESCAPES in {event["name"] for event in json_lines(adb("events", recording.trace, "--json"))}


def test_the_prompt_neither_greets_nor_completes_with_it(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        terminal.type("end\r")
        for typed in ("print ", "print glo", "print thing.", "list ", "list fi", "tasks ", "tools "):
            terminal.type(f"{typed}\t\t{CTRL_C}")
    assert "gap\\x1b" in terminal.greeting
    assert "escapes.py" in terminal.raw
    assert_harmless(terminal.raw, LINE_EDITOR)


def test_nor_does_any_pane_of_the_full_screen(recording, tmp_path):
    tour = "".join(f"{group}" + "zv\x03z]" * 5 for group in range(1, 7))
    with Screen.replay(recording.trace, tmp_path, size=(200, 50)) as screen:
        screen.press("".join(place + tour for place in ("", "ssssssss", ">")) + ":print glo\t\t\x03")
        screen.press(f":info{ENTER}", "Packages")
    assert_harmless(screen.raw.decode(), FULL_SCREEN)
    assert b"\\x1b" in screen.raw
    assert not re.search(r"\x1b\[8m", screen.raw.decode())


def test_nor_do_complaints_about_files(recording, tmp_path):
    damaged = tmp_path / f"damaged{ESCAPES}.adb"
    damaged.write_bytes(recording.trace.read_bytes())
    forge_metadata(damaged, {"status": "status" + ESCAPES})
    for arguments in ([damaged], [f"missing{ESCAPES}"], [recording.trace, f"another{ESCAPES}"]):
        shown = on_a_terminal("info", *arguments)
        assert "\\x9b" in shown
        assert "\nFORGED" not in shown
        assert_harmless(shown)
