"""`node` and `prompt`, and what `find` finds in a graph's events."""

import json
import sys

import pytest
from driver import PROGRAMS, Recording, adb, record, run

pytestmark = pytest.mark.any_backend


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("prompts"), PROGRAMS / "prompts.py")


def calls(replay, node):
    return replay.do(f"prompts {node}")["prompts"]


def texts(replay, number):
    return [message["text"] for message in replay.do(f"prompt {number}")["messages"]]


def test_node_is_the_task_here_or_the_latest_or_the_first(replay):
    starts = [task["position"] for task in replay.do("tasks chat")["tasks"]]
    for position, number, choice in [(0, 1, "after"), (starts[1], 2, "current"), (starts[2] - 1, 2, "before")]:
        replay.do(f"goto {position}")
        reply = replay.do("node chat")
        assert reply["which"] == {"number": number, "of": 3, "choice": choice}
        assert reply["task"]["position"] == starts[number - 1]
        assert replay.do("where")["position"] == position
    replay.do(f"goto {starts[0]}")
    assert replay.do("node")["task"] == replay.do("task")["task"]
    assert "did you mean `chat`" in replay.attempt("node caht")["error"]


def test_node_has_writes_and_the_tokens_of_all_that_it_started(replay):
    (write,) = replay.do("node chat")["task"]["written"]
    assert write["channel"] == "messages"
    assert "reply to 1" in write["repr"]
    lead = replay.do("node lead")["task"]
    assert lead["tokens"] == {"calls": 4, "reported": 4, "input": 50, "output": 12}
    assert lead["langsmith"] is None


def test_node_shows_retries_and_the_traceback(recording):
    text = recording.shown("node flaky")
    assert "failed after" in text
    assert "retried   ConnectionError('the line dropped')" in text
    assert "raised    ConnectionError('the line dropped')" in text
    assert 'raise ConnectionError("the line dropped")' in text
    assert "not reported by its 2 model calls" in text


def test_prompt_leaves_nothing_out(replay):
    reply = replay.do("prompt")
    assert (reply["call"]["number"], reply["call"]["choice"], reply["changes"]) == (1, "after", None)
    system, question, asking, answer = reply["messages"]
    assert (system["role"], system["text"]) == ("system", "Be brief.\nToday is Monday.")
    assert question["text"].startswith("What is it?\n[text] {'cache_control': {'ttl': 5}}\n[image_url]")
    assert "QUJD" * 500 in question["text"]
    assert [(call["name"], call["args"]) for call in asking["tool_calls"]] == [("look", "{'at': 1}")]
    assert (answer["text"], answer["tool_call_id"]) == ("a cat", "one")
    assert [tool["name"] for tool in reply["tools"]] == ["look"]
    assert {"name": "heat", "repr": "0", "certain": True, "doubt": None} in reply["parameters"]
    assert (reply["replies"][0]["text"], reply["finish_reason"]) == ("reply to 4", "length")
    assert "'input_tokens': 40" in reply["usage"]["repr"]


def test_the_changes_include_those_made_in_place(recording, replay):
    reply = replay.do("prompt 2 diff")
    assert "messages" not in reply
    assert reply["stop"]["line"] == recording.line("second")
    changes = reply["changes"]
    assert [(it["change"], it["index"], it["lines"]) for it in changes["messages"]] == [
        ("removed", 1, []),
        ("changed", 0, [["removed", "Today is Monday."], ["added", "Today is Friday."]]),
        ("changed", 2, [["removed", "a cat"], ["added", "a dog"]]),
        ("added", 3, []),
    ]
    assert (changes["previous"], changes["kept"], changes["reordered"]) == (1, 1, False)
    assert [(it["name"], it["after"] is None) for it in changes["tools"]] == [("look", True), ("leave", False)]
    assert [it["name"] for it in changes["parameters"]] == ["heat", "garble"]

    text = recording.shown("prompt 2")
    assert "Messages since call 1: 1 added, 2 changed, 1 dropped, 1 kept" in text
    assert "→ look {oops  bad  invalid\n    not JSON" in text
    assert "QUJD⟨1,960 more characters⟩" in text


