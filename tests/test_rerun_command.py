"""`adb rerun`, its forks, and the marker for pytest."""

import json
import sys

import providers
import pytest
from driver import PROGRAMS, adb, record, run

AS_RECORDED = "{'verdict': 'ham', 'score': 7, 'rounds': [0, 1, 2]}\n"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("triage"), PROGRAMS / "triage.py")


@pytest.fixture
def rerun(recording, tmp_path):
    def rerun(*flags, edit=("", ""), arguments=(), trace=recording.trace):
        (tmp_path / "program.py").write_text(recording.script.read_text().replace(*edit))
        return adb("rerun", trace, "-o", "new.adb", *flags, "program.py", *arguments, cwd=tmp_path)

    return rerun


def start_of(recording, kind, name, turn=0):
    return [event["position"] for event in recording.events(kind) if event["name"] == name][turn]


def test_it_serves_and_records_a_run_that_does_not_differ(recording):
    result = adb("rerun", "trace.adb", "program.py", cwd=recording.trace.parent)
    assert (result.returncode, result.stdout) == (0, AS_RECORDED)
    assert "served 2 calls from trace.adb" in result.stderr
    new = recording.trace.with_name("trace.rerun.adb")
    parent = json.loads(adb("info", new, "--json").stdout)["parent"]
    assert parent == {"trace": "trace.adb", "id": recording.info()["id"], "edit": None}
    assert adb("diff", recording.trace, new).returncode == 0


@pytest.mark.any_backend
class TestOnOneBackend:
    def test_it_ends_with_the_first_difference_and_the_programs_status(self, rerun):
        result = rerun(edit=('"score": reputation', '"score": -reputation'), arguments=[3])
        assert result.returncode == 3
        assert "'score': -7" in result.stdout
        assert "first part here" in result.stderr
        assert "adb diff " in result.stderr.splitlines()[-1]

    def test_a_miss_is_explained_without_a_traceback(self, rerun):
        result = rerun(edit=("Spam or ham?", "Junk?"))
        assert (result.returncode, result.stdout) == (1, "")
        for part in ("`Judge` in `sort/classify` at program.py:", "'Spam or ham?'", "'Junk?'", "--on-miss nearest"):
            assert part in result.stderr
        assert "Traceback" not in result.stderr
        assert "crash" not in result.stderr

    def test_a_swallowed_miss_still_fails(self, rerun):
        swallow = "import contextlib\nwith contextlib.suppress(BaseException): Judge().invoke('new')\nsys.exit()\n"
        assert rerun(edit=("inner = ", swallow + "inner = ")).returncode == 1

    def test_live_calls_are_made_and_announced(self, rerun):
        result = rerun("--on-miss=live", "--live-tool=reputation", "--live-tool=typo", edit=("Spam or", "Junk or"))
        assert result.stdout == "real\nreal\n" + AS_RECORDED
        assert result.stderr.count("runs for real") == 2
        assert "no tool named `typo`" in result.stderr

    def test_a_write_in_a_subgraph_is_forked_and_its_router_sees_that(self, recording, rerun, tmp_path):
        result = rerun("--at", start_of(recording, "node_start", "classify"), "--set", "verdict=spam")
        assert result.stdout == "discarded\n" + AS_RECORDED.replace("ham", "spam")
        assert "--set 'verdict=spam' for `classify`" in " ".join(adb("info", tmp_path / "new.adb").stdout.split())

    def test_one_turn_of_a_loop_is_forked(self, recording, rerun):
        result = rerun("--at", start_of(recording, "node_start", "count", 1), "--set", "rounds=[50]")
        assert result.stdout == AS_RECORDED.replace("1", "50")
        result = rerun("--at", start_of(recording, "node_start", "count", 1), "--set", "verdict=late")
        assert result.stdout == AS_RECORDED.replace("ham", "late")

    def test_the_prompt_prints_commands_that_fork_a_reply_and_a_result(self, recording, tmp_path):
        for marker, value, shown in (("classify", "spam", "discarded"), ("look up", "-1", "'score': -1")):
            with recording.replay() as replay:
                replay.go_to(marker)
                _, *words = replay.do("rerun")["forks"][-1]["command"]
            words = [value if word in ("TEXT", "VALUE") else word for word in words]
            assert shown in adb(*words[:2], "-o", tmp_path / "new.adb", *words[2:], cwd=recording.trace.parent).stdout

    def test_a_fork_that_cannot_be_made_fails(self, recording, rerun):
        at = start_of(recording, "node_start", "look_up")
        unknown = rerun("--at", at, "--set", "scor=1")
        unreached = rerun("--at", at, "--set", "score=1", edit=('else "look_up"', "else END"))
        assert (unknown.returncode, unreached.returncode) == (1, 1)
        assert "has no key `scor`; it has verdict, score, rounds" in unknown.stderr
        assert "never came to the fork" in unreached.stderr

    def test_what_can_be_refused_is_refused_before_the_program_runs(self, recording, rerun, tmp_path):
        adb("share", recording.trace, "--no-messages", "-o", tmp_path / "bare.zip")
        refusals = {
            "there is no position": rerun("--at", 10**9, "--reply", "x"),
            "has no model call": rerun("--at", start_of(recording, "node_start", "count"), "--reply", "x"),
            "KEY=VALUE": rerun("--at", 1, "--set", "x"),
            "without its messages": rerun(trace=tmp_path / "bare.zip"),
            "absent.adb": rerun(trace="absent.adb"),
            "give -o another file": adb("rerun", recording.trace, "-o", recording.trace, "program.py"),
        }
        for words, result in refusals.items():
            assert (result.returncode, result.stdout, words in result.stderr) == (2, "", True), result.stderr

    def test_a_shared_trace_without_lines_is_served(self, recording, rerun, tmp_path):
        adb("share", recording.trace, "--no-lines", "-o", tmp_path / "bug.zip")
        assert rerun(trace=tmp_path / "bug.zip").stdout == AS_RECORDED

    def test_a_marked_test_is_recorded_then_served_without_a_key_and_fails_on_drift(self, tmp_path):
        suite = tmp_path / "test_agent.py"
        suite.write_text(
            "import pytest\n"
            "from langchain_openai import ChatOpenAI\n"
            "model = ChatOpenAI(model='mock')\n"
            "@pytest.mark.adb_rerun('traces/bug.adb')\n"
            "def test_greeting():\n"
            "    assert model.invoke('Greet me').content == 'hello'\n"
            "@pytest.mark.adb_rerun('traces/drift.adb')\n"
            "def test_drift():\n"
            "    model.invoke('Describe')\n"
            "@pytest.mark.skip\n"
            "@pytest.mark.adb_rerun('traces/none.adb')\n"
            "def test_skipped(): ...\n"
        )
        with providers.serving() as server:
            server.replies += ["hello", "a city"]
            pytest_run, url = (sys.executable, "-m", "pytest", "--strict-markers"), {"OPENAI_BASE_URL": server.url}
            recorded = run(*pytest_run, "--adb-rerecord", cwd=tmp_path, env=url | {"OPENAI_API_KEY": "made-up"})
            suite.write_text(suite.read_text().replace("Describe", "Praise a"))
            served = run(*pytest_run, "--adb-record=failed", cwd=tmp_path, env=url)
        assert "2 passed, 1 skipped" in recorded.stdout
        assert "1 failed, 1 passed, 1 skipped" in served.stdout
        assert len(server.requests) == 2
        for part in ("'Describe'", "'Praise a'", "--adb-rerecord", "adb replay adb-traces/"):
            assert part in served.stdout
