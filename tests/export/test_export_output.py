"""Where an export goes: a file that appears whole or not at all, or a stream."""

import gzip
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from driver import ADB, adb, record
from processes import running, until

pytestmark = pytest.mark.any_backend


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """A small trace whose export takes gigabytes."""
    program = """
        from langgraph.graph import END, START, StateGraph

        graph = StateGraph(dict).add_node("turn", lambda state: state | {"turns": state["turns"] + 1})
        graph.add_edge(START, "turn")
        graph.add_conditional_edges("turn", lambda state: END if state["turns"] > 99 else "turn")
        graph.compile().invoke({"turns": 0, "texts": ["é" * 500_000] * 50}, {"recursion_limit": 200})
    """
    return record(tmp_path_factory.mktemp("endless"), program, "--no-lines")


def test_the_output_may_be_a_file_a_link_a_pipe_or_standard_output(recording, tmp_path):
    command = ["export", recording.trace, "--format", "events"]
    whole = adb(*command).stdout
    assert [adb(*command, "-o", name).stdout for name in ("-", "/dev/stdout")] == [whole] * 2

    file, link, pipe = tmp_path / "é out", tmp_path / "link", tmp_path / "pipe"
    file.write_text("old")
    file.chmod(0o600)
    link.symlink_to(file)
    assert adb(*command, "-o", link).returncode == 0
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == (whole, 0o600, True)

    with file.open("a") as appended:
        subprocess.run([*ADB, *command, "-o", "/dev/stdout"], stdout=appended, check=True)
    assert file.read_text() == whole * 2

    os.mkfifo(pipe)
    with running(*ADB, *command, "-o", pipe, cwd=tmp_path):
        assert pipe.read_text() == whole


def test_no_trace_is_overwritten(recording, routes, tmp_path):
    before = [recording.trace.read_bytes(), routes.trace.read_bytes()]
    (tmp_path / "link").symlink_to(recording.trace)
    (tmp_path / "packed").write_bytes(gzip.compress(before[1]))
    for output, cause in [
        (tmp_path / "packed", "may hold an adb trace"),
        (recording.trace, "is the trace that is being read"),
        (tmp_path / "link", "is the trace that is being read"),
        (routes.trace, "is an adb trace"),
        (tmp_path, "is a folder"),
        (tmp_path / "missing/out", "No such file"),
    ]:
        result = adb("export", recording.trace, "--format", "report", "-o", output)
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert [recording.trace.read_bytes(), routes.trace.read_bytes()] == before
    assert gzip.decompress((tmp_path / "packed").read_bytes()) == before[1]


def test_a_failed_export_leaves_the_old_file(recording, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "out").write_text("old")
    command = [*ADB, "export", recording.trace, "--format", "events", "-o", "out"]
    with running(*command, cwd=tmp_path, preexec_fn=limit_files, env={"PYTHONDONTWRITEBYTECODE": "1"}) as process:
        assert "cannot write out: File too large" in process.stderr.read()
        assert process.wait() == 2
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out": "old"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_long_export_shows_progress_and_leaves_nothing_if_it_is_stopped(endless, tmp_path, number):
    screen, theirs = pty.openpty()
    command = [*ADB, "export", endless.trace, "--format", "events", "-o", "out"]
    with running(*command, cwd=tmp_path, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        until(lambda: b"adb: exporting," in os.read(screen, 4096))
        process.send_signal(number)
        assert process.wait() == -number
    os.close(screen)
    assert list(tmp_path.iterdir()) == []


def test_the_output_is_streamed_and_a_closed_pipe_is_no_failure(endless):
    with running(*ADB, "export", endless.trace, "--format", "report", cwd=Path.cwd()) as process:
        assert process.stdout.read(100).startswith('{"execution_id":')
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, "")
