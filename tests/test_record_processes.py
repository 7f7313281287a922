"""Which processes get a file under `adb record`, and what the closing lines say of them."""

import os
import re
import select
import shutil
import signal
import sys
import venv
from pathlib import Path

import pytest
from driver import ADB, adb, run
from processes import WAIT, info, running, traces, until, value_at, write

CHILD = """
import os, sys
how = sys.argv[1]
print(how, os.getpid(), os.environ.get("PYTHONPATH"), sys.path[1:], flush=True)  # told
"""

STARTER = """
import asyncio, os, subprocess, sys

def child(how):
    return [sys.executable, "child.py", how]

async def with_asyncio():
    await (await asyncio.create_subprocess_exec(*child("asyncio"), env=dict(os.environ))).wait()

subprocess.run(child("inherited"))
subprocess.run(child("copied"), env=os.environ.copy())
subprocess.run(child("bytes"), env=dict(os.environb) | {b"PYTHONPATH": b"lib"})
subprocess.run(child("bare"), env={})
subprocess.run(child("empty"), env={"PYTHONPATH": ""})
subprocess.run(child("open-fds"), close_fds=False)
os.system(f"'{sys.executable}' child.py shell")
os.waitpid(os.posix_spawn(sys.executable, child("posix_spawn"), os.environ), 0)
asyncio.run(with_asyncio())
os.environ["PYTHONPATH"] = "src"
subprocess.run(child("set"))
del os.environ["PYTHONPATH"]
subprocess.run(child("unset"))
subprocess.run([sys.executable, "-m", "json.tool", "--help"], stdout=subprocess.DEVNULL)
"""

POOLS = """
import multiprocessing, os
from concurrent.futures import ProcessPoolExecutor

def work(method):
    return os.getpid()  # worked

if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
            print(method, pool.submit(work, method).result(), flush=True)
"""


def test_each_way_to_start_a_child_gives_it_a_file_and_its_usual_environment(tmp_path):
    write(tmp_path, child=CHILD, starter=STARTER)
    plain, recorded = run(sys.executable, "starter.py", cwd=tmp_path), adb("record", "starter.py", cwd=tmp_path)
    assert re.sub(r" \d+ ", " ", recorded.stdout) == re.sub(r" \d+ ", " ", plain.stdout)
    files = {f"trace.pid{pid}.adb": how for how, pid, *_ in map(str.split, recorded.stdout.splitlines())}
    assert len(files) == 11
    assert traces(tmp_path) == sorted(["trace.adb", *files])
    for name, how in files.items():
        assert value_at(tmp_path / "child.py", tmp_path / name, "told", "how") == repr(how)
    *listed, folded, last = recorded.stderr.splitlines()
    assert len({line.split()[2] for line in listed} & files.keys()) == 8
    assert folded.startswith("adb: and 3 more files (")
    assert last.endswith("adb replay trace.adb")


def test_the_workers_of_a_pool_get_files_that_stand_alone(tmp_path):
    write(tmp_path, pools=POOLS)
    result = adb("record", "pools.py", cwd=tmp_path)
    workers = dict(map(str.split, result.stdout.splitlines()))
    assert list(workers) == ["fork", "spawn", "forkserver"]
    for method, pid in workers.items():
        assert value_at(tmp_path / "pools.py", tmp_path / f"trace.pid{pid}.adb", "worked", "method") == repr(method)
    for name in traces(tmp_path):
        assert f" {name} " in result.stderr
        assert info(tmp_path / name)["line_steps"] > 0


def test_a_failure_to_start_a_child_looks_as_usual(tmp_path):
    program = """
        import os, subprocess, traceback
        for attempt in (
            lambda: subprocess.run(["./missing"], env={}),
            lambda: subprocess.run(["true"], env={"PYTHONPATH": 1}),
            lambda: os.execve("./missing", ["missing"], {}),
            lambda: os.environ.update({"a=b": ""}),
        ):
            try:
                attempt()
            except Exception:
                print(traceback.format_exc())
    """
    write(tmp_path, program=program)
    plain, recorded = run(sys.executable, "program.py", cwd=tmp_path), adb("record", "program.py", cwd=tmp_path)
    assert plain.stdout.count("Traceback") == 4
    assert recorded.stdout == plain.stdout


def test_the_one_process_that_ran_user_code_gets_the_name_that_was_asked_for(tmp_path):
    write(tmp_path, agent="raise SystemExit(3)")
    (tmp_path / "start").write_text(f"'{sys.executable}' -c pass\n'{sys.executable}' agent.py\nexit $?\n")
    (tmp_path / "start").chmod(0o755)
    result = adb("record", "-o", "run.adb", "--", "./start", cwd=tmp_path)
    assert (result.returncode, traces(tmp_path)) == (3, ["run.adb"])
    assert info(tmp_path / "run.adb")["status"] == "failed"


