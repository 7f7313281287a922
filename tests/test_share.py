"""`adb share`: what the copy keeps, and that what it drops is in no byte of it."""

import json
import re
import shlex
import signal
import sqlite3
import subprocess
import textwrap
import time
import zipfile
from contextlib import closing

import pytest
from driver import ADB, ENVIRONMENT, ROOT, Recording, adb, json_lines, record
from exports import export
from screen import ENTER, Screen
from trace_reader import Reader, row_hash
from zstandard import decompress

pytestmark = pytest.mark.any_backend

CLINIC = ROOT / "fixtures/agents/clinic.py"
TRACES = ROOT / "fixtures/traces"
DESK = TRACES / "format-1-desk.adb"
PATIENTS = ("Wilhelmina", "Bartholomew", "Quetzalcoatl")
LOCAL, REMARK = "only-in-a-local"[::-1], "a remark that is only in the source"
CUTS = ["--run 2", "--no-lines", "--no-source", "--no-messages", "--run 2 --no-lines --no-messages"]

QUERIES = ["runs", "tasks", "tools", "prompts", "output", "graph", "findings", "history messages", "find 東京"]
LOOKS = ["where", "locals", "state", "messages", "store", "list", "task", "prompt", "why messages", "why node"]
MOVES = ["step", "next", "finish", "reverse-step", "reverse-next", "next-node", "continue", "reverse-continue"]


class Shared(Recording):
    """A zip, with the trace in it unpacked beside it."""

    def __init__(self, folder, original, *flags, **options):
        path = folder / "bug.zip"
        options["env"] = {"XDG_STATE_HOME": str(folder)} | options.get("env", {})
        result = adb("share", original.trace, "-o", path, *flags, **options)
        assert result.returncode == 0, result.stderr
        super().__init__(original.script, path, result)
        with zipfile.ZipFile(path) as archive:
            assert archive.namelist() == ["bug.adb"]
            archive.extractall(folder)
        self.unpacked = folder / "bug.adb"

    def leaks(self, *texts):
        return found_in(self.unpacked, texts, self.result.stdout + self.result.stderr)


def found_in(trace, texts, printed=""):
    """Which texts are, in any case, in a file, in what its compressed cells unpack to, or in what was printed."""
    with closing(sqlite3.connect(f"{trace.as_uri()}?mode=ro", uri=True)) as database:
        queries = ["SELECT steps, heap, events FROM chunks", "SELECT summary FROM summaries", "SELECT data FROM blobs"]
        cells = [decompress(cell) for query in queries for row in database.execute(query) for cell in row]
    everything = b"\0".join([trace.read_bytes(), *cells, printed.encode()]).lower()
    return [text for text in texts if text.lower().encode() in everything]


def frozen(path):
    return Recording(None, path, None)


def replies(trace, commands):
    return json_lines(adb("replay", trace, "--json", stdin="\n".join(commands)))


def kinds(trace):
    return [finding["kind"] for finding in json_lines(adb("check", trace, "--json"))]


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic")
    result = adb("record", CLINIC, cwd=folder, stdin=" ".join(PATIENTS))
    assert result.returncode == 0, result.stderr
    return Recording(CLINIC, folder / "trace.adb", result)


def test_the_report_tells_how_to_see_the_bug(clinic, tmp_path):
    trace, before = tmp_path / "my bug é.adb", clinic.trace.read_bytes()
    trace.write_bytes(before)
    result = adb("share", trace.name, cwd=tmp_path)
    assert (result.returncode, trace.read_bytes()) == (0, before)
    assert sorted(path.name for path in tmp_path.iterdir()) == [trace.name, f"{trace.name}.zip"]
    assert "3 graph runs" in result.stderr
    assert "Inside: 1 source file; the values of variables; prompts" in result.stderr
    (finding,) = json_lines(adb("check", trace, "--json"))
    assert f"`dropped-key` at position {finding['position']}" in result.stdout
    assert "done: `admit` → `think` → `tools` → `think`\n" in result.stdout
    assert f"`langgraph {clinic.info()['packages']['langgraph']}`" in result.stdout
    command = shlex.split(re.search("```sh\nadb (.*)\n```", result.stdout)[1])
    assert f"clinic.py:{clinic.line('admitted')} in admit" in adb(*command, "-c", "where", cwd=tmp_path).stdout


