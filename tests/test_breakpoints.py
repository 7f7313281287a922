"""Each kind of breakpoint on real graphs, from both ends, and watches."""

import pytest
from driver import PROGRAMS, adb, record
from terminal import Terminal

ASK = "ask if it's v1.0"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("breakpoints"), PROGRAMS / "breakpoint_agent.py")


@pytest.fixture
def replay(recording):
    with recording.replay() as replay:
        replay.do("delete")
        yield replay


def seen(replay, arguments, expression):
    """An expression at each stop of a breakpoint, which must be the same from either end."""
    number, both = replay.do(f"break {arguments}")["id"], []
    for origin, command in (("start", "continue"), ("end", "reverse-continue")):
        replay.do(origin)
        both.append([])
        while (stop := replay.move(command))["reason"] == "breakpoint":
            assert stop["breakpoints"] == [number]
            both[-1].append(eval(replay.value(expression)))
    replay.do(f"delete {number}")
    assert both[0] == both[1][::-1]
    return both[0]


@pytest.mark.parametrize(
    ("arguments", "expression", "expected"),
    [
        (f"node {ASK}", "$node, $step, $input['rounds']", [(ASK, 3, 1), (ASK, 4, 2)]),
        (f'node "{ASK}" after hit 2', "$output", [{"rounds": 3}]),
        ("node log after", "$node, $state['rounds']", [("log", 3)]),
        ("node research if $input['city'] == 'Rome'", "$input", [{"city": "Rome"}]),
        ("node plan error", "$error.args", [("busy",), ("busy",)]),
        ("node plan on error hit 2", "$error.args", [("busy",)]),
        ("node error if $node != 'plan'", "$node", ["parse", "halve"]),
        ("node approve", "$state['basket']", [["lamp", "box"], ["vase"]]),
        ("node approve after", "$output", [{"approved": True}]),
        ("node pack", "$node, $input.approved", [("pack", False)]),
        ("node halve after", "$output", [0.5]),
        ("tool weather if $args == {'city': 'Rome'}", "$node, $result", [("research", "Rome: mild")]),
        ("tool hit 3", "$node, $args", [("tools", {"town": "Oslo"})]),
        ("llm", "$node, $result.content", [(ASK, "Fine."), (ASK, "Fine."), ("agent", ""), ("parse", "no")]),
        ("state rounds", "$state['rounds']", [0, 1, 2, 3]),
        ("state notes", "$state['notes']", [[], ["planned"]]),
        ("state basket", "$state['basket']", [["lamp"], ["lamp"], ["lamp", "box"], ["vase"]]),
        ("state __root__ if $state", "$state", [["seed"], ["seed", 1]]),
        ("exception", "$node", ["plan", "plan", "tools", "parse", "halve"]),
        ("exception OSError if $error.args == ('busy',)", "$node", ["plan", "plan"]),
        ("exception pydantic.ValidationError", "$args", [{"town": "Oslo"}]),
        ("exception OSError, ArithmeticError", "$node", ["plan", "plan", "halve"]),
        ("exception (GraphInterrupt, ZeroDivisionError) if $node", "$node", ["approve", "halve"]),
        ("exception Exception if $node == 'approve'", "$node", []),
        ("exception GraphInterrupt", "$node, order.approved", [("approve", False)]),
    ],
)
def test_a_breakpoint_stops_at_the_same_hits_from_both_ends(replay, arguments, expression, expected):
    assert seen(replay, arguments, expression) == expected


def test_a_transition_says_from_where_to_where(replay):
    replay.do("break transition")
    moves = [hit["transition"] for hit in replay.do("hits 1")["hits"]]
    assert [([(source["node"], source["way"]) for source in move["from"]], move["to"]) for move in moves[:7]] == [
        ([("__start__", "edge")], "plan"),
        ([("plan", "send")], "research"),
        ([("plan", "send")], "research"),
        ([("research", "edge")], ASK),
        ([(ASK, "router")], ASK),
        ([(ASK, "router")], "log"),
        ([("log", "edge")], "__end__"),
    ]
    assert [replay.do("continue")["hits"][0]["transition"] for _ in moves] == moves