def test_the_files_of_an_earlier_recording_are_neither_listed_nor_lost(tmp_path):
    write(tmp_path, agent="x = 1")
    twice = ("record", "--", "sh", "-c", '"$0" agent.py; "$0" agent.py; true', sys.executable)
    adb(*twice, cwd=tmp_path)
    earlier = {name: (tmp_path / name).read_bytes() for name in traces(tmp_path)}
    result = adb(*twice, cwd=tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in earlier} == earlier
    assert set(re.findall(r"trace\.\S+", result.stderr)) == set(traces(tmp_path)) - earlier.keys()
    assert (len(earlier), len(traces(tmp_path))) == (2, 4)
    assert "Open the newest with: adb replay trace.pid" in result.stderr


def test_each_program_that_exec_puts_in_one_process_keeps_its_file(tmp_path):
    program = """
        import os, sys
        print(os.getpid(), flush=True)
        if len(sys.argv) < 3:
            os.execve(sys.executable, [sys.executable, *sys.argv, "again"], os.environ)
    """
    write(tmp_path, program=program)
    result = adb("record", "program.py", cwd=tmp_path)
    (pid,) = set(result.stdout.split())
    names = ["trace.adb", f"trace.pid{pid}.1.adb", f"trace.pid{pid}.adb"]
    assert traces(tmp_path) == names
    assert [info(tmp_path / name)["command"].count("again") for name in names] == [0, 1, 2]
    assert all(f" {name} " in result.stderr for name in names)


