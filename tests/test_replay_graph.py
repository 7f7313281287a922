"""Looking at a graph: its state, tasks, messages, tools, store and events."""

import pytest
from driver import PROGRAMS, adb, json_lines, record


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("agent"), PROGRAMS / "replay_agent.py")


def state(replay, command="state"):
    return {key["key"]: key for key in replay.do(command)["state"]}


def conversation(replay, command="messages"):
    return [(message["role"], message["text"]) for message in replay.do(command)["messages"]]


def test_where_mixes_frames_with_calls_tasks_and_runs(replay):
    replay.go_to("in the tool")
    assert [(level["kind"], level["name"]) for level in replay.do("where")["stack"]] == [
        ("frame", "weather"),
        ("tool", "weather"),
        ("frame", "act"),
        ("task", "act"),
        ("run", "agent"),
        ("frame", "<module>"),
    ]
    assert replay.do("up")["frame"]["line"] == replay.recording.line("use the tool")
    assert replay.value("call['id']") == "'oslo'"
    assert replay.do("up 9")["frame"]["line"] == replay.recording.line("invoke")
    assert "further up" in replay.attempt("up")["error"]
    assert replay.do("down 2")["frame"]["name"] == "weather"


def test_dollar_names_give_the_task_and_the_call(replay):
    replay.go_to("in the tool")
    names = ["$node", "$step", "$args", "$result.content", "$input['turns']", "len($output['messages'])"]
    assert [replay.value(name) for name in names] == ["'act'", "2", "{'city': 'Oslo'}", "'rain in Oslo'", "1", "1"]
    replay.go_to("ask")
    assert replay.value("$output['ignored']") == "True"
    assert "no tool or model call" in replay.attempt("print $args")["error"]
    assert "`$state`" in replay.attempt("print $stat")["error"]


def test_state_is_the_innermost_graphs_and_follows_the_selected_frame(replay):
    assert "no graph state yet" in replay.attempt("state")["error"]
    replay.go_to("in the subgraph")
    assert replay.value("$state") == "{'text': 'Take a coat.'}"
    replay.do("up")
    assert replay.value("$state['turns']") == "2"
    replay.do("end")
    assert replay.do("state")["graph"] == "agent"


def test_state_shows_its_diff_and_changes_made_in_place(replay):
    replay.go_to("mutate")
    keys = state(replay)
    assert (keys["turns"]["change"], keys["turns"]["before"]["repr"], keys["turns"]["repr"]) == ("changed", "0", "1")
    assert [item["repr"].partition("(")[0] for item in keys["messages"]["appended"]] == ["AIMessage"]
    assert list(state(replay, "state diff")) == ["messages", "turns"]
    replay.move("next")
    notes = state(replay, "state diff")["notes"]
    assert (notes["repr"], notes["mutated"], notes["certain"]) == ("['acted']", True, True)
    assert replay.value("$state['notes']") == "['acted']"


def test_messages_come_from_the_state_or_the_model_call(replay, recording):
    replay.do("end")
    whole = [("human", "Weather?"), ("ai", ""), ("tool", "rain in Oslo"), ("ai", "Take a coat.")]
    assert conversation(replay) == conversation(replay, "messages result") == whole
    _, asked, answer, _ = replay.do("messages")["messages"]
    assert [(call["name"], call["args"]) for call in asked["tool_calls"]][1] == ("weather", "{'city': 'Mu'}")
    assert answer["tool_call_id"] == "oslo"
    for kind, length in (("llm_start", 3), ("llm_end", 4)):
        replay.do(f"goto {recording.events(kind)[1]['position']}")
        assert conversation(replay) == whole[:length]


def test_messages_reads_pairs_dicts_and_content_blocks(replay):
    replay.do("end")
    system, user, openai, anthropic = replay.do("messages shapes")["messages"]
    assert (system["role"], system["text"]) == ("system", "Be brief.")
    assert user["text"] == "Look\n[image] {'type': 'image', 'url': 'cat.png'}"
    assert openai["tool_calls"] == [{"name": "f", "args": "{}", "id": "1", "invalid": False}]
    assert anthropic["tool_calls"] == [{"name": "g", "args": "{'x': 1}", "id": "2", "invalid": False}]
    assert "holds no messages" in replay.attempt("messages attempts")["error"]


def test_tasks_are_listed_and_one_is_gone_to(replay):
    replay.go_to("mutate")
    assert [(task["name"], task["depth"], task["progress"]) for task in replay.do("tasks")["tasks"]] == [
        ("think", 0, "past"),
        ("act", 0, "current"),
        ("think", 0, "future"),
        ("publish", 0, "future"),
        ("shout", 1, "future"),
    ]
    assert [task["number"] for task in replay.do("tasks think")["tasks"]] == [1, 3]
    assert "`think`" in replay.attempt("tasks thnk")["error"]
    reply = replay.do("task 5")
    assert (reply["stop"]["kind"], reply["stop"]["node"]) == ("node_start", "shout")
    assert reply["task"]["output"]["repr"] == "{'text': 'TAKE A COAT.'}"
    assert [error["repr"] for error in reply["task"]["retries"]] == ["ConnectionError('try again')"]
    assert replay.value("$event['input']") == replay.do("event")["event"]["fields"]["input"]["repr"]
    assert "1 to 5" in replay.attempt("task 6")["error"]


