"""`why node`: what scheduled a task."""

import pytest
from driver import PROGRAMS, adb, record


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("routes"), PROGRAMS / "routes.py")


def causes(replay, node):
    return [task["causes"] for task in replay.do(f"why node {node}")["tasks"]]


def reprs(named):
    return {name: value["repr"] for name, value in named.items()}


def test_each_task_names_the_way_that_led_to_it(replay):
    expected = {
        "first": [[("edge", "__start__")]],
        "large": [[("router", "first")]],
        "joined": [[("join", "large"), ("join", "slower")]],
        "worker": [[("send", "joined")], [("send", "joined")], [("send", "jump")]],
        "ask": [[("goto", "jump")], [("goto", "jump"), ("resume", "ask")]],
        "inner": [[("edge", "ask")]],
        "deferred": [[("goto", "inner")]],
        "fail": [[("edge", "deferred")], [("update", None), ("resume", None)]],
        "__error_handler__fail": [[("error", "fail")], [("error", "fail")]],
        "after": [[("edge", "costly")], [("edge", "costly")]],
        "flow": [[("input", None)]],
        "double": [[("call", "flow")]],
        "model": [[("edge", "__start__")], [("router", "tools")]],
        "tools": [[("send", "model")]],
    }
    ways = {node: [[(it["kind"], it["from"]) for it in task] for task in causes(replay, node)] for node in expected}
    assert ways == expected


def test_a_router_shows_what_it_read_and_returned(replay, recording):
    ((cause,),) = causes(replay, "large")
    router = cause["router"]
    assert (router["name"], router["line"]) == ("by_size", recording.line("answered"))
    assert (reprs(router["read"]), router["missing"]) == ({"size": "2"}, ["colour"])
    assert (reprs(router["locals"]), router["returned"]["repr"]) == ({"is_large": "True"}, "True")
    replay.do(f"goto {cause['position']}")
    assert replay.value("is_large") == "True"


def test_a_router_of_the_library_shows_the_last_message(replay):
    ((cause,),) = causes(replay, "tools")
    assert cause["line"] is None
    assert "'name': 'clock'" in cause["router"]["read"]["messages[-1]"]["repr"]


def test_causes_have_their_lines_and_values(replay, recording):
    def last(node, index=-1):
        cause = causes(replay, node)[-1][index]
        return cause["line"], cause["value"] and cause["value"]["repr"]

    assert last("worker") == (recording.line("jumped"), "{'size': 9}")
    assert last("ask") == (recording.line("resumed"), "3")
    assert last("fail", 0) == (recording.line("updated"), "{'size': 0}")
    assert last("double") == (recording.line("called"), None)
    assert last("deferred")[0] == recording.line("left")
    assert last("__error_handler__fail") == (None, "ValueError('no')")


def test_without_a_name_it_explains_the_current_task(replay):
    assert "why node NAME" in replay.attempt("why node")["error"]
    replay.go_to("jumped")
    assert replay.do("why node") == replay.do("why node jump")


def test_a_node_that_never_ran_says_where_the_run_went_instead(replay):
    reply = replay.do("why node small")
    assert (reply["tasks"], reply["awaited"]) == ([], [])
    assert [(it["kind"], it["to"]) for it in reply["instead"]] == [("edge", "slow"), ("router", "large")]
    assert "did you mean `small`" in replay.attempt("why node smal")["error"]


def test_the_text_reads_as_an_explanation(recording):
    text = adb("replay", recording.trace, "-c", "why node large", "-c", "why node orphan").stdout
    assert "the router by_size of first (step 1), which chose large" in text
    assert "colour, which has no value in the state" in text
    assert "orphan never ran. No edge leads to it" in text
