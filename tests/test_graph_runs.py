"""Runs, tasks and state, for graphs of every shape."""

import pytest
from scenarios import play


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return play(tmp_path_factory.mktemp("graphs"), "graphs.py")


def states(trace):
    return [(event["step"], event["source"], event["state"]) for event in trace.events("checkpoint")]


def paths(trace):
    return [event.span.path for event in trace.events("node_start")]


def outcomes(trace, kind):
    return [(event.name, event.span.outcome) for event in trace.events(kind)]


@pytest.mark.parametrize("scenario", ["plain", "awaited", "streamed", "saved_at_exit"])
def test_the_state_is_recorded_once_after_each_step(traces, scenario):
    assert states(traces[scenario]) == [
        (-1, "input", {"log": []}),
        (0, "loop", {"log": []}),
        (1, "loop", {"log": ["first"]}),
        (2, "loop", {"log": ["first", "second"]}),
    ]


@pytest.mark.parametrize("scenario", ["plain", "awaited", "streamed"])
def test_a_task_has_its_input_raw_return_and_writes(traces, scenario):
    trace = traces[scenario]
    kinds = ("task", "node_start", "node_return", "node_end", "writes", "task_result")
    events = trace.events(*kinds, name="first")
    assert tuple(event.kind for event in events) == kinds
    _, start, returned, end, writes, _ = events
    assert (start["input"], start["triggers"]) == ({"log": []}, ("branch:to:first",))
    assert returned["output"] == end["output"] == {"log": ["first"], "undeclared": 1}
    assert end["writes"] == writes["writes"] == [("log", ["first"]), ("branch:to:second", None)]
    assert (writes["task"], writes["cached"]) == (start["id"], False)
    assert (start.span.lineage, writes.span.lineage) == (["pair", "first"], ["pair"])


def test_a_run_has_its_input_and_output(traces):
    start, end = traces["plain"].events("run_start", "run_end")
    assert (start.name, start["input"], start["namespace"]) == ("pair", {"log": []}, ())
    assert (end["output"], end.span.outcome) == ({"log": ["first", "second"]}, "done")


def test_a_root_channel_is_a_bare_state(traces):
    assert states(traces["bare_root"])[-1] == (1, "loop", ["a", "b"])


def test_each_graph_is_described_once(traces):
    trace = traces["twice"]
    assert [event["graph"] for event in trace.events("run_start")] == [0, 1, 0]
    assert [event["graph"] for event in trace.events("topology")] == [0, 1]


def test_a_topology_has_every_sort_of_edge(traces):
    topology = traces["fan_out"].one("topology")
    assert topology["nodes"] == ["__start__", "work", "first", "last"]
    assert topology["edges"] == [("__start__", "first")]
    assert topology["joins"] == [(("first", "work"), "last")]
    assert topology["branches"] == [("__start__", "spread", {"work": "work"})]
    assert topology["destinations"] == {"last": ["__end__"]}
    assert topology["channels"] == {"log": "BinaryOperatorAggregate"}


@pytest.mark.parametrize("scenario", ["fan_out", "fan_out_awaited"])
def test_parallel_tasks_are_told_apart(traces, scenario):
    trace = traces[scenario]
    assert sorted(paths(trace)) == ["1:first", "1:work[0]", "1:work[1]", "1:work[2]", "2:last"]
    assert {event.span.path: event["input"] for event in trace.events("node_start", name="work")} == {
        f"1:work[{number}]": number for number in range(3)
    }
    assert trace.printed("routing").span.lineage == ["fan", "__start__"]


def test_subgraphs_nest_in_their_tasks(traces):
    trace = traces["nested"]
    assert paths(trace) == ["1:child", "1:child/1:second", "2:caller", "2:caller/1:second", "2:caller#2/1:second"]
    assert [event.span.lineage for event in trace.events("node_start", name="second")] == [
        ["outer", node, "inner", "second"] for node in ("child", "caller", "caller")
    ]
    assert trace.events("topology")[0]["subgraphs"][0] == "child"


def test_a_path_goes_through_the_coroutines_that_a_node_starts(traces):
    assert sorted(paths(traces["nested_in_coroutines"])) == ["1:caller", "1:caller#2/1:second", "1:caller/1:second"]


def test_a_command_for_the_parent_is_no_failure(traces):
    trace = traces["to_parent"]
    assert {span.outcome for span in trace.spans.values() if span.kind in ("run", "task", "chain")} == {"done"}
    assert trace.one("node_return", "leave").reprs["output"].startswith("Command(")
    assert ("log", ["left"]) in trace.one("node_end", "child")["writes"]


def test_reducers_belong_to_the_run_and_a_consumer_to_neither(traces):
    trace = traces["attributed"]
    assert trace.printed("reducing").span.lineage == ["graph"]
    assert trace.printed("consuming").span.lineage == []