def test_a_change_in_place_names_its_line(replay):
    replay.do("break state notes hit 2")
    (change,) = replay.do("continue")["hits"][0]["changes"]
    assert (change["by"], change["in_place"], change["line"]) == (["plan"], True, replay.recording.line("mutated"))


def test_hits_shows_what_says_most_or_what_is_asked_for(replay):
    def values(command):
        hits = replay.do(command)["hits"]
        return [{value["expression"]: value.get("repr") for value in hit["values"]} for hit in hits]

    replay.do(f"/break line program.py:{replay.recording.line('divided')}")
    assert values("hits 1") == [{"number": "2"}, {"number": "0"}]
    assert values("hits 1 4 // number") == [{"4 // number": "2"}, {"4 // number": None}]
    replay.do("break tool hit 3")
    assert values("hits 2") == [{"$args": "{'town': 'Oslo'}", "$result": None}]
    assert replay.do("where")["position"] == 0


def test_messages_come_in_the_order_passed_and_stop_nothing(replay):
    replay.do("""break state rounds log "round {$state["rounds"]:02}" if $state.rounds""")
    replay.do("break node halve log '{$node} {missing}' hit 1")
    forward = replay.do("continue")
    assert (forward["stop"]["reason"], forward["logs"][:3]) == ("end", ["round 01", "round 02", "round 03"])
    assert forward["logs"][3] == "halve <NameError: name 'missing' is not defined>"
    assert replay.do("reverse-until plan")["logs"] == forward["logs"][::-1]
    assert replay.do(f"until {ASK}")["logs"] == ["round 01"]


def test_stepping_prints_the_messages_that_it_passes_and_a_jump_prints_none(replay):
    line = replay.recording.line("mutated")
    replay.do("break state notes log '{$state.notes}'")
    assert replay.do(f"until {line}")["logs"] == ["[]"]
    assert replay.do("next")["logs"] == ["['planned']"]
    assert replay.do("reverse-next")["logs"] == []
    assert replay.do("finish")["logs"] == ["['planned']"]
    assert replay.do("start")["logs"] == []
    assert replay.do("next-node 2")["logs"] == ["[]", "['planned']"]
    assert replay.do("reverse-next-node 2")["logs"] == ["['planned']", "[]"]


def test_a_mistake_in_a_condition_or_a_message_shows_when_it_is_set(replay):
    for arguments, caution in {
        "node plan if $state.notes.length": "write `len(x)`",
        "node plan if rounds > 1": "did you mean `$state.rounds`",
        "llm log '{rounds}'": "its message fails",
        "llm if $result.text": "made from `.content`",
    }.items():
        assert caution in replay.do(f"break {arguments}")["caution"]
    assert replay.do("condition 1 $state.notes")["breakpoints"][0]["caution"] is None
    for command, error in {
        "break llm if False and $step == null": "write `None`",
        "break llm log '{true}'": "write `True`",
        "break llm if $stat.rounds": "did you mean `$state`",
        "break node plan if $rounds": "did you mean `$state.rounds`",
        "break tool weather if $city": "did you mean `$args.city`",
        "edit all if $step != undefined": "write `None`",
        "watch $node == null": "write `None`",
        "until plan if $step > 1 hit 2": "`if` comes last",
    }.items():
        assert error in replay.attempt(command)["error"]
    assert replay.do("breakpoints")["breakpoints"][0]["condition"] == "$state.notes"
    assert replay.do("delete 1, 3")["deleted"] == [1, 3]


