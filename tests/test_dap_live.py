"""`adb dap` on a running program, and with clients and tools that are not ours."""

import json
import shutil
import sys
import tempfile
import time
import zipfile

import pytest
from driver import ADB, ROOT, record, run
from editor import Editor
from live import is_alive, place, sessions
from processes import running, until

pytestmark = pytest.mark.any_backend

EXTENSION = ROOT / "editors/vscode"
needs_node = pytest.mark.skipif(not (EXTENSION / "node_modules").exists(), reason="`make vsix` installs what it needs")


def test_a_chat_stops_before_its_tool_goes_back_evaluates_and_ends(tmp_path):
    place(tmp_path, "mailer.py")
    with Editor(tmp_path) as editor:
        editor.launch(graph="program.py:graph", options=["--input", "mail ada"])
        editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "tool:send"}])
        editor.ask("setExceptionBreakpoints", filters=["node-error"])
        assert (editor.begin()[0], (tmp_path / "sent").exists()) == ("function breakpoint", False)
        assert (editor.move("stepBack")[0], "in the past" in editor.stop["description"]) == ("step", True)
        editor.move("continue"), editor.move("stepIn")
        editor.value("eval to = 'bob'", context="repl")
        assert (editor.stopped()[1], editor.value("to")) == ("send", "'bob'")
        editor.move("continue")
        assert ("waiting for a message" in editor.stop["description"], "sent to bob" in editor.output("console")) == (
            True,
            True,
        )
        editor.value("say fail", context="repl")
        assert (editor.stopped()[0], "no such thought" in editor.stop["text"]) == ("exception", True)
        editor.ask("disconnect")
    assert (tmp_path / "sent").read_text() == "bob\n"


def test_a_script_is_paused_watched_restarted_after_an_edit_and_replayed_when_it_has_ended(tmp_path):
    program = """\
        import os, sys, time
        def count(limit):
            seen = []
            while not os.path.exists("go on"):
                time.sleep(0.01)
            for number in range(limit):
                seen += [number] * (number % 2)
            return seen
        print(os.environ.get("PATH", os.environ["WORD"]), sys.argv[1], flush=True)
        print(count(4))
    """
    script = place(tmp_path, program).script
    with Editor("/") as editor:
        editor.launch(program="program.py", args=["there"], env={"WORD": "hello", "PATH": None}, cwd=str(tmp_path))
        editor.ask("configurationDone")
        while "hello there" not in editor.output("stdout"):
            editor.read()
        assert editor.move("pause", thread=1)[:2] == ("pause", "count")
        wanted = editor.ask("dataBreakpointInfo", name="seen", frameId=editor.top["id"])["dataId"]
        editor.ask("setDataBreakpoints", breakpoints=[{"dataId": wanted}])
        (tmp_path / "go on").touch()
        assert [(editor.move("continue")[0], editor.value("seen"))[1] for _ in range(2)] == ["[1]", "[1, 3]"]
        assert "the present" in editor.stop["description"]

        editor.ask("setDataBreakpoints", breakpoints=[])
        editor.break_at(script, {"line": 8})
        script.write_text("\n" + script.read_text())
        editor.ask("restart")
        assert editor.event("breakpoint")["breakpoint"]["line"] == 9
        assert editor.stopped() == ("breakpoint", "count", 9)
        editor.ask("continue", threadId=1)
        assert (editor.event("exited"), editor.stopped()[0]) == ({"exitCode": 0}, "pause")
        assert editor.move("reverseContinue") == ("breakpoint", "count", 9)


def test_eval_in_a_waiting_task_shows_at_once_and_a_handler_keeps_its_name_to_itself(tmp_path):
    program = """\
        import asyncio
        from langgraph.graph import START, StateGraph
        async def waiting(state):
            price = 2
            await released.wait()
        async def stopped(state):
            await asyncio.sleep(0.01)
            released.set()
        released = asyncio.Event()
        graph = StateGraph(dict).add_node(waiting).add_node(stopped)
        asyncio.run(graph.add_edge(START, "waiting").add_edge(START, "stopped").compile().ainvoke({}))
    """
    script = place(tmp_path, program).script
    with Editor(tmp_path) as editor:

        def in_waiting_task(text, context):
            (thread,) = (it["id"] for it in editor.ask("threads")["threads"] if "waiting" in it["name"])
            return editor.value(text, context=context, frame=editor.stack(thread)[0])

        editor.launch(program="program.py").break_at(script, {"line": 8})
        editor.begin()
        in_waiting_task("eval price = [100]", "repl")
        assert in_waiting_task("price", "watch") == "[100]"
        assert "2 → [100]" in in_waiting_task("history price", "repl")
        for name in ("price", "released"):
            in_waiting_task(f"eval try: 1 / 0\nexcept Exception as {name}: told = str({name})", "repl")
        assert in_waiting_task("eval told, price, released.is_set()", "repl") == "('division by zero', [100], False)"


