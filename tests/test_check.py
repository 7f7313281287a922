"""`adb check`, `findings`, silencing, and the mentions after a recording and at the start of a replay."""

import re
import shlex
import shutil
import sys
from dataclasses import replace

import pytest
from driver import ADB, PROGRAMS, ROOT, Recording, adb, json_lines, run
from terminal import Terminal

pytestmark = pytest.mark.any_backend

PROGRAM = PROGRAMS / "findings_calls/troubled.py"
SWALLOWED, MISS = "swallowed-error", "store-miss"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """troubled.adb, with the program's other traces beside it."""
    folder = tmp_path_factory.mktemp("check")
    (folder / "quiet").mkdir()
    (folder / "quiet/pyproject.toml").write_text(f'[tool.adb]\nignore = ["{SWALLOWED}"]\n')
    result = run(sys.executable, "-B", PROGRAM, cwd=folder)
    assert result.returncode == 0, result.stderr
    return Recording(PROGRAM, folder / "troubled.adb", result)


def kinds(result):
    return [finding["kind"] for finding in json_lines(result)]


def beside(recording, name):
    return recording.trace.with_name(name)


def test_json_has_problems_first_and_each_subject_once(recording):
    result = adb("check", recording.trace, "--json")
    problem, hint = json_lines(result)
    assert (result.returncode, result.stderr) == (1, "")
    assert [(it["kind"], it["level"], it["count"]) for it in (problem, hint)] == [
        (SWALLOWED, "problem", 2),
        (MISS, "hint", 1),
    ]
    assert hint["position"] < problem["position"] < problem["last_position"]
    assert (problem["file"], problem["line"], problem["node"]) == (str(PROGRAM), recording.line("raises"), "quote")
    assert problem["certain"]


def test_the_text_says_what_where_and_how_to_get_there(recording):
    text = adb("check", recording.trace, "--ignore", SWALLOWED).stdout
    assert f"troubled.py:{recording.line('misses')} in recall  [task 2: recall]" in text
    assert "# misses" in text
    assert "Fix: Build the namespace" in text
    assert text.endswith("1 hint; 1 finding silenced.\n")
    (command,) = re.search(r"Go there: adb (.*)", text).groups()
    (reply,) = json_lines(adb(*shlex.split(command), "--json", "-c", "list"))
    assert [line["line"] for line in reply["lines"] if line["current"]] == [recording.line("misses")]
    assert "2 times, the last at @" in adb("check", recording.trace).stdout


def test_findings_lists_and_jumps(recording):
    with recording.replay() as replay:
        listed = replay.do("findings")
        assert listed["findings"] == json_lines(adb("check", recording.trace, "--json"))
        assert (listed["stop"], replay.do("where")["position"]) == (None, 0)
        stop = replay.move("findings 1")
        assert (stop["reason"], stop["position"]) == ("finding", listed["findings"][0]["position"])
        assert replay.value("sku") == "'mug'"
        assert "from 1 to 2" in replay.attempt("findings 3")["error"]


def test_a_healthy_trace_says_so_in_words_and_not_in_json(recording):
    trace = beside(recording, "healthy.adb")
    text, lines = adb("check", trace), adb("check", trace, "--json")
    assert (text.returncode, text.stdout) == (0, "No problems or hints.\n")
    assert (lines.returncode, lines.stdout, lines.stderr) == (0, "", "")
    assert "no finding to go to" in adb("replay", trace, "-c", "findings 1").stderr


@pytest.mark.parametrize(("name", "lack"), [("no-lines.adb", "has no lines"), ("unfinished.adb", "is unfinished")])
def test_a_trace_that_lacks_something_is_not_passed_in_silence(recording, name, lack):
    text, lines = adb("check", beside(recording, name)), adb("check", beside(recording, name), "--json")
    assert lack in text.stdout
    assert text.stdout.endswith("No problems or hints in what could be checked.\n")
    assert (lines.returncode, lines.stdout) == (0, "")
    assert lack in lines.stderr


def test_a_doubt_is_shown(recording):
    (finding,) = json_lines(adb("check", beside(recording, "secret.adb"), "--json", "--ignore", MISS))
    assert (finding["certain"], finding["doubt"]) == (False, "redacted")
    assert "(uncertain: redacted)" in adb("check", beside(recording, "secret.adb")).stdout


def test_an_unreadable_trace_is_status_2(recording, tmp_path):
    (tmp_path / "half.adb").write_bytes(recording.trace.read_bytes()[:8192])
    for name in ("half.adb", "missing.adb"):
        result = adb("check", tmp_path / name, "--json")
        assert (result.returncode, result.stdout) == (2, "")
        assert name in result.stderr


