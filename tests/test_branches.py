"""Forks, checkpointers that share a thread's id, parallel writers, `Send`s and the cache."""

import pytest
from driver import PROGRAMS, record


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("branches"), PROGRAMS / "branches.py")


def lines_behind(replay, expression):
    """The line at which `why` ends, and the one that `last` goes to."""
    link = [link for link in replay.do(f"why {expression}")["chain"] if link["line"]][-1]
    assert link["exact"]
    position = replay.do("where")["position"]
    line = replay.move(f"last {expression}")["line"]
    replay.do(f"goto {position}")
    return link["line"], line


def test_a_fork_owes_nothing_to_the_branches_that_it_left(recording, replay):
    lines = [lines_behind(replay, "$state['ok']") for _ in replay.visit("reviewing")]
    assert lines == [(recording.line("checked"),) * 2] * 3
    replay.do("run 3")
    replay.do("until review")
    assert lines_behind(replay, "$state['who']") == (recording.line("edited"),) * 2


def test_history_has_every_branch_of_a_thread(recording, replay):
    replay.go_to("reviewing")
    lines = [change["line"] for change in replay.do("history $state['ok']")["changes"]]
    assert lines.count(recording.line("rechecked")) == 3


def test_each_branch_is_drawn_as_a_path_of_its_own(replay):
    drawings = [replay.do("graph") for _ in replay.visit("reviewing")]
    assert [drawing["forked_at"] is not None for drawing in drawings] == [False, True, True]
    for drawing in drawings:
        assert [node["tasks"] for node in drawing["nodes"][1:4]] == [1, 1, 1]


def test_each_checkpointer_has_a_thread_of_its_own(recording, replay):
    replay.go_to("reading")
    assert lines_behind(replay, "$state['ok']") == (recording.line("ada signed"),) * 2
    assert replay.do("history $state['ok']")["total"] == 1


@pytest.mark.parametrize(
    ("expression", "writer"),
    [
        ("$state['prices']['lamp']", "first wrote"),
        ("$state['prices']['desk']", "second wrote"),
        ("$state['items'][0]", "first wrote"),
        ("$state['items'][1]", "second wrote"),
        ("$state['items'][THIRD]", "second wrote"),
    ],
)
def test_last_of_an_item_goes_to_the_parallel_node_that_wrote_it(recording, replay, expression, writer):
    replay.go_to("joined")
    assert replay.move(f"last {expression}")["line"] == recording.line(writer)


def test_last_goes_to_a_command_for_the_parent(recording, replay):
    replay.do("end")
    replay.do("reverse-until after")
    assert replay.move("last $state['who']")["line"] == recording.line("handed up")


def test_a_state_hit_says_whose_key_it_is_and_what_became_of_it(recording):
    assert "rounds of the subgraph in child was written by counting" in recording.shown("break state rounds", "hits 1")
    assert "flash was cleared by LangGraph" in recording.shown("break state flash", "hits 1")


def test_a_sent_task_is_compared_with_its_own_kind_of_the_round_before(recording, replay):
    rows = replay.do("prompts worker")["prompts"]
    calls = [replay.do(f"prompt {row['number']}") for row in rows]
    number_of = {call["messages"][0]["text"]: row["number"] for call, row in zip(calls, rows, strict=True)}
    for topic in "AB":
        text = recording.shown(f"prompt {number_of[f'{topic} ']} diff")
        assert f"since call {number_of[topic]}" in text
        assert f"{topic}␣" in text


def test_cached_turns_are_counted(replay):
    assert replay.do("node remembered")["cached"] == 1


def test_a_target_that_is_no_node_is_marked(replay):
    assert [node["name"] for node in replay.do("graph cached")["nodes"] if node["missing"]] == ["nowhere"]


def test_until_knows_a_tool_from_a_node(replay):
    assert "write `until tool shout`" in replay.attempt("until shout")["error"]