@pytest.mark.parametrize("configuration", [{"trace": "trace.adb"}, {"program": "program.py"}], ids=["trace", "live"])
def test_a_nodes_error_stops_with_the_frames_that_it_left(tmp_path, configuration):
    program = """\
        from langgraph.graph import START, StateGraph
        def look_up(key):
            return {}[key]
        def work(state):
            wanted = "pri" + "ce"
            look_up(wanted)
        graph = StateGraph(dict).add_node("error", lambda state: None).add_node(work)
        graph.add_edge(START, "error").add_edge("error", "work").compile().invoke({})
    """
    run(*ADB, "record", place(tmp_path, program).script, cwd=tmp_path)
    with Editor(tmp_path) as editor:
        editor.launch(**configuration).ask("setExceptionBreakpoints", filters=["node-error"])
        assert editor.begin() == ("exception", "look_up", 3)
        _, caller, task, *_ = editor.stack(editor.stop["threadId"])
        assert (caller["line"], task["name"]) == (6, "task 2: work, step 2")
        assert (editor.value("key"), editor.value("wanted", frame=caller)) == ("'price'", "'price'")
        assert list(editor.inside(editor.scopes()["Locals"])) == ["key", "$error", "$event"]
        assert editor.ask("exceptionInfo", threadId=editor.stop["threadId"])["exceptionId"] == "KeyError"
        if "program" in configuration:
            assert editor.value("eval key.upper()", context="repl") == "'PRICE'"


def test_a_breakpoint_that_is_set_on_a_busy_program_stops_at_the_present_and_heeds_its_condition(tmp_path):
    script = place(tmp_path, "turn = 0\nwhile True:\n    turn += 1\n    sum(range(2000))\n").script
    with Editor(tmp_path) as editor:
        editor.launch(program="program.py").ask("configurationDone")
        for _ in range(10):
            editor.break_at(script, {"line": 3, "condition": "turn % 7 == 3"})
            editor.stopped()
            assert (editor.stop["description"].endswith("the present"), editor.value("turn % 7")) == (True, "3")
            editor.break_at(script)
            editor.ask("continue", threadId=1)


def test_attaching_and_an_editor_that_goes_away(tmp_path):
    script = place(
        tmp_path, "import sys\nprint(flush=True)\nfor line in sys.stdin:\n    print(line, flush=True)"
    ).script
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        env = {"ADB_SOCKET_FOLDER": sockets}
        with running(*ADB, "record", "program.py", cwd=tmp_path, env=env) as program:
            program.stdout.readline()
            (session,) = until(lambda: sessions(env))
            with Editor(tmp_path, env) as editor:
                editor.launch("attach", processId=str(session["pid"])).break_at(script, {"line": 4})
                print("held", file=program.stdin, flush=True)
                # Time enough for a stop to be told too early.
                time.sleep(0.3)
                editor.ask("threads")
                assert not editor.is_stopped
                assert (editor.begin()[0], editor.value("line")) == ("breakpoint", "'held\\n'")
            assert (program.stdout.readline(), is_alive(session["pid"])) == ("held\n", True)


@needs_node
@pytest.mark.parametrize("configuration", [{"trace": "trace.adb"}, {"program": "program.py"}], ids=["trace", "live"])
def test_microsofts_test_client(tmp_path, configuration):
    script = record(tmp_path, ROOT / "fixtures/agents/shop.py").script
    (tmp_path / "adapter.py").write_text("import sys, adb.__main__\nsys.argv[1:] = ['dap']\nadb.__main__.main()")
    env = {"NODE_PATH": str(EXTENSION / "node_modules"), "ADAPTER": "adapter.py"}
    client = ROOT / "tests/programs/dap_client.js"
    result = run("node", client, sys.executable, json.dumps(configuration), script, 27, cwd=tmp_path, env=env)
    assert result.returncode == 0, result.stderr
    expected = [["step", 25, "36.0"], ["step", 27, "0.0"], ["breakpoint", 27, "36.0"], ["breakpoint", 27, "0.0"]]
    assert json.loads(result.stdout) == expected


@needs_node
def test_the_extension_packages(tmp_path):
    result = run(shutil.which("npm"), "run", "package", "--", "--out", tmp_path / "adb.vsix", cwd=EXTENSION)
    assert result.returncode == 0, result.stdout + result.stderr
    with zipfile.ZipFile(tmp_path / "adb.vsix") as vsix:
        manifest = json.loads(vsix.read("extension/package.json"))
        assert f"extension/{manifest['main']}" in vsix.namelist()
    assert run(*ADB, "--version").stdout == f"adb {manifest['version']}\n"


def test_a_breakpoint_on_a_comment_of_a_file_yet_to_be_imported_moves_to_the_next_line(tmp_path):
    place(tmp_path, "import helper")
    (tmp_path / "helper.py").write_text("first = 1\n# A remark.\nsecond = 2\n")
    with Editor(tmp_path) as editor:
        editor.launch(program="program.py").break_at(tmp_path / "helper.py", {"line": 2})
        assert editor.begin() == ("breakpoint", "<module>", 3)
