"""A fault in the recorder costs a marked gap and one warning, and the program goes on."""

import sys

import pytest
from driver import Recording, record, run
from parts import gaps, seen, warnings

# It works until the recorder has let go of stdout, and then shows what else is left.
SURVIVOR = """
import gc, os, random, shutil, sys, time, adb
class Resource:
    def __del__(self):
        print("released")
def work():
    resource = Resource()
    for turn in range(60_000):
        noise = random.randbytes(2000)  # working
        if "write" not in vars(sys.stdout):
            break
        time.sleep(0.001)
os.mkdir("out")
with adb.record("out/trace.adb"):
    SABOTAGE
    work()
    tools = [sys.monitoring.get_tool(n) for n in range(6)] if hasattr(sys, "monitoring") else []
    print(any(tools), gc.callbacks, os._exit)
os.environ.pop("ADB_FAULT", None)
with adb.record("later.adb"):
    answer = 42
    print("done")  # later
sys.exit(3)
"""

FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))"


def survive(folder, sabotage="pass", fault=""):
    script = folder / "program.py"
    script.write_text(SURVIVOR.replace("SABOTAGE", sabotage))
    result = run(sys.executable, script, cwd=folder, env={"ADB_FAULT": fault, "RUST_BACKTRACE": "1"})
    assert (result.returncode, result.stdout) == (3, "released\nFalse [] <built-in function _exit>\ndone\n"), (
        result.stderr
    )
    assert seen(Recording(script, folder / "later.adb", result), "later", "answer") == [42]
    (warning,) = warnings(result)
    return Recording(script, folder / "out/trace.adb", result), warning


@pytest.mark.parametrize("site", ["step", "timer"])
def test_a_panic_ends_the_trace_and_not_the_program(tmp_path, site):
    recording, warning = survive(tmp_path, fault=site)
    (gap,) = gaps(recording)
    assert "the recorder failed" in warning
    assert "the recorder failed" in gap
    assert recording.info()["status"] == "unfinished"


def test_a_panic_at_the_start_leaves_the_program_unrecorded(tmp_path):
    recording, warning = survive(tmp_path, fault="start")
    assert "runs unrecorded" in warning
    assert not recording.trace.exists()


def test_a_panic_at_the_end_is_marked(tmp_path):
    recording = record(tmp_path, "print('ran')\nraise SystemExit(3)", env={"ADB_FAULT": "stop"}, status=3)
    (warning,), (gap,) = warnings(recording.result), gaps(recording)
    assert recording.result.stdout == "ran\n"
    assert "the recorder failed" in warning
    assert "the recorder failed" in gap


def test_a_full_disk_keeps_what_was_written(tmp_path):
    recording, warning = survive(tmp_path, FULL_DISK)
    (gap,) = gaps(recording)
    assert "trace.adb" in warning
    assert "nothing more could be written" in gap
    assert recording.info()["status"] == "unfinished"


@pytest.mark.parametrize(
    "sabotage", ["os.remove('out/trace.adb')", "os.rename('out', 'old'); shutil.rmtree('old', True)"]
)
def test_a_trace_that_is_removed_is_named_in_the_warning(tmp_path, sabotage):
    _, warning = survive(tmp_path, sabotage)
    assert "trace.adb was moved or removed" in warning


def test_an_unknown_layout_falls_back_and_says_so(tmp_path):
    program = """
        def add(items):
            items.append(2)
            return items  # added
        add([1])
    """
    recording = record(tmp_path, program, env={"ADB_FAULT": "layout"})
    (warning,), (gap,) = warnings(recording.result), gaps(recording)
    assert "lays out its frames" in gap
    assert warning == f"adb: {gap}"
    assert seen(recording, "added", "items") == [[1, 2]]


def test_an_include_that_matches_nothing_is_remarked_on(tmp_path):
    recording = record(tmp_path, "import json\njson.dumps(1)", "--include", "json", "--include", "jsno")
    (warning,) = warnings(recording.result)
    assert warning.startswith("adb: --include 'jsno' matched no code")


def test_a_program_that_closes_every_descriptor_keeps_its_own_files(tmp_path):
    program = """
        import os, time
        time.sleep(1.5)
        os.closerange(3, 256)
        files = [open(f"own{number}", "w") for number in range(8)]
        time.sleep(1.5)
        for file in files:
            file.write("mine")
            file.close()
    """
    recording = record(tmp_path, program)
    assert recording.result.stderr.count("the program closed its descriptor") == 1
    assert {file.read_bytes() for file in tmp_path.glob("own*")} == {b"mine"}
    assert recording.info()["status"] == "unfinished"