@pytest.mark.parametrize("name", ["format-1-desk", "format-1-graph", "format-1-kinds", "format-1-heap"])
def test_a_whole_copy_answers_as_its_original_does(name, tmp_path):
    original = frozen(TRACES / f"{name}.adb")
    copy, info = Shared(tmp_path, original), original.info()
    own = ("path", "bytes", "redactions")
    assert copy.info() | dict.fromkeys(own) == info | dict.fromkeys(own)
    places = range(0, info["end"] + 1, max(1, info["end"] // 40))
    commands = QUERIES + [command for at in [*places, info["end"]] for command in [f"goto {at}", *LOOKS, "next"]]
    assert replies(copy.trace, commands) == replies(original.trace, commands)


def test_one_run_keeps_its_positions_and_nothing_of_the_others(clinic, tmp_path):
    others = [PATIENTS[0], PATIENTS[2]]
    copy = Shared(tmp_path, clinic, "--run", "2")
    assert (found_in(clinic.trace, others), copy.leaks(*PATIENTS)) == (others, [PATIENTS[1]])
    assert [copy.info()[key] for key in ("id", "end")] == [clinic.info()[key] for key in ("id", "end")]
    with clinic.replay() as whole, copy.replay() as part:
        (run,) = part.do("runs")["runs"]
        assert run["position"] == whole.do("runs")["runs"][1]["position"]
        for marker in ("admitted", "answered"):
            whole.do(f"goto {part.go_to(marker)['position']}")
            assert [part.do(look) for look in ("locals", "state")] == [whole.do(look) for look in ("locals", "state")]
        assert part.value("WARD, waiting") == f"(7, [{PATIENTS[1]!r}])"
        marks = {it["name"]: it["certain"] for it in part.do("globals")["variables"]}
        assert (marks["WARD"], marks["answers"]) == (True, False)
        assert part.do("graph")["complete"]
        for doubtful in ("answers", "answers is None", "$store"):
            assert not part.do(f"print {doubtful}")["certain"]
        assert "first seen" in copy.shown("task 1", "step", "last WARD")
        assert "unless in what was dropped" in part.attempt("break clinic.py:16")["error"]
        assert part.move(f"goto {run['position'] - 1}")["kind"] == "dropped"
    assert "dropped everything outside run 2" in adb("info", copy.trace).stdout


def test_runs_that_overlap_are_parted_and_a_change_by_the_other_is_uncertain_until_it_shows(tmp_path):
    program = """
        import asyncio
        from langgraph.graph import START, StateGraph

        seen = []

        async def work(state):
            for turn in range(3):
                seen.append(state["who"][::-1] if state["who"] == "b" else "passing".upper())
                seen[-1] = turn
                await asyncio.sleep(0.01)
            return {"who": state["who"] * 9}  # done

        async def main():
            graph = StateGraph(dict).add_node(work).add_edge(START, "work").compile()
            await asyncio.gather(graph.ainvoke({"who": "z"}), graph.ainvoke({"who": "b"}))

        asyncio.run(main())
    """
    original = record(tmp_path, program)
    copy = Shared(tmp_path, original, "--run", "2", "--no-source")
    assert copy.leaks("passing", "z" * 9, "b" * 9) == ["b" * 9]
    commands = [command for at in range(original.info()["end"]) for command in (f"goto {at}", "print seen")]
    pairs = zip(replies(copy.trace, commands)[1::2], replies(original.trace, commands)[1::2], strict=True)
    shown = [(part["repr"], whole["repr"]) for part, whole in pairs if part["ok"] and part["certain"]]
    assert len(set(shown)) > 4
    assert all(part == whole for part, whole in shown)


def test_without_lines_the_events_are_as_they_were(clinic, tmp_path):
    copy, gone = Shared(tmp_path, clinic, "--no-lines"), [LOCAL, REMARK, "scratch", "shouted"]
    assert (found_in(clinic.trace, gone), copy.leaks(*gone)) == (gone, [])
    part, whole = (json_lines(adb("events", it.trace, "--json", "--values")) for it in (copy, clinic))
    assert [(it["position"], it["fields"]) for it in part] == [(it["position"], it["fields"]) for it in whole]
    assert {kind for kind, *_ in Reader(copy.unpacked).steps()} == {7, 8}
    assert "the lines of code were dropped" in adb("replay", copy.trace, "-c", "list").stderr


def test_without_source_the_variables_stay(clinic, tmp_path):
    copy = Shared(tmp_path, clinic, "--no-source")
    assert copy.leaks(LOCAL, REMARK) == [LOCAL]
    with copy.replay() as replay:
        assert replay.go_to("admitted")["source"] is None
        assert replay.value("scratch") == repr(LOCAL)
        assert "was dropped" in replay.attempt("list")["error"]


def test_without_messages_no_copy_of_one_is_left(clinic, tmp_path):
    said = [*PATIENTS, "morning", "mornin", "psoriasis", "ointment", "discreet", "example.org", "long look"]
    copy = Shared(tmp_path, clinic, "--no-messages")
    assert (found_in(clinic.trace, said), copy.leaks(*said)) == (said, [])
    assert kinds(copy.trace) == kinds(clinic.trace) == ["dropped-key"]
    with copy.replay() as replay:
        replay.go_to("admitted")
        for expression in ("question", "len(question)", "'morning' in question", "counts"):
            assert replay.do(f"print {expression}")["doubt"] == "redacted"
        replay.do("end")
        messages = replay.do("messages")["messages"]
        assert [message["role"] for message in messages] == ["human", "system", "ai", "tool", "ai"]
        assert [call["name"] for call in messages[2]["tool_calls"]] == ["chart"]
        assert re.fullmatch(r"\[dropped:\d+\]", messages[0]["text"])


NAMED = """
    import logging, threading, types
    from langchain_core.callbacks import dispatch_custom_event
    from langchain_core.language_models import FakeListChatModel
    from langchain_core.runnables import RunnableLambda
    from langchain_core.tools import StructuredTool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import Send

    question = input()
    who, ailment = question.split()[-2:]

    def triage(state):
        model = FakeListChatModel(responses=["fine"]).with_config(run_name="answer: " + question, tags=[question])
        model.invoke(state["messages"])
        RunnableLambda(len).invoke("", {"run_name": who})
        StructuredTool.from_function(lambda: 1, name=f"find_{who}", description="Finds.").invoke({})
        dispatch_custom_event(ailment, 1)
        logging.getLogger(who).warning("seen")
        thread = threading.Thread(target=lambda: 1, name=question)
        thread.start()
        thread.join()
        kept = {"__typename": 1, who: 2}, types.SimpleNamespace(**{question: 3}), f"__{ailment}__"

    def idle(state):
        return None

    graph = StateGraph(MessagesState).add_node(triage).add_edge(START, "triage")
    inner = StateGraph(MessagesState).add_node(idle).add_edge(START, "idle").compile(name=who)
    graph.add_node(question, inner).add_node(who, idle).add_node(f"{who}/{ailment}", idle).add_edge("triage", question)
    graph.add_conditional_edges("triage", lambda state: [Send(who, state)])
    graph.add_edge([question, who], f"{who}/{ailment}")
    config = {"run_name": question, "metadata": {who: question}, "configurable": {"thread_id": who}}
    graph.compile(InMemorySaver()).invoke({"messages": [question]}, config)
"""


def test_without_messages_no_name_that_was_made_of_one_is_left(tmp_path):
    (script := tmp_path / "program.py").write_text(textwrap.dedent(NAMED))
    result = adb("record", script.name, cwd=tmp_path, stdin="Please triage poor Wilhelmina psoriasis")
    assert result.returncode == 0, result.stderr
    original, said = Recording(script, tmp_path / "trace.adb", result), ["Please", "Wilhelmina", "psoriasis"]
    copy = Shared(tmp_path, original, "--no-messages")
    assert (found_in(original.trace, said), copy.leaks(*said)) == (said, [])
    assert "done: `triage` → `[dropped:" in copy.result.stdout

    def ways(trace):
        runs = export(trace, "report")
        return [[(it["kind"], it["position"]) for it in run["edges_processed"]] + [run["total_nodes"]] for run in runs]

    assert ways(copy.trace) == ways(original.trace)
    assert {"path": "/graph_type", "doubt": "redacted"} in export(copy.trace, "report")[0]["doubts"]


def test_a_pattern_that_may_not_do_what_was_meant_is_warned_of(tmp_path):
    flags = ["--redact", "東京", "--redact", r"zz\d", "--redact", "items"]
    notes = re.findall(r"--redact `(.*?)` (\w+)", Shared(tmp_path, frozen(DESK), *flags).result.stderr)
    assert notes == [(r"zz\d", "matched"), ("items", "was")]


def test_one_run_is_exported_under_the_ids_that_it_has_in_the_whole(clinic, tmp_path):
    def ids(trace):
        return {(event["event_id"], event["position"]) for event in export(trace, "events")}

    assert set() < ids(Shared(tmp_path, clinic, "--run", "2").trace) < ids(clinic.trace)


def test_a_crash_outside_any_graph_is_in_the_report(tmp_path):
    original = record(tmp_path, "def pick(result):\n    return result['answer']\npick({})", status=1)
    report = Shared(tmp_path, original).result.stdout
    assert "KeyError('answer') was raised in `pick` at program.py:2" in report
    assert "program.py:2 in pick" in original.shown("goto " + re.search(r"--at (\d+)", report)[1])
    assert "traceback of `KeyError: 'answer'`" in Shared(tmp_path, original, "--no-lines").result.stdout


def test_the_files_of_other_processes_are_named(tmp_path):
    program = "import os\nif not os.fork():\n    child = 1\nelse:\n    os.wait()"
    (tmp_path / "trace.pid1.adb").write_bytes(DESK.read_bytes())
    original = record(tmp_path, program)
    (child,) = set(tmp_path.glob("trace.pid*.adb")) - {tmp_path / "trace.pid1.adb"}
    shared = Shared(tmp_path, original, "--no-source").result
    assert re.findall("adb share (.*)", shared.stderr) == [f"{child} --no-source"], "an earlier recording's is not one"
    assert "The recording has 1 other file" in shared.stdout
    assert f"adb export {child} --format events" in adb("export", original.trace, "--format", "events").stderr


def test_only_its_own_zip_is_replaced(tmp_path):
    Shared(tmp_path, frozen(DESK))
    zipped = Shared(tmp_path, frozen(TRACES / "format-1-heap.adb")).trace
    assert "may hold an adb trace" in adb("export", DESK, "--format", "report", "-o", zipped).stderr
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.write(DESK, "bug.adb")
    before, result = zipped.read_bytes(), adb("share", DESK, "-o", zipped)
    assert (result.returncode, zipped.read_bytes()) == (2, before)


def test_further_patterns_are_redacted_in_values_streams_and_notes(clinic, tmp_path):
    flags = ["--redact", "email", "--redact", "psoria[a-z]+", "--bookmark", "5=ask zoë@example.net"]
    copy = Shared(tmp_path, clinic, *flags)
    assert copy.leaks("@example.net", "wilhelmina@", "quetzalcoatl@", "psoriasis", "ointment") == ["ointment"]
    assert re.search(r"- Position 5: `ask \[redacted:\d+\]`", copy.result.stdout)


@pytest.mark.parametrize("flags", ["", "--no-lines"])
def test_a_trace_recorded_without_redaction_is_scanned(flags, tmp_path):
    program = """
        import os
        key, db_password = (os.environ[name][::-1] for name in "AB")
        login = {"user": "ada", "password": None}
        login["password"] = os.environ["C"][::-1]
        text = "a beginning that is long enough for this to be stored as a text by itself: "
        for start in range(0, len(key), 5):
            text += key[start : start + 5]
            print(key[start : start + 5], end="", flush=True)
        print(" with", db_password)
    """
    secrets = ["sk-proj-Zq81LmNo02PqRs93TuVw74Xy", "correct-Horse-9", "k9#x"]
    original = record(tmp_path, program, "--no-redact", env=dict(zip("ABC", (it[::-1] for it in secrets), strict=True)))
    pieces = [*secrets, *(secrets[0][start : start + 5] for start in (10, 15, 20, 25))]
    copy = Shared(tmp_path, original, *flags.split())
    assert (found_in(original.trace, pieces), copy.leaks(*pieces)) == (pieces, [])
    assert copy.info()["redactions"] >= 2


def test_secrets_are_numbered_on(tmp_path):
    original = frozen(DESK)
    copy = Shared(tmp_path, original, "--redact", "東京")
    assert copy.info()["redactions"] == original.info()["redactions"] + 1
    assert f"It is in [redacted:{copy.info()['redactions']}]." in copy.shown("end", "output")


@pytest.mark.parametrize("flags", CUTS)
def test_every_command_works_on_a_copy_that_is_cut_down(flags, tmp_path):
    copy = Shared(tmp_path, frozen(DESK), *flags.split())
    assert set(kinds(copy.trace)) <= set(kinds(DESK))
    end = copy.info()["end"]
    places = [*range(0, end, 11), end]
    commands = ["break node think", "break raise", *QUERIES, "hits"]
    commands += [step for at in places for command in LOOKS + MOVES for step in (f"goto {at}", command)]
    answers = replies(copy.trace, commands)
    assert len(answers) == len(commands)
    assert [it for it in answers if re.search("damaged|has a bug|is not a command", it.get("error", ""))] == []
    with Screen.replay(copy.trace, tmp_path) as screen:
        screen.wait_for("Its sender dropped")
        screen.press(">]", "Messages", "100%")
        screen.press(f":task 2{ENTER}]", "starts")


def test_a_copy_of_a_copy_says_all_that_was_dropped(tmp_path):
    copy = Shared(tmp_path, frozen(TRACES / "format-1-shared.zip"), "--run", "2", "--no-source")
    dropped = copy.info()["dropped"]
    assert [dropped[key] for key in ("all_but_runs", "lines", "source", "messages")] == [[4], False, True, True]


def test_the_frozen_copy_opens():
    shared = frozen(TRACES / "format-1-shared.zip")
    assert (shared.info()["id"], list(shared.info()["bookmarks"].values())) == (
        frozen(DESK).info()["id"],
        ["look here"],
    )
    assert "[dropped:" in shared.shown("run 2", "prompt 1")
    assert "dropped" in shared.shown("goto 1")


def test_bookmarks_reach_the_recipients_screen(tmp_path):
    with Screen.replay(DESK, tmp_path, "--at", "120") as screen:
        screen.press(f"mthe total is wrong{ENTER}", "◆ the total is wrong")
    copy = Shared(tmp_path, frozen(DESK), "--bookmark", "@130=and here")
    assert "- Position 120: `the total is wrong`\n- Position 130: `and here`\n" in copy.result.stdout
    with Screen.replay(copy.trace, tmp_path / "recipient", "--at", "0") as screen:
        screen.press("'", "◆ the total is wrong")
        screen.press("'", "◆ and here")
    assert Shared(tmp_path, frozen(DESK), "--no-bookmarks").leaks("the total is wrong") == []


def test_recorded_text_is_inert_in_the_report(tmp_path):
    program = r"""
        from langgraph.graph import START, StateGraph
        def fail(state):
            raise ValueError("```\n# @everyone <img src=x> [a](http://b) \x1b[2J")
        graph = StateGraph(dict).add_node("@team ` <b>", fail).add_edge(START, "@team ` <b>")
        graph.compile(name="#1 www.example.org").invoke({})
    """
    report = Shared(tmp_path, record(tmp_path, program, status=1), "--bookmark", "1=``\n@you").result.stdout
    assert all(text in report for text in ("@everyone", "@team", "@you", "www.example.org"))
    prose = re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", re.sub("```sh\n.*\n```", "", report))
    assert not re.search(r"[@<>\[`\x1b]|www|#\d", prose), prose


def test_an_attachment_that_is_too_large_is_warned_of(tmp_path):
    original = record(tmp_path, "import os\nnoise = [os.urandom(1 << 20) for _ in range(25)]", "--no-redact")
    assert re.search("over 25 MB.*--no-lines", Shared(tmp_path, original).result.stderr)
    assert "25 MB" not in Shared(tmp_path, original, "--no-lines").result.stderr

    (folder := tmp_path / "temporary").mkdir()
    command = [*ADB, "share", original.trace]
    with subprocess.Popen(command, env=ENVIRONMENT | {"TMPDIR": str(folder)}, stdout=subprocess.PIPE) as process:
        while not list(folder.glob("*/*")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, list(folder.iterdir())) == (-signal.SIGINT, [])
    assert not (tmp_path / "trace.adb.zip").exists()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--run 9", "give one from 1 to 4"),
        ("--run 0", "give one from 1 to 4"),
        ("--redact (", "unclosed group"),
        ("--bookmark here", "give a position and a note"),
        ("--bookmark 99999", "has no position 99999"),
        ("--run 2 --bookmark 1", "outside the runs that are kept"),
        ("-o trace.adb", "left alone"),
        ("-o missing/bug.zip", "cannot write missing/bug.zip"),
        ("-o -", "no ordinary file"),
    ],
)
def test_a_wrong_call_loses_nothing(flags, complaint, tmp_path):
    files = {"trace.adb": DESK.read_bytes(), "trace.adb.zip": b"an earlier one"}
    for name, contents in files.items():
        (tmp_path / name).write_bytes(contents)
    result = adb("share", "trace.adb", *flags.split(), cwd=tmp_path, env={"TMPDIR": str(tmp_path)})
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_secret_that_was_never_scrubbed_is_still_warned_of(tmp_path):
    (trace := tmp_path / "trace.adb").write_bytes(DESK.read_bytes())
    with closing(sqlite3.connect(trace)) as database, database:
        ((old, seal),) = database.execute("SELECT json, digest FROM metadata, seal")
        new = json.dumps(json.loads(old) | {"unscrubbed": True})
        seal = int.from_bytes(seal) ^ row_hash(("metadata", 0, old)) ^ row_hash(("metadata", 0, new))
        database.execute("UPDATE metadata SET json = ?", [new])
        database.execute("UPDATE seal SET digest = ?", [seal.to_bytes(32)])
    copy = Shared(tmp_path, frozen(trace))
    assert copy.info()["unscrubbed"]
    assert "a secret may remain" in copy.result.stderr


def test_a_killed_recording_stays_unfinished(tmp_path):
    program = "import os, time\nitems = [1]\nitems.append([2])\ntime.sleep(1.5)\nos.kill(os.getpid(), 9)"
    (tmp_path / "program.py").write_text(program)
    adb("record", "program.py", cwd=tmp_path)
    original = frozen(tmp_path / "trace.adb")
    copy, looks = Shared(tmp_path, original), ["end", "reverse-step", "print items"]
    assert copy.info()["status"] == "unfinished"
    assert re.search(r"breaks off at position (\d+), `program.py:4`\..*--at \1\n", copy.result.stdout, re.S)
    assert replies(copy.trace, looks) == replies(original.trace, looks)
    assert json.dumps(replies(copy.trace, looks)).count("[1, [2]]") == 1
    with Screen.replay(copy.trace, tmp_path) as screen:
        screen.wait_for("program.py:4")
