"""`adb record` as the parent of a program."""

import os
import shlex
import signal
import subprocess
import sys
import venv

import pytest
from driver import ADB, ENVIRONMENT, adb, json_lines, record, run

SELF_PORTRAIT = """
import os, sys, traceback
print(__name__, __file__, sys.argv, sys.path, sys.flags, len(traceback.extract_stack()), sys.stdin.read())
print(sorted(os.environ.items()), [path for path in sys.path_importer_cache if "adb-" in path])
print(getattr(sys.modules.get("sitecustomize"), "__file__", None))
sys.exit(3)
"""

# Python notices a signal that comes just before a sleep only after it, so the sleeps are short.
SLEEPER = "import time\nprint('ready', flush=True)\nfor _ in range(600): time.sleep(0.1)"


def status(trace):
    (info,) = json_lines(adb("info", trace, "--json"))
    return info["status"], info["exit_code"]


@pytest.mark.parametrize("program", [("show.py",), ("-m", "show")], ids=["script", "module"])
@pytest.mark.parametrize("python_path", [None, "", "site"])
def test_the_program_sees_what_it_sees_without_adb(tmp_path, program, python_path):
    (tmp_path / "show.py").write_text(SELF_PORTRAIT)
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import os; os.environ['CUSTOMIZED'] = 'yes'")
    words = (*program, "-o", "x", "--help", "--", "-m", "é f")
    options = {"cwd": tmp_path, "stdin": "input", "env": {} if python_path is None else {"PYTHONPATH": python_path}}
    plain, recorded = run(sys.executable, *words, **options), adb("record", *words, **options)
    assert (recorded.returncode, recorded.stdout) == (3, plain.stdout)
    assert status(tmp_path / "trace.adb") == ("failed", 3)


def test_the_bootstrap_is_neither_recorded_nor_left_behind(tmp_path):
    (tmp_path / "temporary").mkdir()
    recording = record(tmp_path, "x = 1", env={"TMPDIR": str(tmp_path / "temporary")})
    assert [source["path"] for source in recording.info()["sources"]] == [str(recording.script)]
    assert not list((tmp_path / "temporary").iterdir())


def test_the_closing_line_gives_a_command_that_works(tmp_path):
    result = record(tmp_path, "x = 1", "-o", "it's é.adb").result
    (line,) = result.stderr.splitlines()
    assert "1 line step. No LangGraph graph ran." in line
    _, *command = shlex.split(line.partition("Open it with: ")[2])
    assert adb(*command, "-c", "step", cwd=tmp_path).returncode == 0


def test_an_earlier_trace_is_kept(tmp_path):
    first = record(tmp_path, "x = 1").trace.read_bytes()
    assert "the earlier trace.adb is now trace.1.adb" in record(tmp_path, "x = 2").result.stderr
    assert (tmp_path / "trace.1.adb").read_bytes() == first


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.py"], "cannot open the script missing.py"),
        (["python", "program.py"], "leave it out"),
        (["--", "program.py"], "`--` cannot come before the script"),
        (["-o", "program.py", "program.py"], "is not an adb trace, so it was left alone"),
        (["-o", "no/folder/trace.adb", "program.py"], "cannot write no/folder/trace.adb"),
        ([], "Usage: adb record"),
    ],
)
def test_a_wrong_call_runs_nothing_and_touches_no_file(tmp_path, words, message):
    record(tmp_path, "print('ran')")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = adb("record", *words, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_program_that_cannot_begin_is_said_to_have_run_no_line(tmp_path):
    broken = record(tmp_path, "def f(:", status=1).result
    unknown = adb("record", "-m", "no_such_module", cwd=tmp_path)
    for result, cause in ((broken, "SyntaxError"), (unknown, "No module named no_such_module")):
        assert result.returncode == 1
        assert cause in result.stderr
        assert "No line of your code ran" in result.stderr


def test_include_and_exclude_reach_the_recorder(tmp_path):
    (tmp_path / "helper.py").write_text("x = 1")
    program = "import helper, colorsys\ncolorsys.rgb_to_hls(0, 0, 0)"
    info = record(tmp_path, program, "--include", "colorsys", "--exclude", "helper.py", "--exact").info()
    assert sorted(os.path.basename(source["path"]) for source in info["sources"]) == ["colorsys.py", "program.py"]
    assert info["exact"]


def test_where_adb_is_missing_the_program_runs_and_the_remedy_is_given(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    (tmp_path / "program.py").write_text("print('ran')")
    start = "import sys, adb._native; sys.exit(adb._native.main(['record', 'program.py'], sys.argv[1]))"
    result = run(sys.executable, "-c", start, tmp_path / "bare/bin/python", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert "bare/bin/python -m pip install adb-timetravel" in result.stderr


@pytest.mark.parametrize(
    ("number", "send", "ending"),
    [
        (signal.SIGINT, os.killpg, "failed"),
        (signal.SIGTERM, os.kill, "unfinished"),
        (signal.SIGHUP, os.kill, "unfinished"),
    ],
)
def test_a_signal_ends_the_program_and_then_adb_in_the_same_way(tmp_path, number, send, ending):
    (tmp_path / "program.py").write_text(SLEEPER)
    with subprocess.Popen(
        [*ADB, "record", "program.py"],
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background, or under nohup, would hand these down ignored.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, number)
        _, stderr = process.communicate(timeout=30)
    assert process.returncode == -number
    assert "Open it with: adb replay trace.adb" in stderr
    assert status(tmp_path / "trace.adb") == (ending, -number)


def test_an_unfinished_trace_says_so_everywhere(tmp_path):
    recording = record(tmp_path, "import os\nos._exit(7)", status=7)
    assert "unfinished" in recording.result.stderr
    assert "trace is unfinished" in adb("info", recording.trace).stdout
    assert "trace is unfinished" in adb("replay", recording.trace, "-c", "end").stderr
