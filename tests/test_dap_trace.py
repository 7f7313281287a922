"""`adb dap` on a trace."""

import shutil

import pytest
from driver import PROGRAMS, ROOT, record
from editor import Editor

pytestmark = pytest.mark.any_backend

SHOP = ROOT / "fixtures/agents/shop.py"
DISCOUNTING, LOOPING, CALLING, ADDING = 17, 25, 26, 27


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return record(tmp_path_factory.mktemp("a shöp"), SHOP)


@pytest.fixture
def editor(shop):
    with Editor(shop.script.parent) as editor:
        yield editor.launch(trace="trace.adb")


def test_stepping_and_continuing_both_ways(editor, shop):
    (known,) = editor.break_at(shop.script, {"line": CALLING})
    assert (editor.begin(), editor.stop["hitBreakpointIds"]) == (("breakpoint", "quote", CALLING), [known["id"]])
    assert editor.top["source"] == {"name": "program.py", "path": str(shop.script)}
    assert editor.move("stepIn") == ("step", "discounted", DISCOUNTING)
    assert editor.move("stepOut") == ("step", "quote", ADDING)
    assert editor.move("next") == ("step", "quote", LOOPING)
    assert [editor.move("stepBack")[2] for _ in range(2)] == [ADDING, CALLING]
    assert (editor.move("continue")[0], editor.value("total")) == ("breakpoint", "36.0")
    assert (editor.move("continue")[0], editor.output("stdout")) == ("pause", "That comes to 68.40.\n")
    assert [(editor.move("reverseContinue")[0], editor.value("total"))[1] for _ in range(2)] == ["36.0", "0.0"]


def test_conditions_hit_counts_log_messages_and_what_cannot_be_set(editor, shop):
    answers = editor.break_at(
        shop.script,
        {"line": DISCOUNTING, "logMessage": 'costs {product["price"]}'},
        {"line": CALLING, "hitCondition": "2"},
        {"line": ADDING, "condition": "product['price'] < 35"},
        {"line": LOOPING, "condition": "total >"},
        {"line": LOOPING, "hitCondition": "% 2"},
        {"line": 999},
    )
    assert [(it["verified"], "message" in it) for it in answers] == [(True, False)] * 3 + [(False, True)] * 3
    assert (editor.begin()[2], editor.value("total")) == (CALLING, "36.0")
    assert editor.move("continue")[2] == ADDING
    assert [line.split("  ")[-1] for line in editor.output("console").splitlines()] == ["costs 40.0", "costs 36.0"]
    editor.break_at(shop.script)
    assert editor.move("reverseContinue")[0] == "pause"


@pytest.mark.parametrize(
    ("count", "totals"), [("== 1", ["0.0"]), (">=1", ["0.0", "36.0", "68.4"]), ("> 1", ["36.0", "68.4"])]
)
def test_a_hit_count_may_compare(editor, shop, count, totals):
    editor.break_at(shop.script, {"line": LOOPING, "hitCondition": count})
    seen, (reason, *_) = [], editor.begin()
    while reason == "breakpoint":
        seen.append(editor.value("total"))
        reason, *_ = editor.move("continue")
    assert seen == totals


def test_function_breakpoints_the_mixed_stack_and_the_scopes(editor):
    names = [{"name": "tool:quote"}, {"name": "node:assistant", "hitCondition": "2"}, {"name": "quote"}]
    answers = editor.ask("setFunctionBreakpoints", breakpoints=names)["breakpoints"]
    assert ([it["verified"] for it in answers], "tool:quote" in answers[2]["message"]) == ([True, True, False], True)
    assert editor.begin()[:2] == ("function breakpoint", "tool: quote")
    editor.move("stepIn")
    stack = editor.stack(editor.stop["threadId"])
    assert [it["name"] for it in stack] == ["quote", "tool: quote", "task 2: tools, step 2", "run: shop", "<module>"]
    scopes = editor.scopes()
    assert list(scopes) == ["Locals", "State", "Node's input", "Globals"]
    assert editor.inside(scopes["Locals"])["items"]["value"] == "['lamp', 'lamp']"
    first = editor.inside(editor.inside(scopes["State"])["messages"])["[0]"]
    content = editor.inside(first)["content"]
    assert editor.value(content["evaluateName"], context="hover") == content["value"]
    assert "two lamps" in content["value"]
    assert "'lamp'" in editor.value("CATALOG", frame=stack[-1])
    assert editor.move("continue")[:2] == ("function breakpoint", "task 3: assistant, step 3")
    assert "no reference of this stop" in editor.refusal("variables", variablesReference=first["variablesReference"])


