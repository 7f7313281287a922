"""`pytest --adb-record`."""

import re
import shutil
import sys

import pytest
from driver import ADB, PROGRAMS, Recording, run
from scenarios import Trace

pytestmark = pytest.mark.any_backend

FAILING = ["Old-test_subtest", "test_async", "test_fails", *["test_größe"] * 4, "test_moves", "test_setup"]
FAILING += ["test_teardown", "test_until_mended", "test_xpasses"]
PASSING = ["test_capfd", "test_capsys", "test_passes", "test_records_itself", "test_xfails"]


def run_suite(folder, *flags, env=None, python=(sys.executable,)):
    shutil.copy(PROGRAMS / "pytest_suite.py", folder / "test_suite.py")
    plugins = ("-p", "adb", "-p", "anyio", "-p", "xdist", "-p", "no:cacheprovider")
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **(env or {})}
    return run(*python, "-m", "pytest", *plugins, "-rA", "-W", "error", *flags, cwd=folder, env=env)


def outcomes(result):
    tally = re.findall(r"\d+ [a-z]+", result.stdout.splitlines()[-1].partition(" in ")[0])
    return result.returncode, tally, sorted(re.findall(r"^(?:PASSED|FAILED|ERROR|XFAIL) \S+", result.stdout, re.M))


def recorded(folder):
    return sorted(re.match(r"test_suite-((?:Old-)?\w+)", file.name)[1] for file in folder.iterdir())


def trace_of(folder, name):
    (trace,) = folder.glob(f"*/test_suite-{name}-*.adb")
    return trace


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    result = run_suite(folder)
    assert "PASSED test_suite.py::test_records_itself" in result.stdout, result.stdout + result.stderr
    assert not (folder / "adb-traces").exists()
    return result


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("all")
    return folder, run_suite(folder, "--adb-record=all")


def test_all_leaves_a_trace_of_each_test_that_ran_and_changes_no_outcome(everything, plain):
    folder, result = everything
    assert outcomes(result) == outcomes(plain)
    assert result.stderr == ""
    assert recorded(folder / "adb-traces") == sorted(FAILING + PASSING)
    assert "adb: recorded 17 tests in adb-traces" in result.stdout


@pytest.mark.parametrize(
    ("name", "status", "printed"),
    [
        ("test_fails", "failed", "the total is 3\n"),
        ("test_setup", "failed", "setting up\n"),
        ("test_teardown", "failed", "tearing down\n"),
        ("test_async", "failed", "awake\n"),
        ("test_capsys", "finished", "mine\n"),
        ("test_capfd", "finished", "mine\n"),
    ],
)
def test_a_trace_holds_what_its_test_printed_and_is_named_with_a_failure(everything, name, status, printed):
    folder, result = everything
    trace = trace_of(folder, name)
    assert Recording(None, trace, result).info()["status"] == status
    assert "".join(event["text"] for event in Trace(trace).events("output")) == printed
    if status == "failed":
        assert f"---\nadb replay adb-traces/{trace.name}\n" in result.stdout
        assert f"---\n{printed}" in result.stdout
    else:
        assert trace.name not in result.stdout


def test_a_rewritten_assertion_replays_as_its_source(everything):
    folder, result = everything
    with Recording(folder / "test_suite.py", trace_of(folder, "test_fails"), result).replay() as replay:
        replay.go_to("compare")
        assert replay.value("total") == "3"
        replay.do("finish")
        replay.do("reverse-step")
        assert "@py" not in str([replay.do("locals"), replay.do("globals")])


def test_a_rerun_under_xdist_leaves_only_its_own_failures(everything, tmp_path):
    folder = shutil.copytree(everything[0] / "adb-traces", tmp_path / "my traces")
    mended = trace_of(tmp_path, "test_until_mended")
    shutil.copy(mended, mended.with_suffix(".pid7.adb"))
    (notes := mended.with_suffix(".txt")).write_text("mine")
    result = run_suite(tmp_path, "--adb-record=failed", "--adb-dir=my traces", "-n", "2", env={"MENDED": "1"})
    assert notes.read_text() == "mine"
    notes.unlink()
    assert recorded(folder) == [name for name in FAILING if name != "test_until_mended"]
    summary = result.stdout.partition("= adb traces =")[2]
    assert all(f"adb replay 'my traces/{trace.name}'" in summary for trace in folder.iterdir()), result.stdout


