"""`last` and `history` of variables."""

import pytest
from driver import PROGRAMS, adb, record
from terminal import Terminal


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("values"), PROGRAMS / "changing_values.py")


def values(change):
    return tuple(change[side] and change[side]["repr"] for side in ("before", "after"))


def test_last_keeps_its_meaning_in_a_callee_that_has_the_same_name(recording, replay):
    replay.go_to("shopped")
    reply = replay.do("last order['items'][0].price")
    assert (reply["stop"]["line"], values(reply["change"])) == (recording.line("discounted"), ("5", "4"))
    assert replay.value("order.price") == "5"
    assert replay.move("last order['items'][0].price")["line"] == recording.line("ordered")
    here = replay.do("where")["position"]
    assert "no earlier change" in replay.attempt("last")["error"]
    assert replay.do("where")["position"] == here


def test_history_passes_over_what_leaves_the_value_as_it_was(recording, replay):
    replay.go_to("shopped")
    lines = [change["line"] for change in replay.do("history order")["changes"]]
    assert lines == [recording.line(it) for it in ("ordered", "discounted", "sibling changed", "restocked")]


def test_another_task_and_a_global_are_followed(recording, replay):
    replay.go_to("shopped")
    assert replay.move("last log")["line"] == recording.line("noted")
    replay.go_to("shopped")
    assert [replay.move("last LIMIT")["line"] for _ in range(2)] == [
        recording.line("limit raised"),
        recording.line("limit set"),
    ]


def test_a_parameter_is_changed_by_its_call(recording, replay):
    replay.go_to("discounted")
    reply = replay.do("last order")
    assert (reply["stop"]["line"], reply["change"]["kind"]) == (recording.line("discount called"), "call")


def test_names_are_those_of_the_selected_frame(recording, replay):
    replay.go_to("discounted")
    replay.do("up")
    assert replay.move("last order")["line"] == recording.line("ordered")


def test_a_ring_that_was_let_go_no_longer_counts(recording, replay):
    replay.go_to("rings done")
    assert replay.move("last holder")["line"] == recording.line("ring dropped")


@pytest.mark.parametrize("edge", ["start", "end"])
def test_a_name_that_is_not_in_scope_is_found_if_one_function_has_it(edge, recording, replay):
    replay.do(edge)
    lines = [change["line"] for change in replay.do("history count")["changes"]]
    assert lines == [recording.line("count set"), recording.line("count bumped")]
    assert replay.do("history LIMIT")["total"] == 2
    error = replay.attempt("history order")["error"]
    assert "shop (program.py:" in error
    assert "discount (program.py:" in error
    assert "did you mean `tally`" in replay.attempt("history taly")["error"]


def test_last_works_from_the_end(recording, replay):
    replay.do("end")
    assert replay.move("last count")["line"] == recording.line("count bumped")


def test_a_long_history_is_bounded_and_can_be_paged(recording, replay):
    reply = replay.do("history tally")
    assert (reply["total"], reply["omitted"], len(reply["changes"])) == (251, 151, 100)
    page = replay.do("history tally from 51")["changes"]
    assert [values(change) for change in page] == [(str(n), str(n + 1)) for n in range(49, 149)]
    assert "no change 252" in replay.attempt("history tally from 252")["error"]
    assert (
        "151 changes left out; see `history tally from 51`"
        in adb("replay", recording.trace, "-c", "history tally").stdout
    )


def test_long_values_show_the_part_that_differs(replay):
    def parts(name):
        changes = replay.do(f"history {name}")["changes"]
        return [(part["path"], *values(part)) for change in changes for part in change["differences"]]

    assert parts("rows") == [("[30]['tags'][0]", None, "'late'"), ("[2]", None, "'new'")]
    assert parts("story") == [("[150:]", None, "'end'")]


def test_an_object_that_was_not_recorded_may_hide_changes(replay):
    assert replay.do("history lock")["doubt"] == "opaque"
    assert replay.do("history tally")["certain"]


def test_a_mistake_in_the_expression_is_reported(replay):
    replay.go_to("shopped")
    assert "KeyError" in replay.attempt("last order['itmes']")["error"]
    assert "usage: last [EXPR]" in replay.attempt("last")["error"]


def test_a_change_that_was_only_bracketed_says_so(tmp_path):
    program = """
        log = []
        feed = map(log.append, "a")
        next(feed)  # changed
        waiting = 1
        print(log)
    """
    recording = record(tmp_path, program, env={"ADB_SWEEP_BUDGET": "0"})
    with recording.replay() as replay:
        position = replay.go_to("changed")["position"]
        replay.do("end")
        reply = replay.do("last log")
        start, end = reply["change"]["interval"]
        assert reply["stop"]["position"] == start <= position < end
        assert reply["change"]["line"] is None
    assert f"between @{start} and @{end}" in adb("replay", recording.trace, "-c", "history log").stdout


def test_enter_goes_to_the_change_before(recording, tmp_path):
    with Terminal(recording, tmp_path) as terminal:
        terminal.type(f"until program.py:{recording.line('shopped')}\r")
        assert "# restocked" in terminal.type("last order\r")
        assert "# sibling changed" in terminal.type("\r")
        terminal.type("print first\r")
        assert "# discounted" in terminal.type("\r")
        assert "# ordered" in terminal.type("\r")


def test_a_builtin_that_the_program_has_redefined_is_not_used(tmp_path):
    program = """
        def sum(items):
            return 0
        items = [1]
        items.append(2)
    """
    with record(tmp_path, program).replay() as replay:
        replay.do("end")
        refusal = replay.attempt("print sum(items)")["error"]
        assert [replay.attempt(f"{verb} sum(items)").get("error") for verb in ("last", "history")] == [refusal] * 2
        assert replay.do("history max(items)")["total"] == 2
