"""Every command opens a trace in a zip or a gzip file, as people make them."""

import gzip
import io
import sqlite3
import struct
import tarfile
import zipfile
from contextlib import closing

import pytest
from driver import ROOT, adb

pytestmark = pytest.mark.any_backend

TRACE = ROOT / "fixtures/traces/format-1-desk.adb"
BYTES = TRACE.read_bytes()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def bomb():
    """A zip whose entry says that it is as long as the trace that it begins with."""
    padded = BYTES + bytes(100 << 20)
    return zipped({"trace.adb": padded}).replace(struct.pack("<I", len(padded)), struct.pack("<I", len(BYTES)))


def run_on(folder, contents, *command):
    """Runs a command on a file with a name that tells nothing, and checks that it leaves nothing behind."""
    (folder / "attachment").write_bytes(contents)
    (temporary := folder / "temporary").mkdir(exist_ok=True)
    result = adb(command[0], "attachment", *command[1:], cwd=folder, env={"TMPDIR": str(temporary)})
    assert sorted(path.name for path in folder.rglob("*")) == ["attachment", "temporary"]
    return result


def tarred(mode):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        archive.add(TRACE, "trace.adb")
    return packed.getvalue()


GOOD = {
    "gzip": lambda: gzip.compress(BYTES),
    "stored": lambda: zipped({"bug": BYTES}, zipfile.ZIP_STORED),
    "finder": lambda: zipped(
        {"é/": "", "é/notes.txt": "hi", "é/trace.adb": BYTES, "__MACOSX/é/._trace.adb": b"\0\5\x16\7"}
    ),
    "climbing": lambda: zipped({"../../escaped.adb": BYTES}),
    "zipped twice": lambda: zipped({"trace.adb.zip": zipped({"trace.adb": BYTES})}),
}

BAD = {
    "several": (lambda: zipped({"a.adb": BYTES, "b\x1b.adb": BYTES}), "holds 2 traces, such as a.adb and b\\x1b.adb"),
    "none": (lambda: zipped({"notes.txt": "hi"}), "an archive in which adb finds none"),
    "empty": (lambda: zipped({}), "an archive in which adb finds none"),
    "endless": (lambda: gzip.compress(gzip.compress(gzip.compress(BYTES))), "an archive in which adb finds none"),
    "cut zip": (lambda: zipped({"trace.adb": BYTES})[:-100], "get a fresh copy"),
    "cut gzip": (lambda: gzip.compress(BYTES)[:-100], "get a fresh copy"),
    "cut trace": (lambda: gzip.compress(BYTES[:-5000]), "attachment is truncated"),
    "tar": (lambda: tarred("w"), "a tar file, which adb does not read; unpack it"),
    "tar.gz": (lambda: tarred("w:gz"), "a tar file, which adb does not read; unpack it"),
    "bzip2": (lambda: zipped({"trace.adb": BYTES}, zipfile.ZIP_BZIP2), "unpack it yourself"),
    "gzip bomb": (lambda: gzip.compress(BYTES + bytes(100 << 20), 1), "unpacks to over"),
    "zip bomb": (bomb, "unpacks to over|cannot be unpacked"),
}


@pytest.mark.parametrize("name", GOOD)
def test_an_archive_opens(name, tmp_path):
    assert run_on(tmp_path, GOOD[name](), "events", "--values").stdout == adb("events", TRACE, "--values").stdout != ""


def test_every_command_opens_one(tmp_path):
    for command in (["check"], ["replay", "-c", "end", "-c", "state"], ["info"]):
        result, plain = run_on(tmp_path, GOOD["finder"](), *command), adb(command[0], TRACE, *command[1:])
        assert (result.returncode, result.stderr) == (plain.returncode, plain.stderr)
        assert result.stdout.splitlines()[-1] == plain.stdout.splitlines()[-1]


@pytest.mark.parametrize("name", BAD)
def test_an_archive_is_refused_with_the_reason(name, tmp_path):
    make, complaints = BAD[name]
    result = run_on(tmp_path, make(), "info")
    assert result.returncode == 2
    assert any(complaint in result.stderr for complaint in complaints.split("|")), result.stderr


def test_a_commit_that_was_cut_off_is_undone_with_the_journal_in_the_zip(tmp_path_factory):
    (trace := tmp_path_factory.mktemp("killed") / "trace.adb").write_bytes(BYTES)
    with closing(sqlite3.connect(trace)) as database:
        database.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE spans SET name = zeroblob(5000)")
        files = {f"bug/{path.name}": path.read_bytes() for path in trace.parent.iterdir()}
    folder = tmp_path_factory.mktemp("received")
    assert run_on(folder, zipped({"trace.adb": files["bug/trace.adb"]}), "info").returncode == 2
    assert run_on(folder, zipped(files), "info").returncode == 0


def test_a_recording_does_not_take_an_archives_place(tmp_path):
    (tmp_path / "program.py").write_text("x = 1")
    (archive := tmp_path / "trace.adb").write_bytes(contents := gzip.compress(BYTES))
    result = adb("record", "-o", archive, "program.py", cwd=tmp_path)
    assert (result.returncode, archive.read_bytes()) == (2, contents)
    assert "left alone" in result.stderr