def test_data_breakpoints_on_a_variable_and_on_a_key_of_the_state(editor, shop):
    def watch(*pairs):
        described = (editor.ask("dataBreakpointInfo", name=name, **holder) for holder, name in pairs)
        return [{"dataId": it["dataId"]} for it in described]

    editor.break_at(shop.script, {"line": LOOPING, "hitCondition": "1"})
    editor.begin()
    locals_, state = ({"variablesReference": editor.scopes()[it]["variablesReference"]} for it in ("Locals", "State"))
    editor.inside(locals_), editor.inside(state)
    wanted = watch((locals_, "total"), (state, "messages"))
    editor.ask("setDataBreakpoints", breakpoints=wanted)
    totals = [(editor.move("continue")[0], editor.value("total")) for _ in range(2)]
    assert totals == [("data breakpoint", "36.0"), ("data breakpoint", "68.4")]
    assert (editor.move("continue")[0], editor.value("len($state['messages'])")) == ("data breakpoint", "3")
    editor.ask("setDataBreakpoints", breakpoints=[wanted[0] | {"condition": "total < 50"}])
    assert (editor.move("reverseContinue")[0], editor.value("total")) == ("data breakpoint", "36.0")


def test_the_console_takes_commands_and_expressions_and_completes_them(editor, shop):
    (known,) = editor.break_at(shop.script, {"line": ADDING})
    editor.begin()
    assert editor.inside(editor.evaluate("product", context="repl"))["'price'"]["value"] == "36.0"
    assert "40.0 → 36.0" in editor.value("last CATALOG['lamp']['price']", context="repl")
    assert editor.stopped()[1:] == ("discounted", DISCOUNTING)
    editor.value("delete", context="repl")
    assert editor.event("breakpoint") == {"reason": "removed", "breakpoint": {"id": known["id"], "verified": False}}
    for text, label in (("histo", "history"), ("'é' + perc", "percent"), ("break tool q", "quote")):
        targets = editor.ask("completions", text=text, column=len(text) + 1, frameId=editor.top["id"])["targets"]
        assert label in [target["label"] for target in targets]


def test_source_comes_from_the_trace_unless_the_workspace_has_the_same(shop, tmp_path):
    shutil.copy(shop.trace, tmp_path)
    text, copy = SHOP.read_text(), tmp_path / "program.py"
    with Editor(tmp_path, linesStartAt1=False) as editor:
        assert editor.launch(program="trace.adb", stopOnEntry=True).begin() == ("entry", "<module>", 0)
        source = editor.top["source"]
        assert "path" not in source, "the recorded path lies outside the workspace"
        assert editor.ask("source", sourceReference=source["sourceReference"])["content"] == text
        assert editor.ask("setBreakpoints", source=source, breakpoints=[{"line": ADDING - 1}])["breakpoints"][0][
            "verified"
        ]

        copy.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        assert (editor.move("continue")[2], editor.top["source"]["path"]) == (ADDING - 1, str(copy))
        copy.write_text(text.replace("total += ", "total -= "))
        assert editor.ask("loadedSources")["sources"] == [source]
        answers = editor.break_at(copy, {"line": ADDING - 1}, {"line": CALLING - 1})
        assert [it["verified"] for it in answers] == [False, True]


def test_tasks_are_threads_with_their_own_stacks_and_steps(tmp_path):
    program = (PROGRAMS / "live/fan_out.py").read_text() + "asyncio.run(graph.ainvoke({'order': 'Ur Rome Bergamo'}))"
    recording = record(tmp_path, program)
    with Editor(tmp_path) as editor:
        editor.launch(trace="trace.adb").break_at(recording.script, {"line": recording.line("arriving")})
        editor.begin()
        main, *threads = editor.ask("threads")["threads"]
        assert [it["name"] for it in (main, *threads)] == ["main", *(f"task {n}: courier" for n in (2, 3, 4))]
        tops = [editor.stack(thread["id"])[0] for thread in threads]
        assert [editor.value("town", frame=top) for top in tops] == ["'Ur'", "'Rome'", "'Bergamo'"]
        assert tops[2]["line"] == recording.line("on the road")
        assert (editor.move("next", threads[2]["id"])[2], editor.value("town")) == (
            recording.line("arriving"),
            "'Bergamo'",
        )


def test_exception_filters_and_the_opening_at_a_problem(tmp_path):
    record(tmp_path, ROOT / "fixtures/bugs/deep_swallowed_error.py")
    with Editor(tmp_path) as editor:
        editor.launch(trace="trace.adb")
        assert (editor.begin()[:2], "swallowed-error" in editor.output("console")) == (("entry", "parse_amount"), True)
        options = [{"filterId": "raised", "condition": "ValueError"}]
        editor.ask("setExceptionBreakpoints", filters=["node-error"], filterOptions=options)
        editor.ask("restart")
        assert editor.stopped()[:2] == ("exception", "parse_amount")
        assert editor.ask("exceptionInfo", threadId=editor.stop["threadId"])["exceptionId"] == "ValueError"


