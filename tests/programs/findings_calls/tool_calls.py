"""Tool calls that lack their answers, or that never parsed, and their twins."""

from kit import ASK, THREAD, calls, expect, healthy, line_of, model, react, weather
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, trim_messages
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from providers import anthropic, openai

UNANSWERED, INVALID = "unanswered-tool-call", "invalid-tool-call"
OSLO = {"city": "Oslo"}
BROKEN = ("weather", '{"city": "Os"lo"}')


def ask_with(*messages, **parameters):
    def answer(state):
        model("Cold.").invoke(list(messages), **parameters)

    line_of(answer).invoke(ASK)


@expect((UNANSWERED, "node `agent`", "message 2 of 3", "`weather`", "{'city': 'Oslo'}"), also_without_lines=True)
def a_new_question_in_place_of_an_answer():
    llm = model(calls("weather", OSLO), "Hello.")
    graph = react(llm, [weather], checkpointer=InMemorySaver(), interrupt_before=["tools"])
    graph.invoke(ASK, THREAD)
    graph.invoke({"messages": [("user", "Never mind.")]}, THREAD)


@healthy
def resumed_after_a_static_interrupt():
    llm = model(calls("weather", OSLO), "Cold.")
    graph = react(llm, [weather], checkpointer=InMemorySaver(), interrupt_before=["tools"])
    graph.invoke(ASK, THREAD)
    graph.invoke(None, THREAD)


@expect((UNANSWERED, "message 2 of 2", "'4 degrees' of `weather`", "no message before it", "asked for it at @"))
def trimmed_between_a_call_and_its_answer():
    with anthropic(("weather", OSLO), "Cold.") as llm:
        react(llm, [weather], lambda history: history[:1] + history[1:][-1:]).invoke(ASK)


@healthy
def trimmed_between_turns():
    def trim(history):
        return trim_messages(history, max_tokens=3, token_counter=len, start_on="human")

    with anthropic(("weather", OSLO), "Cold.") as llm:
        react(llm, [weather], trim).invoke({"messages": [("user", "Hi."), ("ai", "Hello."), *ASK["messages"]]})


@expect((UNANSWERED, "`weather`", "Rome"))
def one_of_two_calls_answered():
    reply = calls("weather", OSLO, {"city": "Rome"})
    ask_with("Both?", reply, ToolMessage("4 degrees", tool_call_id=reply.tool_calls[0]["id"]))


CALL = {"id": "a", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
ASKED = {"role": "assistant", "content": "", "tool_calls": [CALL]}


@expect((UNANSWERED, "calls `weather`", "'a'"), (UNANSWERED, "'4 degrees'", "'b'"))
def dicts_with_different_ids():
    ask_with("Oslo?", ASKED, {"role": "tool", "content": "4 degrees", "tool_call_id": "b"})


@healthy
def dicts_with_the_same_id():
    ask_with("Oslo?", ASKED, {"role": "tool", "content": "4 degrees", "tool_call_id": "a"})


@healthy
def blocks_of_anthropics_api():
    use = {"type": "tool_use", "id": "a", "name": "weather", "input": OSLO}
    ask_with("Oslo?", AIMessage([use]), HumanMessage([{"type": "tool_result", "tool_use_id": "a", "content": "4"}]))


@healthy
def a_history_that_the_provider_keeps():
    ask_with(ToolMessage("4 degrees", tool_call_id="a"), previous_response_id="resp_1")


@healthy
def a_call_that_is_taken_out_in_place():
    def answer(state):
        question, reply = HumanMessage("Oslo?"), calls("weather", OSLO)
        model("Cold.").invoke([question, reply, ToolMessage("4 degrees", tool_call_id=reply.tool_calls[0]["id"])])
        reply.tool_calls.clear()
        model("Cold.").invoke([question, reply])

    line_of(answer).invoke(ASK)


@expect((INVALID, "node `agent`", "`weather`", '"Os"lo"', "`tools_condition` then routed"), also_without_lines=True)
def broken_arguments():
    with openai(BROKEN) as llm:
        react(llm, [weather]).invoke(ASK)


@expect((INVALID, "node `model`", "`weather`"))
def broken_arguments_in_an_agent():
    with openai(BROKEN) as llm:
        create_agent(llm, [weather]).invoke(ASK)


@healthy
def broken_arguments_that_are_answered():
    def agent(state):
        reply = llm.invoke(state["messages"])
        complaints = [ToolMessage(call["error"], tool_call_id=call["id"]) for call in reply.invalid_tool_calls]
        return {"messages": [reply, *complaints]}

    builder = StateGraph(MessagesState).add_node(agent).add_edge(START, "agent")
    builder.add_conditional_edges("agent", lambda state: "agent" if state["messages"][-1].type == "tool" else END)
    with openai(BROKEN, "I cannot.") as llm:
        builder.compile().invoke(ASK)


@healthy
def broken_arguments_that_are_asked_for_again():
    def agent(state):
        while llm.invoke(state["messages"]).invalid_tool_calls:
            pass

    with openai(BROKEN, ("weather", '{"city": "Oslo"}')) as llm:
        line_of(agent).invoke(ASK)


@healthy
def broken_arguments_that_await_review():
    def agent(state):
        return {"messages": [llm.invoke(state["messages"])]}

    def review(state):
        pass

    with openai(BROKEN) as llm:
        line_of(agent, review, checkpointer=InMemorySaver(), interrupt_before=["review"]).invoke(ASK, THREAD)
