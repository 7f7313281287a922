"""`last` and `history` of a graph's state, on real LangGraph."""

import pytest
from driver import PROGRAMS, ROOT, adb, record

PROGRAM = PROGRAMS / "changing_state.py"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("state"), PROGRAM)


def story(reply):
    """Each change as its writers with what they wrote, and the value after."""
    return [
        (sorted((write["writer"], write["value"]["repr"]) for write in change["writes"]), change["after"]["repr"])
        for change in reply["changes"]
        if change["after"]
    ]


LOG = [
    ([], "[]"),
    ([("the input", "['asked']")], "['asked']"),
    ([("approve", "['yes']"), ("write", "['written']")], "['asked', 'yes', 'written']"),
    ([("idle", "[]")], "['asked', 'yes', 'written']"),
    ([("update_state", "['edited']")], "['asked', 'yes', 'written', 'edited']"),
    ([("the input", "['asked again']")], "['asked', 'yes', 'written', 'edited', 'asked again']"),
]


@pytest.mark.parametrize("expression", ["log", "$state.log", "$state['log']"])
@pytest.mark.parametrize("edge", ["start", "end"])
def test_history_lists_every_writer_of_a_thread(edge, expression, replay):
    replay.do(edge)
    reply = replay.do(f"history {expression}")
    assert story(reply) == LOG
    assert [change["changed"] for change in reply["changes"][:6]] == [True, True, True, False, True, True]
    # The second turn is still waiting for its answer.
    assert reply["changes"][6]["kind"] == "uncommitted"


def test_a_write_from_before_a_resume_keeps_its_line_and_raw_return(recording, replay):
    change = replay.do("history draft")["changes"][0]
    assert (change["node"], change["step"], change["line"]) == ("write", 1, recording.line("written"))
    assert change["writes"][0]["returned"]["repr"] == "{'log': ['written'], 'draft': 'one', 'undeclared': 1}"


def test_last_goes_back_through_turns_and_resumes(recording, replay):
    replay.do("end")
    lines = [replay.move("last log")["line"] for _ in range(4)]
    assert lines == [recording.line(it) for it in ("second turn", "updated", "approved", "first turn")]


def test_parallel_tasks_are_each_listed(recording, replay):
    change = replay.do("history found")["changes"][-1]
    writes = sorted((write["value"]["repr"], write["changed_nothing"], write["line"]) for write in change["writes"])
    line = recording.line("searched")
    assert writes == [("[1]", False, line), ("[2, 2]", False, line), ("[]", True, line)]
    assert change["after"]["repr"] == "[1, 2, 2]"


def test_a_subgraph_that_changes_its_parents_state_in_place_is_found(recording, replay):
    replay.go_to("paid")
    reply = replay.do("last $state.basket['items']")
    assert (reply["stop"]["line"], reply["stop"]["node"]) == (recording.line("slipped in"), "browse")
    assert reply["change"]["kind"] == "in_place"
    assert replay.move("last")["line"] == recording.line("filled")


@pytest.mark.parametrize(("key", "marker"), [("aisle", "browsed"), ("__root__", "counted"), ("doubled", "doubled")])
def test_a_key_of_a_subgraph_a_root_channel_or_an_entrypoint_is_found(key, marker, recording, replay):
    replay.do("end")
    assert replay.move(f"last {key}")["line"] == recording.line(marker)


def test_a_message_that_was_replaced_shows_what_differs(replay):
    (part,) = replay.do("history messages")["changes"][-1]["differences"]
    assert (part["path"], part["after"]["repr"]) == ("[1].content", "'short'")


def test_a_mistyped_key_gets_the_nearest(replay):
    for expression in ("baskte", "$state.baskte"):
        assert "did you mean `basket`" in replay.attempt(f"history {expression}")["error"]


def test_state_has_a_history_without_lines(tmp_path):
    with record(tmp_path, PROGRAM, "--no-lines").replay() as replay:
        assert story(replay.do("history log")) == LOG
        replay.do("end")
        stop = replay.move("last draft")
        assert (stop["kind"], stop["node"]) == ("node_start", "write")


def test_one_command_shows_the_write_that_did_not_clear_the_errors(tmp_path):
    recording = record(tmp_path, ROOT / "fixtures/bugs/retry_loop.py", status=1)
    text = adb("replay", recording.trace, "-c", "history errors").stdout
    step = text.split("step 4  validate")[1].split("step 6")[0]
    assert "returned {'errors': []}" in step
    assert "changed nothing: still ['unknown table: order']" in step


def test_one_command_shows_the_reducer_that_ran_twice(tmp_path):
    with record(tmp_path, ROOT / "fixtures/bugs/mutating_reducer.py").replay() as replay:
        *_, for_the_router, for_the_step, write = replay.do("history cart")["changes"]
    assert [(it["function"], it["node"], it["step"]) for it in (for_the_router, for_the_step)] == [
        ("merge_cart", "add_item", 1),
        ("merge_cart", None, 1),
    ]
    assert (write["kind"], write["after"]["repr"]) == ("write_in_place", "['desk', 'lamp', 'lamp']")
