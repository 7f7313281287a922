"""The functions that adb wraps act as they do without it."""

import sys
import textwrap

import pytest
from driver import record, run
from parts import gaps, warnings
from processes import traces

BUILT_INS = """
import copy, inspect, os, pickle
names = ["putenv", "unsetenv", "_exit", "execv", "execve", "posix_spawn", "posix_spawnp"]
Holder = type("Holder", (), {name: getattr(os, name) for name in names})
Holder().putenv("A", "b")
for name in names:
    function = getattr(os, name)
    print(function, function.__name__, function.__doc__, getattr(Holder(), name) is function)
    print(pickle.loads(pickle.dumps(function)) is function, copy.deepcopy(function) is function)
print(os.execve in os.supports_fd, inspect.signature(os.putenv))
"""

WRONG_CALLS = """
import asyncio, os, threading, traceback
loop = asyncio.new_event_loop()
for call in (lambda: os.putenv("A"), lambda: threading.Thread().start(1), lambda: loop.create_task(), os._exit):
    try:
        call()
    except TypeError:
        print(traceback.format_exc())
loop.close()
"""

OWN_ENVIRONMENTS = """
import os, subprocess
subprocess.run(["env"], env={"A": "1"})
subprocess.run("/usr/bin/env", env={"B": "1"}, close_fds=False)
subprocess.run(["name", "PYTHONPATH"], executable=b"printenv", env={"PYTHONPATH": "src"})
os.waitpid(os.posix_spawnp("printenv", ["printenv"], {"C": "1"}), 0)
os.execvpe("env", ["env"], {"D": "1"})
"""

DEBUG_MODE = """
import asyncio
async def main():
    for create in (asyncio.create_task, asyncio.ensure_future, asyncio.get_running_loop().create_task):
        task = create(asyncio.sleep(0))
        print(repr(task).partition("created at")[2], [frame.name for frame in task._source_traceback])
        await task
asyncio.run(main(), debug=True)
"""


@pytest.mark.parametrize(
    "program", [BUILT_INS, WRONG_CALLS, OWN_ENVIRONMENTS, DEBUG_MODE], ids=["built-ins", "calls", "env", "asyncio"]
)
def test_the_program_prints_what_it_does_without_adb(tmp_path, program):
    recording = record(tmp_path, program)
    plain = run(sys.executable, recording.script, cwd=tmp_path)
    assert (plain.returncode, recording.result.stdout) == (0, plain.stdout)
    assert warnings(recording.result) == gaps(recording) == []


def test_arguments_that_only_adb_turns_down_leave_a_gap(tmp_path):
    program = """
        import threading, adb
        threading.Thread.start = lambda thread, extra: len(extra)
        with adb.record("own.adb"):
            threading.Thread().start(1)
    """
    (tmp_path / "program.py").write_text(textwrap.dedent(program))
    assert "arguments that adb does not know" in run(sys.executable, "program.py", cwd=tmp_path).stderr


def test_env_with_a_command_hands_the_recorder_on(tmp_path):
    (tmp_path / "child.py").write_text("x = 1")
    record(tmp_path, "import subprocess, sys\nsubprocess.run(['env', sys.executable, 'child.py'], env={})")
    assert len(traces(tmp_path)) == 2