def test_a_folder_that_cannot_be_written_costs_one_warning(tmp_path, plain):
    (tmp_path / "adb-traces").write_text("mine")
    result = run_suite(tmp_path, "--adb-record=all")
    assert outcomes(result) == outcomes(plain)
    assert result.stdout.count("adb: warning: could not record 18 tests") == 1
    assert "adb replay" not in result.stdout


def test_a_file_that_is_no_trace_is_never_deleted(everything, tmp_path):
    (tmp_path / "adb-traces").mkdir()
    (squatter := tmp_path / "adb-traces" / trace_of(everything[0], "test_passes").name).write_text("mine")
    result = run_suite(tmp_path, "--adb-record=failed", "-k", "test_passes")
    assert (result.returncode, squatter.read_text()) == (0, "mine")
    assert "could not record 1 test" in result.stdout


def test_under_adb_record_the_tests_go_into_its_trace(tmp_path):
    result = run_suite(tmp_path, "--adb-record=all", "-k", "test_passes", python=(*ADB, "record", "--", sys.executable))
    assert result.returncode == 0, result.stdout + result.stderr
    assert "already going on" in result.stdout
    assert not (tmp_path / "adb-traces").exists()


@pytest.mark.parametrize(
    ("ending", "flags", "status"),
    [("os.kill(os.getpid(), 9)", ["-n", "1"], "unfinished"), ("raise KeyboardInterrupt", [], "failed")],
)
def test_a_test_that_ends_its_process_leaves_its_trace(tmp_path, ending, flags, status):
    (tmp_path / "test_end.py").write_text(f"import os\ndef test_end():\n    {ending}\n")
    result = run_suite(tmp_path, "--adb-record=failed", "test_end.py", *flags)
    (trace,) = tmp_path.glob("adb-traces/*.adb")
    assert Recording(None, trace, result).info()["status"] == status
    assert f"adb replay adb-traces/{trace.name}" in result.stdout


QUIET = """
import os
def test_quiet(capfd):
    for turn in range(2000):
        noise = os.urandom(500)
    assert capfd.readouterr().err == ""
"""


@pytest.mark.parametrize(
    ("fault", "flags"),
    [("step", []), ("step", ["-n", "1"]), ("stop", []), ("start", []), ("step", ["--no-summary"])],
)
def test_a_faults_warning_is_said_once_and_reaches_no_test(tmp_path, fault, flags):
    (tmp_path / "test_quiet.py").write_text(QUIET)
    result = run_suite(tmp_path, "--adb-record=failed", "test_quiet.py", *flags, env={"ADB_FAULT": fault})
    assert result.returncode == 0, result.stdout
    assert len(re.findall("^adb: warning: .*the recorder failed", result.stdout + result.stderr, re.M)) == 1


def test_a_full_disk_is_named_in_the_summary(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))"
    (tmp_path / "test_quiet.py").write_text(limit + QUIET)
    result = run_suite(tmp_path, "--adb-record=all", "test_quiet.py")
    assert result.returncode == 0, result.stdout
    assert re.search("^adb: warning: recording stopped: .*test_quiet", result.stdout, re.M)


def test_under_adb_record_both_the_summary_and_the_closing_words_give_a_faults_reason(tmp_path):
    # A command's trace has no file until something is saved.
    (tmp_path / "test_quiet.py").write_text("import adb._native\nadb._native.save()" + QUIET)
    python = (*ADB, "record", "--", sys.executable)
    result = run_suite(tmp_path, "test_quiet.py", python=python, env={"ADB_FAULT": "step"})
    assert result.returncode == 0, result.stdout
    assert "adb: warning: recording stopped: the recorder failed" in result.stdout
    assert "1 gap (the recorder failed" in result.stderr
    assert "the program ended" not in result.stderr


def test_only_short_and_plain_parameters_are_in_a_traces_name(tmp_path):
    values = ["lamp", "sk-MARKabcdefghijklmnopqrstuvwx", "u:MARK@h", "a]MARK"]
    (tmp_path / "test_a.py").write_text(f"import pytest\n@pytest.mark.parametrize('x', {values})\ndef test_b(x): pass")
    run_suite(tmp_path, "--adb-record=all", "test_a.py")
    names = sorted(trace.name.rpartition("-")[0] for trace in tmp_path.glob("adb-traces/*"))
    assert names == [*["test_a-test_b"] * 3, "test_a-test_b-lamp"]
