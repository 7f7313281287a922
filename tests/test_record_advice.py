"""`adb record` runs what was asked for, and names the true cause when it cannot record."""

import sys
from pathlib import Path

import pytest
from driver import adb, run
from processes import info, traces, value_at, write


@pytest.mark.parametrize("name", ["python", "python3"])
def test_a_command_named_python_is_the_chosen_interpreter(tmp_path, name):
    (chosen := tmp_path / "python3.99").write_text(f'#!/bin/sh\necho chosen\nexec "{sys.executable}" "$@"')
    chosen.chmod(0o755)
    write(tmp_path, agent="x = 1")
    result = adb("record", "--python", chosen, "--", name, "agent.py", cwd=tmp_path)
    assert (result.stdout, traces(tmp_path)) == ("chosen\n", ["trace.adb"])


def test_a_script_named_adb_is_recorded_and_the_command_is_not(tmp_path):
    (tmp_path / "adb").write_text("x = 1")
    adb("record", "./adb", cwd=tmp_path)
    assert info(tmp_path / "trace.adb")["line_steps"] > 0
    result = adb("record", "-o", "own.adb", "--", Path(sys.executable).with_name("adb"), "--version", cwd=tmp_path)
    assert "started in no Python" in result.stderr


@pytest.mark.parametrize("flag", ["--include", "--exclude"])
def test_a_bad_glob_is_refused_before_the_program_starts(tmp_path, flag):
    write(tmp_path, agent="print('ran')")
    result = adb("record", flag, "src/[a", "agent.py", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "give a path, a glob" in result.stderr


def test_a_fault_at_the_start_is_not_blamed_on_the_program(tmp_path):
    write(tmp_path, agent="x = 1")
    result = adb("record", "agent.py", cwd=tmp_path, env={"ADB_FAULT": "start"})
    assert "no trace was written: the recorder failed" in result.stderr


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="only 3.11 has a single trace hook")
def test_lines_lost_to_another_tool_are_not_blamed_on_the_filter(tmp_path):
    write(tmp_path, agent="x = 1")
    closing = adb("record", "-m", "coverage", "run", "agent.py", cwd=tmp_path).stderr.splitlines()[-1]
    assert "one trace hook" in closing
    assert "installed or excluded" not in closing


@pytest.mark.parametrize("outer", ["with adb.record('outer.adb'):", "if adb.start('outer.adb'):"])
def test_a_block_after_a_fault_gets_a_recording_of_its_own(tmp_path, outer):
    program = f"""
        import os, adb
        {outer}
            for turn in range(2000):
                os.environ.pop("ADB_FAULT", None)
            with adb.record("inner.adb"):
                answer = 42
                print(answer)  # inner
    """
    write(tmp_path, program=program)
    result = run(sys.executable, "program.py", cwd=tmp_path, env={"ADB_FAULT": "step"})
    assert "already going on" not in result.stderr
    assert info(tmp_path / "outer.adb")["status"] == "unfinished"
    assert value_at(tmp_path / "program.py", tmp_path / "inner.adb", "inner", "answer") == "42"