def test_tab_completes_the_keys_that_a_breakpoint_will_see(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        assert "before if $state.rounds" in terminal.type("break node plan if $state.rou\t\r")
        assert "weather if len($args['city'])" in terminal.type("break tool weather if len($args['c\t)\r")
        assert "$result.tool_calls = []" in terminal.type("break llm hit 1\r") + terminal.type(
            "hits 3 $result.tool_\t\r"
        )
        terminal.type("until tools\r")
        assert "'Oslo'" in terminal.type("p $state.messages[-1].tool_calls[0].args.t\t\r")


def test_a_variable_may_have_another_language_s_name(tmp_path):
    with record(tmp_path, "null = 0\nfor n in range(2):\n    pass\n").replay() as replay:
        assert seen(replay, "program.py:3 if n == null", "n") == [0]


def test_a_tool_that_is_called_with_a_text_has_a_dict_of_arguments(tmp_path):
    program = """
        from langchain_core.tools import BaseTool, Tool, tool

        class Lookup(BaseTool):
            name: str = "lookup"
            description: str = ""

            def _run(self, word):
                return word

        def weather(city: str, days: int = 1):
            "Forecasts."

        tools = [tool(weather), Lookup(), Tool("echo", lambda text: text, "")]
        for each in tools:
            each.invoke("Oslo")
        names = [next(iter(each.args)) for each in tools]
    """
    with record(tmp_path, program).replay() as replay:
        arguments = seen(replay, "tool", "$args")
        replay.do("end")
        assert arguments == [{name: "Oslo"} for name in eval(replay.value("names"))]


def test_options_are_set_and_cleared_singly_or_all_at_once(replay):
    def options(command):
        return [(it["hit"], it["log"], it["condition"], it["enabled"]) for it in replay.do(command)["breakpoints"]]

    replay.do("break llm hit 2 log 'a' if $step")
    replay.do("break tool")
    assert options("edit 1 hit log 'b'") == [(None, "b", "$step", True)]
    assert options("condition 1") == [(None, "b", None, True)]
    assert options("edit all log if $node == 'agent'") == [(None, None, "$node == 'agent'", True)] * 2
    assert not replay.attempt("edit 1 9 hit 4")["ok"]
    assert options("disable") == [(None, None, "$node == 'agent'", False)] * 2
    assert replay.move("continue")["reason"] == "end"
    replay.do("enable 1")
    assert replay.move("reverse-continue")["node"] == "agent"


def test_until_passes_breakpoints_and_runs_to_its_place(replay):
    replay.do("break tool")
    assert replay.move("until log")["node"] == "log"
    line = replay.recording.line("mutated")
    stop = replay.move(f"reverse-until program.py:{line}")
    assert (stop["reason"], stop["line"]) == ("until", line)
    assert replay.move("until llm")["kind"] == "llm_start"
    assert replay.move("until plan")["reason"] == "end"


def test_a_condition_says_at_how_many_hits_it_failed(replay):
    replay.do("break llm if stat")
    for reply in (replay.do("hits 1"), replay.do("continue")):
        (trouble,) = reply["conditions"]
        assert trouble["failed"] == 4
        assert "`$state`" in trouble["error"]


def test_wrong_names_get_the_nearest_and_right_ones_without_hits_say_so(replay):
    for command, message in {
        "break node reserch": "did you mean `research`",
        "until reserch": "did you mean `research`",
        "until apologise": "in the graph but never ran",
        "break tool wether": "did you mean `weather`",
        "break state fatcs": "did you mean `facts`",
        "break exception ValeuError": "did you mean `ValueError`",
        "break node plan, research": "set one breakpoint for each",
        "break node plan befor": "did you mean `plan`",
        "break tool weather after": "stops only at its start",
        "break state $state.facts": "did you mean `facts`",
        "break exception OSError, $step > 1": "no exception type",
        "break plan": "write `break node plan`",
        "break transtion": "did you mean `transition`",
        "break llm log": "needs a message in quotes",
        "hits 1": "there is no breakpoint 1",
    }.items():
        assert message in replay.attempt(command)["error"]
    for arguments, warning in {
        "node apologise": "in the graph but never ran",
        "node log error": "`log` never failed",
        "state unused": "`unused` never changed",
        "exception KeyError": "no `KeyError` was raised",
        "llm hit 9": "there is no hit 9",
    }.items():
        assert warning in replay.do(f"break {arguments}")["warning"]


def test_a_watch_shows_at_every_stop_and_flags_its_changes(replay):
    def watched(command):
        (watch,) = replay.move(command)["watches"]
        return watch.get("repr"), watch["changed"] and watch["before"]["repr"]

    assert "no graph state yet" in replay.do("watch $state['notes']")["missing"]
    assert watched(f"until {replay.recording.line('mutated')}") == ("[]", False)
    assert watched("next") == ("['planned']", "[]")
    assert watched("until log") == ("['planned']", False)
    assert watched("until agent") == (None, False)
    assert watched("task 1") == ("[]", "['planned']")
    assert [watch["id"] for watch in replay.do("watch")["watches"]] == [1]
    assert replay.do("unwatch 1")["unwatched"] == [1]
    assert "watches" not in replay.move("step")


def test_the_text_says_what_was_hit(recording):
    commands = ["delete", "break state notes hit 2", "watch $state.notes", "until plan", "c", "break transition", "c"]
    commands += ["break tool weather log 'to {$args}' hit 3", "until parse", "hits 3", "break node apologise"]
    result = adb("replay", recording.trace, stdin="\n".join(commands))
    assert (result.returncode, result.stderr) == (0, "")
    for text in (
        f"notes was changed in place by plan at program.py:{recording.line('mutated')} in plan",
        "watch 1: $state.notes = ['planned']\n         changed from []",
        "plan (send) → research",
        "[task 8: tools]  to {'town': 'Oslo'}",
        "Breakpoint 4 on node apologise before  (no hits: ",
    ):
        assert text in result.stdout


def test_an_exception_is_one_hit_for_each_raise(tmp_path):
    program = """
        import asyncio, concurrent.futures, contextlib, json, time

        def fail(error):
            raise error

        def deep(error, depth=3):
            try:
                return deep(error, depth - 1) if depth else fail(error)
            finally:
                depth = None

        @contextlib.contextmanager
        def guard():
            yield

        def twice():
            try:
                deep(KeyError("twice"))
            except KeyError as error:
                raise error

        def passed_on():
            try:
                with guard():
                    deep(KeyError("passed on"))
            except KeyError:
                raise

        def pooled():
            with concurrent.futures.ThreadPoolExecutor() as pool:
                future = pool.submit(deep, KeyError("pooled"))
            future.result()

        async def later():
            await asyncio.sleep(0)
            deep(KeyError("awaited"))

        async def awaited():
            task = asyncio.create_task(later())
            await asyncio.wait([task])
            await task

        def numbers():
            yield 1

        for case in (twice, passed_on, pooled, lambda: asyncio.run(awaited()), lambda: next(iter([]))):
            with contextlib.suppress(Exception):
                case()
        started = numbers()
        next(started)
        started.close()
        deep(KeyError("uncaught"))
    """
    with record(tmp_path, program, status=1).replay() as replay:
        names = [name for (name,) in seen(replay, "exception", "$error.args")]
        assert names == ["twice", "twice", "passed on", "pooled", "awaited", "uncaught"]
        assert seen(replay, "exception StopIteration", "$error.args") == [()]


def test_graph_breakpoints_need_no_lines(tmp_path):
    with record(tmp_path, PROGRAMS / "breakpoint_agent.py", "--no-lines").replay() as replay:
        replay.do("delete")
        assert seen(replay, "state notes", "$state['notes']") == [[], ["planned"]]
        assert seen(replay, "exception ArithmeticError", "$node") == ["halve"]
        assert seen(replay, "exception OSError", "$node") == ["plan", "plan"]
        assert seen(replay, "node halve", "$input[0]") == [(2,), (0,)]


def test_ids_may_be_given_with_commas(tmp_path):
    with record(tmp_path, "for n in range(3):\n    pass").replay() as replay:
        for command in ("break 1", "break 2", "watch n", "watch -n"):
            replay.do(command)
        assert [row["hit"] for row in replay.do("edit 1, 2 hit 3")["breakpoints"]] == [3, 3]
        assert replay.do("unwatch 1,2")["unwatched"] == [1, 2]


def test_a_change_breakpoint_admits_what_it_cannot_see(tmp_path):
    with record(tmp_path, "numbers, seen = iter([1]), 0\nnext(numbers)\npass  # last").replay() as replay:
        replay.go_to("last")
        assert "may have changes that the trace lacks" in replay.do("break change numbers")["suspicion"]
        assert "suspicion" not in replay.do("break change seen")