def test_a_failed_tool_call_has_its_traceback(replay):
    done, failed = replay.do("tools")["tools"]
    assert (done["status"], done["node"], done["args"]["repr"]) == ("done", "act", "{'city': 'Oslo'}")
    assert (failed["status"], failed["error"]["repr"]) == ("failed", "KeyError('Mu')")
    assert failed["error"]["traceback"][-1]["line"] == replay.recording.line("in the tool")


def test_the_store_is_folded_up_to_the_position(replay):
    assert "no store" in replay.attempt("store")["error"]
    replay.go_to("mutated")
    assert replay.value("$store") == "{('users', 'ann'): {'home': {'city': 'Oslo'}}}"
    replay.go_to("acted")
    (store,) = replay.do("store")["stores"]
    assert [(item["namespace"], item["key"], item["repr"]) for item in store["items"]] == [
        (["users", "ann"], "seen", "{'count': 1}")
    ]


def test_output_is_what_was_printed_and_logged_so_far(replay):
    replay.go_to("acted")
    (log,) = [item for item in replay.do("output")["output"] if item["stream"] == "log"]
    assert (log["logger"], log["level"], log["text"]) == ("agent", "WARNING", "no weather for Mu")
    replay.do("end")
    assert ("stdout", "TAKE A COAT.\n") in [(item["stream"], item["text"]) for item in replay.do("output")["output"]]


def test_events_can_be_filtered_and_carry_values(recording):
    rows = json_lines(adb("events", recording.trace, "--json", "--values", "--kind", "tool_start,node_start"))
    assert {row["kind"] for row in rows} == {"tool_start", "node_start"}
    act, call = [row for row in rows if row["name"] in ("act", "weather")][:2]
    assert (act["depth"], act["step"], act["path"], call["depth"]) == (0, 2, "2:act", 1)
    assert act["parent"] == recording.events("run_start")[0]["span"]
    assert call["fields"]["args"] == {"repr": "{'city': 'Oslo'}", "certain": True, "doubt": None}
    mistyped = adb("events", recording.trace, "--kind", "tool_stat")
    assert (mistyped.returncode, "`tool_start`" in mistyped.stderr) == (2, True)


def test_info_counts_what_ran(recording):
    info = recording.info()
    counts = [info[name] for name in ("status", "exit_code", "runs", "tasks", "model_calls", "tool_calls")]
    assert counts == ["finished", 0, 2, 5, 2, 2]
    assert "2 graph runs, 5 tasks, 2 model calls, 2 tool calls" in recording.result.stderr


@pytest.mark.parametrize("flags", [(), ("--json",)], ids=["text", "json"])
def test_recorded_text_cannot_drive_the_terminal(recording, flags):
    replayed = adb("replay", recording.trace, *flags, "-c", "end", "-c", "output")
    for result in (replayed, adb("events", recording.trace, "--values", *flags)):
        assert "done" in result.stdout
        assert not set(result.stdout) & set("\x1b\x9b\u202e")


def test_the_text_for_people_names_places_and_values(recording):
    commands = [f"b {recording.line('mutated')}", "c", "w", "state", "messages", "tasks", "tools", "store", "l"]
    result = adb("replay", recording.trace, stdin="\n".join(commands))
    assert (result.returncode, result.stderr) == (0, "")
    for text in (
        f"program.py:{recording.line('mutated')} in act  [task 2: act]  breakpoint 1",
        "run: agent",
        "[HumanMessage('Weather?', …), AIMessage('', tool_calls=[weather({'city': 'Oslo'}), weather(",
        "changed in place since the checkpoint",
        "→ weather {'city': 'Oslo'}",
        "raised   KeyError('Mu')",
        "users / ann",
        f"●> {recording.line('mutated')} │",
    ):
        assert text in result.stdout


def test_an_in_memory_store_shows_changes_made_in_place(tmp_path):
    program = """
        from langgraph.store.memory import InMemoryStore
        store = InMemoryStore()
        store.put(("users",), "ada", {"likes": ["tea"]})
        store.get(("users",), "ada").value["likes"].append("cake")  # before
        pass  # after
    """
    with record(tmp_path, program).replay() as replay:
        for marker, likes in (("after", ["tea", "cake"]), ("before", ["tea"])):
            replay.go_to(marker)
            assert replay.value("$store['users',]['ada']['likes']") == repr(likes)