def test_flags_and_settings_silence_kinds(recording, tmp_path):
    result = adb("check", recording.trace, "--json", "--ignore", SWALLOWED)
    assert (result.returncode, kinds(result)) == (0, [MISS])
    assert "2 findings silenced" in adb("check", recording.trace, "--ignore", f"{SWALLOWED},{MISS}").stdout

    (tmp_path / "pyproject.toml").write_bytes(f'\ufeff[tool.adb]\r\nignore = ["{MISS}"]\r\n'.encode())
    assert kinds(adb("check", recording.trace, "--json", cwd=tmp_path)) == [SWALLOWED]
    assert kinds(adb("check", shutil.copy(recording.trace, tmp_path), "--json", "--ignore", SWALLOWED)) == []
    (reply,) = json_lines(adb("replay", recording.trace, "--json", "-c", "findings", cwd=tmp_path))
    assert (len(reply["findings"]), reply["silenced"]) == (1, 1)


def test_an_unknown_kind_gets_the_nearest(recording, tmp_path):
    flagged = adb("check", recording.trace, "--ignore", "store_mis")
    (tmp_path / "pyproject.toml").write_text('[tool.adb]\nignore = ["store_mis"]\n')
    configured = adb("check", recording.trace, cwd=tmp_path)
    replayed = adb("replay", recording.trace, "-c", "step", cwd=tmp_path)
    assert [result.returncode for result in (flagged, configured, replayed)] == [2, 2, 0]
    assert all("did you mean `store-miss`?" in result.stderr for result in (flagged, configured, replayed))
    assert "pyproject.toml:2" in configured.stderr


def test_the_summary_mentions_findings(recording):
    lines = {line.split()[2]: line for line in recording.result.stderr.splitlines()}
    assert f"1 problem and 1 hint ({SWALLOWED}, {MISS}); see `adb check troubled.adb`." in lines["troubled.adb"]
    assert f"It has 1 hint ({MISS});" in lines["silenced.adb"]
    assert "adb check" not in lines["healthy.adb"]
    assert "too much to check in passing; `adb check long.adb` looks" in lines["long.adb"]
    assert kinds(adb("check", beside(recording, "long.adb"), "--json")) == [SWALLOWED, MISS]


def test_a_busy_block_waits_for_its_findings_only_if_it_failed(recording):
    lines = {line.split()[2]: line for line in recording.result.stderr.splitlines()}
    assert "too much to check in passing" in lines["busy.adb"]
    assert SWALLOWED in lines["busy-failed.adb"]


def test_adb_record_mentions_them_too(tmp_path):
    result = adb("record", ROOT / "fixtures/bugs/interrupt_double_refund.py", cwd=tmp_path)
    assert result.returncode == 0
    assert "It has 2 problems (repeated-on-resume); see `adb check trace.adb`." in result.stderr


def test_the_prompt_greets_with_them_and_a_script_does_not(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        assert f"It has 1 problem and 1 hint ({SWALLOWED}, {MISS}); see `findings`." in terminal.greeting
        assert "`findings N` goes to one." in terminal.type("findings\n")
    with Terminal(replace(recording, trace=beside(recording, "healthy.adb")), tmp_path) as terminal:
        assert "findings" not in terminal.greeting
    scripted = adb("replay", recording.trace, "-c", "start")
    assert (len(scripted.stdout.splitlines()), scripted.stderr) == (1, "")


def test_the_manual_lists_the_kinds_that_the_rules_have():
    _, _, listed = adb("check", "--help").stdout.rpartition("\n\n")
    manual = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([a-z-]+)` \| (problem|hint) \| (.*) \|$", manual, re.MULTILINE)
    assert len(rows) == 16
    assert " ".join(map(" ".join, rows)).split() == listed.split()


@pytest.mark.parametrize(
    ("program", "line"),
    [
        ("import atexit\n@atexit.register\ndef bye():\n  try: 1 / 0\n  except Exception: pass\n{}['key']", 6),
        ("import asyncio\nasync def main():\n  {}['key']\nasyncio.run(main())", 3),
        ("import adb\ndef main():\n  with adb.record('trace.adb'):\n    {}['key']\nmain()", 4),
        ("try: {}['key']\nexcept KeyError: raise SystemExit(1)", None),
    ],
)
def test_an_exception_that_ends_the_program_is_a_crash(program, line, tmp_path):
    (tmp_path / "program.py").write_text(program)
    command = [sys.executable] if "adb.record" in program else [*ADB, "record"]
    assert run(*command, "program.py", cwd=tmp_path).returncode == 1
    findings = json_lines(adb("check", tmp_path / "trace.adb", "--json"))
    found = [(it["kind"], it["line"], it["message"].partition(" ")[0]) for it in findings]
    assert found == ([("crash", line, "KeyError('key')")] if line else [])