def test_the_previous_call_is_of_the_same_thread(replay):
    first, other, second = calls(replay, "chat")
    assert [call["previous"] for call in (first, other, second)] == [None, None, first["number"]]
    assert [second[name] for name in ("messages", "added", "dropped", "changed")] == [3, 2, 0, 0]


def test_the_previous_call_is_no_siblings_and_no_subagents(replay):
    pairs = {texts(replay, call["number"])[0]: call["previous"] for call in calls(replay, "worker")}
    pairs = {text: previous and texts(replay, previous)[0] for text, previous in pairs.items()}
    assert pairs == {"draft 1": None, "draft 2": None, "draft 1 again": "draft 1", "draft 2 again": "draft 2"}
    assert [call["previous"] for call in calls(replay, "helper")] == [None, None]
    for node in ("lead", "think"):
        first, second = calls(replay, node)
        assert (second["previous"], second["added"], second["dropped"]) == (first["number"], 1, 0)


def test_prompt_works_from_anywhere(replay):
    replay.go_to("delegating")
    call = replay.do("prompt")["call"]
    assert (call["number"], call["choice"]) == (calls(replay, "lead")[0]["number"], "in_task")
    replay.do(f"goto {call['position']}")
    assert replay.do("prompt")["call"]["choice"] == "current"
    replay.do("end")
    reply = replay.do("prompt")
    assert (reply["call"]["number"], reply["call"]["choice"]) == (reply["call"]["of"], "before")
    assert [message["text"] for message in reply["messages"] + reply["replies"]] == ["Two and three make", "five"]
    assert [it["change"] for it in reply["changes"]["messages"]] == ["changed"]
    assert f"1 to {reply['call']['of']}" in replay.attempt("prompt 99")["error"]


def test_a_failed_call_has_its_error_and_what_it_streamed(replay):
    reply = replay.do(f"prompt {calls(replay, 'flaky')[0]['number']}")
    assert reply["call"]["error"]["repr"] == "ConnectionError('the line dropped')"
    assert (reply["replies"], reply["streamed"]["repr"]) == ([], "'Grüße aus Zürich'")


def test_find_names_what_holds_a_text_and_how_to_print_it(replay):
    found = replay.do("find second of a")["appearances"]
    assert [it["holder"] for it in found][:4] == ["global", "input", "state", "prompt"]
    for appearance in found:
        replay.do(f"goto {appearance['position']}")
        assert replay.value(appearance["expression"]) == "'second of a'"
    holders = [(it["holder"], it["subject"]) for it in replay.do("find mopping is finished")["appearances"]]
    assert holders == [("result", "delegate"), ("tool_result", "delegate")]


def test_find_joins_streamed_pieces_and_formats_logs(replay):
    found = replay.do("find ße aus zürich")["appearances"]
    assert [it["excerpt"]["matched"] for it in found if it["holder"] == "reply"] == ["ße aus Zürich"] * 2
    (logged,) = replay.do("find after 2 tries")["appearances"]
    assert (logged["holder"], logged["subject"]) == ("log", "shop")


def test_a_task_that_was_traced_has_its_run_and_the_link_that_langsmith_gives(tmp_path):
    result = run(sys.executable, PROGRAMS / "linked_langsmith.py", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    seen = json.loads(result.stdout)
    assert seen["asked_while_tracing"] == []

    def langsmith(trace):
        with Recording(None, tmp_path / trace, None).replay() as replay:
            return replay.do("node greet")["task"]["langsmith"]

    plain, linked = langsmith("plain.adb"), langsmith("linked.adb")
    assert plain == {"run_id": seen["runs"][0], "project": "shop", "host": "http://localhost"} | {
        "sampled": False,
        "url": None,
    }
    assert linked["url"] == seen["url"].replace(seen["root"], seen["runs"][1])
    assert linked["url"] in adb("replay", tmp_path / "linked.adb", "-c", "node").stdout
