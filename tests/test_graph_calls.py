"""LangChain's callbacks: models, tools, retrievers and chains."""

import pytest
from scenarios import play


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return play(tmp_path_factory.mktemp("calls"), "calls.py")


@pytest.mark.parametrize("scenario", ["agent", "agent_awaited"])
def test_an_agents_calls_nest_in_its_nodes(traces, scenario):
    trace = traces[scenario]
    assert [event.span.lineage for event in trace.events("llm_start", "tool_start")] == [
        ["adder", "model", "Scripted"],
        ["adder", "tools", "add"],
        ["adder", "model", "Scripted"],
    ]
    assert trace.printed("adding").span.lineage == ["adder", "tools", "add"]
    custom = trace.one("custom_event", "progress")
    assert (custom["data"], custom.span.lineage) == ({"done": 1}, ["adder", "tools", "add"])


@pytest.mark.parametrize("scenario", ["agent", "agent_awaited"])
def test_a_tool_call_has_its_arguments_and_result(traces, scenario):
    start, end = traces[scenario].events("tool_start", "tool_end")
    assert (start["args"], start["tool_call_id"]) == ({"a": 2, "b": 3}, "call-add")
    assert start["class"] == "langchain_core.tools.structured.StructuredTool"
    assert end.reprs["output"].startswith("ToolMessage(content='5'")


def test_a_model_call_has_its_whole_prompt_and_result(traces):
    start, end = traces["agent"].events("llm_start", "llm_end")[-2:]
    for part in ("HumanMessage(content='2 + 3?'", "'name': 'add'", "ToolMessage(content='5'"):
        assert part in start.reprs["messages"]
    assert start["class"].endswith(".Scripted")
    assert end.reprs["output"].startswith("AIMessage(content='five'")
    assert end.reprs["result"].startswith("LLMResult(generations=[[ChatGeneration(")


def test_a_subagent_nests_in_the_tool_that_started_it(traces):
    lineage = traces["deep_agent"].one("tool_start", "add").span.lineage
    assert lineage == ["lead", "tools", "task", "helper", "tools", "add"]


def test_calls_in_gathered_coroutines_nest_in_their_tool(traces):
    assert [event.span.lineage for event in traces["gathered"].events("llm_start")] == 2 * [["poll", "Scripted"]]


def test_a_chain_outside_any_graph(traces):
    trace = traces["chain"]
    sequence, template = trace.events("chain_start")
    assert (sequence.name, sequence["input"]) == ("RunnableSequence", {"word": "hi"})
    assert template.span.parent is trace.one("llm_start").span.parent is sequence.span
    assert (trace.one("llm_start")["prompts"], trace.one("llm_end")["output"]) == (["Say hi"], "hi")
    assert trace.one("chain_end", "RunnableSequence")["output"] == "hi"


def test_a_retriever(traces):
    trace = traces["retriever"]
    assert trace.one("retriever_start", "Shelf")["query"] == "lamps"
    assert "page_content='all about lamps'" in trace.one("retriever_end").reprs["output"]


def test_each_sort_of_call_can_fail(traces):
    trace = traces["failures"]
    errors = trace.events("llm_error", "tool_error", "retriever_error", "chain_error")
    assert [(event.kind, event.reprs["error"], event.span.outcome) for event in errors] == [
        ("llm_error", "TimeoutError('down')", "failed"),
        ("tool_error", "PermissionError('locked')", "failed"),
        ("retriever_error", "LookupError('no query')", "failed"),
        ("chain_error", "ZeroDivisionError('division by zero')", "failed"),
    ]
    assert trace.one("tool_start")["args"] == ""


def test_other_callbacks_go_under_their_own_names(traces):
    text, action, retry, finish = events = traces["rare_callbacks"].events("callback")
    assert [event.name for event in events] == ["on_text", "on_agent_action", "on_retry", "on_agent_finish"]
    assert text["data"] == "thinking"
    assert "tool_input='2, 3'" in action.reprs["data"]
    assert (retry["attempt"], retry.reprs["error"]) == (1, "TimeoutError('slow')")
    assert "{'answer': 5}" in finish.reprs["data"]


def test_stream_events(traces):
    events = traces["protocol_events"].events("callback", name="on_stream_event")
    assert (events[0]["data"]["event"], events[-1]["data"]["event"]) == ("message-start", "message-finish")


def test_a_prompt_is_what_the_model_got_and_not_what_tracers_are_shown(traces):
    block = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    assert repr(block) in traces["picture"].one("llm_start").reprs["messages"]


def test_a_streamed_openai_reply(traces):
    trace = traces["openai_streamed"]
    start, end = trace.events("llm_start", "llm_end")
    assert (start.name, start["parameters"]["model"]) == ("ChatOpenAI", "mock")
    assert start["parameters"]["max_completion_tokens"] == 64
    assert list(start["tools"][0]["function"]["parameters"]["properties"]) == ["password"]
    tokens = trace.events("llm_token")
    assert [event["token"] for event in tokens if event["token"]] == ["Hel", "lo"]
    assert all(event.span is start.span for event in tokens)
    assert "content='Hello'" in end.reprs["output"]
    assert (end["usage"]["input_tokens"], end["usage"]["output_tokens"]) == (7, 2)


def test_no_key_or_header_is_in_an_event(traces):
    assert [event for event in traces["openai_streamed"].events() if "MADE-UP" in repr(event)] == []


def test_recording_does_not_switch_streaming_on(traces):
    trace = traces["openai_in_agent"]
    requests = trace.returned + traces["openai_requests"].returned
    assert [request["stream"] for request in requests] == [False, False, False, False, True]
    assert trace.one("llm_end")["usage"]["total_tokens"] == 9
