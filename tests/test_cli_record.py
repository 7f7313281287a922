"""`adb record` as the parent of a program."""

import os
import shlex
import sys
import venv
from pathlib import Path

import pytest
from driver import adb, json_lines, record, run

SELF_PORTRAIT = """
import os, sys, traceback
print(__name__, __file__, sys.argv, sys.path, sys.flags, len(traceback.extract_stack()), sys.stdin.read())
print(sorted(os.environ.items()), [path for path in sys.path_importer_cache if "adb-" in path])
print(getattr(sys.modules.get("sitecustomize"), "__file__", None))
sys.exit(3)
"""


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


def test_a_python_command_sees_what_it_sees_without_adb(tmp_path):
    (tmp_path / "show.py").write_text(SELF_PORTRAIT)
    words = (os.path.basename(sys.executable), "-X", "dev", "show.py", "--", "-o")
    options = {"cwd": tmp_path, "stdin": "input", "env": {"PATH": os.path.dirname(sys.executable)}}
    plain, recorded = run(*words, **options), adb("record", "--", *words, **options)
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
        (["sh", "program.py"], "use `adb record -- sh`"),
        (["--", "program.py"], "leave out the `--`"),
        (["--", "no-such-command"], "there is no such command"),
        (["--", "./trace.adb"], "it is not executable"),
        (["--python", "no-such-python", "program.py"], "cannot find the Python no-such-python"),
        (["--max-size", "large", "program.py"], "--max-size"),
        (["--keep", "0", "program.py"], "from 1 up"),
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
    result = adb("record", "--python", "bare", "program.py", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "ran\n")
    assert "bare/bin/python -m pip install adb-timetravel" in result.stderr


def test_python_is_chosen_by_its_path_its_name_or_its_environment(tmp_path):
    (tmp_path / "program.py").write_text("import sys; print(sys.prefix)")
    folder, name = os.path.split(sys.executable)
    start = "import sys, adb._native; sys.exit(adb._native.main(sys.argv[1:], 'not-this-one'))"
    for choice in (sys.executable, name, sys.prefix):
        words = ("record", "--python", choice, "program.py")
        result = run(sys.executable, "-c", start, *words, cwd=tmp_path, env={"PATH": folder})
        assert result.stdout == f"{sys.prefix}\n"
        assert status(tmp_path / "trace.adb") == ("finished", 0)


def test_secrets_are_kept_only_on_request(tmp_path):
    program = "import os\nfound = os.environ['SHOP_API_KEY']\npass  # end"
    for flags, is_kept in (((), False), (("--no-redact",), True)):
        with record(tmp_path, program, *flags, env={"SHOP_API_KEY": "open-sesame-123"}).replay() as replay:
            replay.go_to("end")
            assert ("open-sesame-123" in replay.do("print found")["repr"]) == is_kept


def test_a_bad_setting_is_refused_before_the_program_starts(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.adb]\nno-such-setting = 1")
    for words in (["program.py"], ["--", "echo", "ran"]):
        (tmp_path / "program.py").write_text("print('ran')")
        result = adb("record", *words, cwd=tmp_path)
        assert (result.returncode, result.stdout) == (2, "")
        assert "pyproject.toml" in result.stderr


def test_in_a_shared_temporary_folder_nobody_else_can_take_the_bootstraps_place(tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    words, options = ("record", "--", "printenv", "PYTHONPATH"), {"cwd": tmp_path, "env": {"TMPDIR": str(shared)}}
    own = Path(adb(*words, **options).stdout.strip()).parent
    assert (own.parent, own.stat().st_mode & 0o777, list(own.iterdir())) == (shared, 0o700, [])
    own.chmod(0o777)
    refused = adb(*words, **options)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "set TMPDIR" in refused.stderr


def test_an_unfinished_trace_says_so_everywhere(tmp_path):
    recording = record(tmp_path, "import os\nos._exit(7)", status=7)
    assert "unfinished" in recording.result.stderr
    assert "trace is unfinished" in adb("info", recording.trace).stdout
    assert "trace is unfinished" in adb("replay", recording.trace, "-c", "end").stderr