def test_large_values_come_in_pages_and_doubts_and_escapes_are_shown(tmp_path):
    program = """
        rows = [{"n": n} for n in range(50_000)]
        password = "correct-horse-battery"
        print("\\x1b[2Jcleared")
        pass  # end
    """
    recording = record(tmp_path, program)
    with Editor(tmp_path) as editor:
        editor.launch(trace="trace.adb").break_at(recording.script, {"line": recording.line("end")})
        editor.begin()
        variables = editor.inside(editor.scopes()["Locals"])
        rows = variables["rows"]
        assert (rows["indexedVariables"], len(rows["value"]) < 1000) == (50_000, True)
        page = editor.inside(rows, filter="indexed", start=49_998, count=100)
        assert {name: row["value"] for name, row in page.items()} == {f"[{n}]": str({"n": n}) for n in (49_998, 49_999)}
        assert (editor.inside(rows, filter="named"), len(editor.inside(rows))) == ({}, 1001)
        assert editor.value("rows", context="clipboard").endswith("{'n': 49999}]")
        assert variables["password"]["value"].startswith("(uncertain: redacted)")
        assert editor.output("stdout") == "\\x1b[2Jcleared\n"


def test_a_malformed_request_costs_that_request_only(shop):
    with Editor(shop.script.parent) as editor:
        assert "`launch`" in editor.refusal("threads")
        assert "one of `trace`" in editor.refusal("launch")
        assert "missing.adb" in editor.refusal("launch", trace="missing.adb")
        editor.launch(trace="trace.adb", position=80).begin()
        for body in (b"{not json", b"[]", b'{"command": "threads"}', b"\xff\xfe", b"[" * 100_000):
            editor.write(body)
        editor.write(b'{"seq": 9, "type": "response", "command": "continue"}')
        assert not editor.attempt("setFunctionBreakpoints", [], is_valid=False)["success"]
        for command, arguments in [
            ("teleport", {}),
            ("next", {}),
            ("next", {"threadId": 99}),
            ("stackTrace", {"threadId": "one"}),
            ("scopes", {"frameId": -1}),
            ("variables", {"variablesReference": 2**40}),
            ("setBreakpoints", {"breakpoints": 3}),
            ("setBreakpoints", {}),
            ("source", {"sourceReference": 9}),
            ("evaluate", {"expression": "1 +"}),
        ]:
            assert editor.refusal(command, **arguments)
        assert editor.output("important").count("passed over a message") == 6
        assert editor.value("where", context="repl").startswith("> #0")
        editor.ask("disconnect")


def test_a_data_breakpoint_that_is_switched_on_again_keeps_its_variable(tmp_path):
    program = "def count(n):\n    total = n\n    total += 1\n    return total\ncount(10)\ncount(20)"
    script = record(tmp_path, program).script
    with Editor(tmp_path) as editor:
        editor.launch(trace="trace.adb").break_at(script, {"line": 3})
        editor.begin()
        wanted = editor.ask("dataBreakpointInfo", name="total", frameId=editor.top["id"])["dataId"]
        editor.move("continue")
        editor.break_at(script)
        editor.ask("setDataBreakpoints", breakpoints=[{"dataId": wanted}])
        assert (editor.move("reverseContinue")[0], editor.value("total")) == ("data breakpoint", "11")


def test_a_file_with_a_secret_is_still_the_workspaces_and_neovim_can_name_the_copy(tmp_path):
    script = record(tmp_path, "api_key, password = 'a-local-model', 'and-its-word'\npass\n").script
    with Editor(tmp_path) as editor:
        (answer,) = editor.launch(trace="trace.adb").break_at(script, {"line": 1, "logMessage": "C:\\"})
        editor.begin()
        assert "[redacted:" in editor.ask("source", sourceReference=1)["content"]
        assert (answer["verified"], editor.top["source"]["path"]) == (True, str(script))
        script.write_text(script.read_text().replace("password", "phrase"))
        assert [editor.break_at(it, {"line": 1})[0]["verified"] for it in (script, "dap-src://7/1/")] == [False, True]


def test_what_a_configuration_cannot_do_is_said(shop):
    with Editor(shop.script.parent) as editor:
        assert "args[0]" in editor.refusal("launch", program="program.py", args=[1])
        editor.launch(trace="trace.adb", noDebug=True)
        assert "without debugging" in editor.break_at(shop.script, {"line": ADDING})[0]["message"]
        for trace in ("trace.adb", "other.adb"):
            # By the schema, no configuration is for only one of `launch` and `attach`, so none is valid here.
            assert editor.attempt("restart", {"arguments": {"trace": trace, "noDebug": True}}, False)["success"]
            editor.stopped()
        assert editor.output("important").count("keeps the configuration") == 1