def test_a_child_that_outlives_adb_finishes_its_file_and_starts_others_unrecorded(tmp_path):
    daemon = """
        import subprocess, sys
        print("ready", flush=True)
        late = sys.stdin.readline()
        subprocess.run([sys.executable, "child.py", "late"])  # late
    """
    write(tmp_path, daemon=daemon, child=CHILD)
    script = 'exec 3<&0; "$0" daemon.py <&3 2>&1 & while [ ! -e go ]; do sleep 0.05; done'
    with running(*ADB, "record", "--", "sh", "-c", script, sys.executable, cwd=tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        (trace,) = until(lambda: list(tmp_path.glob("trace.pid*.adb")))
        (tmp_path / "go").touch()
        assert process.wait(60) == 0
        output, errors = process.communicate("now\n", timeout=60)
    assert f"{trace.name} is still being written" in errors
    assert re.fullmatch(r"late \d+ .*\n", output)
    assert traces(tmp_path) == [trace.name]
    assert value_at(tmp_path / "daemon.py", trace, "late", "late") == r"'now\n'"


def test_a_child_that_was_killed_in_a_commit_leaves_a_file_that_needs_no_journal(tmp_path):
    # It stands in for the recorder, whose own commits are too short to be hit at will.
    spoiler = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM chunks; CREATE TABLE t AS SELECT zeroblob(999999)")
print(os.path.getsize(sys.argv[1] + "-journal") > 0, flush=True)
os._exit(0)
"""
    write(tmp_path, child=CHILD)
    script = '"$0" child.py one >/dev/null; "$0" -Ic "$1" trace.pid*.adb; "$0" child.py two >/dev/null; true'
    result = adb("record", "--", "sh", "-c", script, sys.executable, spoiler, cwd=tmp_path)
    assert result.stdout == "True\n"
    values = {value_at(tmp_path / "child.py", tmp_path / name, "told", "how") for name in traces(tmp_path)}
    assert values == {"'one'", "'two'"}


def test_a_file_whose_process_died_before_its_first_commit_is_not_left_in_the_way(tmp_path):
    script = "touch trace.adb trace.pid$$.adb trace.pid$$.adb-journal"
    result = adb("record", "--", "sh", "-c", script, cwd=tmp_path)
    assert (result.returncode, traces(tmp_path)) == (0, [])
    assert result.stderr.startswith("adb: no trace was written")


def test_the_parts_of_a_long_run_are_limited_and_listed(tmp_path):
    server = """
        import os
        from langgraph.graph import START, StateGraph
        graph = StateGraph(dict).add_node("grow", lambda _: {"text": os.urandom(40_000).hex()})
        graph = graph.add_edge(START, "grow").compile()
        while not os.path.exists("trace.part3.adb"):
            graph.invoke({})
    """
    write(tmp_path, server=server)
    result = adb("record", "--max-size", "300kB", "--keep", "3", "server.py", cwd=tmp_path)
    assert len(traces(tmp_path)) == 3
    assert "trace.part1.adb" not in traces(tmp_path)
    assert sorted(re.findall(r"recorded (\S+)", result.stderr)) == traces(tmp_path)


def test_a_recording_inside_another_takes_over_and_spares_the_outer_file(tmp_path):
    outer = """
        import subprocess, sys
        subprocess.run([sys.executable, "-m", "adb", "record", "child.py", "inner"])
        after = subprocess.run([sys.executable, "-m", "adb", "info", "trace.1.adb"], capture_output=True).returncode
        pass  # end
    """
    write(tmp_path, outer=outer, child=CHILD)
    result = adb("record", "outer.py", cwd=tmp_path)
    assert "another `adb record` is writing trace.adb, so this one writes trace.1.adb" in result.stderr
    assert re.match(r"inner \d+ None", result.stdout)
    assert traces(tmp_path) == ["trace.1.adb", "trace.adb"]
    assert value_at(tmp_path / "child.py", tmp_path / "trace.1.adb", "told", "how") == "'inner'"
    assert value_at(tmp_path / "outer.py", tmp_path / "trace.adb", "end", "after") == "0"


def test_a_recording_inside_another_still_relays_signals(tmp_path):
    program = f"import os, time\nprint(os.getppid(), flush=True)\n{WAIT}"
    write(tmp_path, program=program)
    with running(*ADB, "record", "--", *ADB, "record", "-o", "inner.adb", "program.py", cwd=tmp_path) as process:
        process.stdout.readline()
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == info(tmp_path / "inner.adb")["exit_code"] == -signal.SIGTERM


def test_patterns_mean_the_same_in_a_child_that_starts_elsewhere(tmp_path):
    project = tmp_path / "a [project"
    (project / "sub").mkdir(parents=True)
    write(project / "sub", agent="import helper", helper="x = 1")
    script = ("sh", "-c", 'cd sub && "$0" agent.py', sys.executable)
    adb("record", "--exclude", "./sub/help*.py", "--", *script, cwd=project)
    assert [source["path"] for source in info(project / "trace.adb")["sources"]] == [str(project / "sub/agent.py")]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["true"], "the recorder started in no Python"),
        ([sys.executable, "-I", "agent.py"], "without -I, -E or -S"),
        (["env", "PYTHONPATH=src", sys.executable, "agent.py"], "instead of replacing it"),
        ([sys.executable, "-m", "json.tool", "--help"], "name it with --include"),
    ],
)
def test_when_nothing_is_written_the_likely_cause_is_given(tmp_path, command, cause):
    write(tmp_path, agent="x = 1")
    result = adb("record", "--", *command, cwd=tmp_path)
    assert (result.returncode, traces(tmp_path)) == (0, [])
    assert result.stderr.startswith("adb: no trace was written")
    assert cause in result.stderr


def test_a_launcher_without_adb_runs_unharmed_and_hands_the_recorder_on(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    launcher = "import os, sys\nprint(sys.path, flush=True)\nos.execve(sys.argv[1], sys.argv[1:], dict(os.environ))"
    write(tmp_path, launcher=launcher, agent="x = 1")
    command = ("bare/bin/python", "launcher.py", sys.executable, "agent.py")
    result = adb("record", "--", *command, cwd=tmp_path)
    assert result.stdout == run(*command, cwd=tmp_path).stdout
    assert "bare/bin/python -m pip install adb-timetravel" in result.stderr
    assert [source["path"] for source in info(tmp_path / "trace.adb")["sources"]] == [str(tmp_path / "agent.py")]


def test_a_python_without_adb_is_reported_while_it_still_runs(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    write(tmp_path, server="input()")
    with running(*ADB, "record", "--python", "bare", "server.py", cwd=tmp_path) as process:
        assert select.select([process.stderr], [], [], 60)[0]
        assert "runs unrecorded: it cannot import adb" in process.stderr.readline()
        assert process.communicate("\n", timeout=60) == ("", "adb: no trace was written\n")


@pytest.mark.parametrize("version", ["2.7", "3.8"])
def test_an_old_python_runs_unharmed(tmp_path, version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    candidates = [*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")]
    python = next((path for path in candidates if path and run(path, "-V").returncode == 0), None)
    if python is None:
        pytest.skip(f"Python {version} is not installed")
    write(tmp_path, old="import sys\nprint((sys.path, sorted(sys.modules), sys.exc_info()))")
    result = adb("record", "--", python, "old.py", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, run(python, "old.py", cwd=tmp_path).stdout)
    said, _ = result.stderr.splitlines()
    assert re.search(rf"runs unrecorded: it is Python {version}\S+ adb needs 3.11 or later", said)