def test_a_functional_task_nests_in_its_caller(traces):
    trace = traces["functional"]
    outer = "0:flow/0:quadruple[0]"
    assert paths(trace) == ["0:flow", outer, f"{outer}/0:double[0]", f"{outer}/0:double[1]", "0:flow"]
    assert trace.events("node_start", name="double")[0].span.lineage[1:] == ["flow", "quadruple", "double"]
    assert [event["output"] for event in trace.events("node_return")] == [2, 4, 4, [4, "no"]]


def test_a_result_restored_on_resume_is_recorded(traces):
    ran, restored = traces["functional"].events("writes", name="quadruple")
    assert (ran["cached"], restored["cached"]) == (False, True)
    assert (restored["output"], restored["path"]) == (4, "0:flow/0:quadruple[0]")


def test_streamed_functional_tasks_have_their_returns(traces):
    returns = {event.span.path: event["output"] for event in traces["functional_streamed"].events("node_return")}
    assert returns == {"0:flow/0:double[0]": 2, "0:flow/0:double[1]": 4, "0:flow": [2, 4]}


def test_an_interrupt_and_its_resume(traces):
    trace = traces["resumed"]
    assert "{'question': 'go on?'}" in trace.one("interrupt").reprs["interrupts"]
    assert outcomes(trace, "node_end") == [("first", "done"), ("ask", "interrupted"), ("ask", "done")]
    assert [outcome for _, outcome in outcomes(trace, "run_end")] == ["interrupted", "done"]
    assert trace.one("resume")["value"] == "yes"
    assert ("log", ["edited"]) in trace.one("writes", "__input__")["writes"]
    assert [event["thread_id"] for event in trace.events("run_start")] == ["t", "t"]


def test_a_resumed_run_records_the_state_that_it_finds_before_any_node(traces):
    trace = traces["resumed"]
    (found,) = [event for event in trace.events("checkpoint") if event["source"] == "resume"]
    assert (found["step"], found["state"]) == (1, {"log": ["first", "edited"]})
    assert found.position < trace.events("node_start")[-1].position


def test_a_static_interrupt_and_updates(traces):
    trace = traces["updated"]
    assert (trace.one("interrupt")["when"], trace.one("interrupt")["interrupts"]) == ("before", ())
    sync, awaited = trace.events("update_state")
    assert (sync["values"], sync["as_node"], sync["thread_id"]) == ({"log": ["sync"]}, "first", "t")
    assert awaited["values"] == {"log": ["async"]}
    assert trace.one("resume").reprs == {}
    assert (3, "resume", {"log": ["first", "sync", "async"]}) in states(trace)


@pytest.mark.parametrize("scenario", ["retried", "retried_awaited"])
def test_retries_happen_within_one_task(traces, scenario):
    trace = traces[scenario]
    assert [(event["attempt"], event.reprs["error"]) for event in trace.events("node_retry")] == [
        (1, "ConnectionError('first failure')"),
        (2, "ConnectionError('second failure')"),
    ]
    assert outcomes(trace, "node_end") == [("flaky", "done")]


def test_a_cache_hit_writes_but_never_starts(traces):
    trace = traces["cached"]
    ran, hit = trace.events("writes")
    assert (ran["cached"], hit["cached"], hit["path"]) == (False, True, "1:second")
    assert [tuple(write) for write in hit["writes"]] == [("log", ["second"])]
    assert paths(trace) == ["1:second"]


def test_a_return_that_is_refused_is_still_recorded(traces):
    trace = traces["refused"]
    assert trace.one("node_return")["output"] == "not a dict"
    for end in trace.one("node_end"), trace.one("run_end"):
        assert end.span.outcome == "failed"
        assert end.reprs["error"].startswith("InvalidUpdateError(")


def test_an_error_handler_is_a_task(traces):
    broken, handler = traces["handled"].events("node_end")
    assert (broken.span.outcome, broken.reprs["error"]) == ("failed", "ValueError('broken')")
    assert (handler.span.outcome, handler["output"]) == ("done", {"log": ["second"]})


def test_the_recursion_limit_fails_the_run(traces):
    end = traces["endless"].one("run_end")
    assert end.span.outcome == "failed"
    assert end.reprs["error"].startswith("GraphRecursionError(")


def test_cancellation_is_no_failure(traces):
    assert outcomes(traces["abandoned"], "run_end") == [("pair", "cancelled")]
    assert outcomes(traces["sibling_cancelled"], "node_end") == [("broken", "failed"), ("slow", "cancelled")]


def test_custom_stream_data_is_recorded_once_whether_or_not_anyone_listens(traces):
    trace = traces["custom_stream"]
    assert trace.returned == [{"progress": 1}]
    assert [(event["data"], event.span.lineage) for event in trace.events("custom_stream")] == 2 * [
        ({"progress": 1}, ["outer", "child", "inner", "report"])
    ]
