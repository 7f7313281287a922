"""Opening a trace as a user does: from a folder that is not theirs, while it is written, and when it is huge."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from driver import ADB, ENVIRONMENT, ROOT, adb, json_lines, record, run

pytestmark = pytest.mark.any_backend

SOUND = ROOT / "fixtures/traces/format-1.adb"

# Root may write anywhere. It steps down only after the imports, as Python may be installed in its home.
AS_NOBODY = """
import os, sys
import adb._native
from adb.__main__ import main
if os.getuid() == 0:
    os.setuid(65534)
assert not os.access(os.path.dirname(sys.argv[2]), os.W_OK)
sys.exit(main())
"""


@pytest.fixture
def public_folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def tear(trace, scratch):
    """Makes a trace and its journal as a kill in the middle of a commit leaves them."""
    with closing(sqlite3.connect(shutil.copy(SOUND, scratch), isolation_level=None)) as writer:
        writer.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM summaries")
        writer.execute("INSERT INTO blobs VALUES (x'00', zeroblob(1000000))")
        for suffix in ("", "-journal"):
            shutil.copy(f"{scratch}{suffix}", f"{trace}{suffix}")


@pytest.mark.parametrize("is_torn", [False, True], ids=["sound", "torn"])
def test_a_trace_opens_from_a_read_only_folder(is_torn, public_folder, tmp_path):
    trace = shutil.copy(SOUND, public_folder / "trace.adb")
    if is_torn:
        tear(trace, tmp_path / "live.adb")
        assert adb("info", shutil.copy(trace, tmp_path / "alone.adb")).returncode == 2
    for path in [*public_folder.iterdir(), public_folder]:
        path.chmod(0o555)
    result = run(sys.executable, "-c", AS_NOBODY, "replay", trace, "-c", "info", "-c", "end", "-c", "output")
    assert result.returncode == 0, result.stderr
    assert "That comes to 68.40." in result.stdout


def test_info_does_not_describe_a_damaged_file_as_if_it_were_sound(tmp_path):
    trace = shutil.copy(SOUND, tmp_path / "trace.adb")
    with closing(sqlite3.connect(trace)) as database, database:
        database.execute("UPDATE chunks SET events = steps")
    result = adb("info", trace, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{trace} is damaged" in result.stderr
    assert "is damaged" in adb("replay", trace, "-c", "info").stderr


def test_a_trace_opens_while_it_is_written(tmp_path):
    script, trace = tmp_path / "busy.py", tmp_path / "trace.adb"
    script.write_text("import os\nprint(flush=True)\nwhile not os.path.exists('stop'):\n    noise = os.urandom(40)\n")
    command = [*ADB, "record", script]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            ends = set()
            while len(ends) < 4:
                result = adb("replay", trace, "--json", "-c", "info", "-c", "end", "-c", "reverse-step")
                assert result.returncode == 0, result
                assert "unfinished" in result.stderr
                ends.add(json_lines(result)[0]["end"])
        finally:
            (tmp_path / "stop").touch()
    (info,) = json_lines(adb("info", trace, "--json"))
    assert (info["status"], info["gaps"]) == ("finished", [])


def test_a_reply_that_would_fill_memory_ends_in_an_error(tmp_path):
    trace = record(tmp_path, "text = 'x' * 1_000_000\nglobals().update((f'n{n}', text) for n in range(2000))").trace
    result = adb("replay", trace, "--json", "--max-memory", "200MB", "-c", "end", "-c", "p len(n0)", "-c", "globals")
    assert (result.returncode, json_lines(result)[-1]["repr"]) == (2, "1000000")
    assert all(text in result.stderr for text in (os.fspath(trace), "200.0 MB", "--max-memory"))
