"""Prompts that lost what the human said, and their twins that kept it or never were conversations."""

from typing import Annotated, TypedDict

from kit import ASK, THREAD, calls, expect, healthy, line_of, model, react, weather
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.messages import HumanMessage, RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import add_messages
from pydantic import BaseModel

KIND = "history-lost"
QUESTION = "'What is the weather in Oslo?'"


def looking_up_twice():
    return model(calls("weather", {"city": "Oslo"}), calls("weather", {"city": "Rome"}), "Cold.")


def two_turns(*nodes, **options):
    llm = model("Cold.", "You are welcome.")

    def chat(state):
        return {"messages": [llm.invoke(state["messages"] if isinstance(state, dict) else state.messages)]}

    graph = line_of(*nodes, chat, checkpointer=InMemorySaver(), **options)
    graph.invoke(ASK, THREAD)
    graph.invoke({"messages": [("user", "Thanks.")]}, THREAD)


@expect((KIND, QUESTION, "node `agent`", "the node left it out"), also_without_lines=True)
def by_a_window():
    react(looking_up_twice(), [weather], lambda history: history[-4:]).invoke(ASK)


@healthy
def a_window_that_keeps_the_question():
    react(looking_up_twice(), [weather], lambda history: history[:1] + history[1:][-2:]).invoke(ASK)


def summarised_as(summary):
    middleware = SummarizationMiddleware(model(summary), trigger=("messages", 5), keep=("messages", 2))
    create_agent(looking_up_twice(), [weather], middleware=[middleware]).invoke(ASK)


@expect((KIND, QUESTION, "node `model`", "`SummarizationMiddleware.before_model` removed it", "It is chilly"))
def by_a_summary():
    summarised_as("It is chilly.")


@healthy
def a_summary_that_quotes_the_question():
    summarised_as("The user asked: What is the weather in Oslo?")


@expect((KIND, QUESTION, "node `chat`", "input no longer has it"))
def for_want_of_a_reducer():
    class Overwritten(TypedDict):
        messages: list

    two_turns(state=Overwritten)


@healthy
def over_two_runs():
    two_turns()


@expect((KIND, QUESTION, "Node `forget` removed it"))
def by_removal_from_a_pydantic_state():
    class Chat(BaseModel):
        messages: Annotated[list, add_messages]

    def forget(state):
        return {"messages": [RemoveMessage(message.id) for message in state.messages[:-1]]}

    two_turns(forget, state=Chat)


@expect((KIND, "'Count the sheep.'", "node `work`"))
def within_one_node():
    def work(state):
        llm, history = model("One.", "Two.", "What sheep?"), [HumanMessage("Count the sheep.")]
        for _ in range(3):
            history.append(llm.invoke(history[-2:]))

    line_of(work).invoke(ASK)


@healthy
def prompts_that_are_made_afresh():
    def digest(state):
        llm, examples = model("a", "b", "c"), [("user", "Sum up: tea"), ("ai", "A drink.")]
        for topic in ("rates", "harvest", "port"):
            llm.invoke([*examples, ("user", f"Sum up: {topic}")])

    line_of(digest).invoke(ASK)


@healthy
def a_subagent_that_is_briefed_afresh():
    agent = create_agent(model("Cold.", "Warm."))

    def delegate(state):
        agent.invoke({"messages": [("user", f"Do step {len(state['messages'])}.")]})

    graph = line_of(delegate, checkpointer=InMemorySaver())
    graph.invoke(ASK, THREAD)
    graph.invoke(ASK, THREAD)


@expect((KIND, QUESTION, "the node left it out"))
def by_a_prompt_that_copies_the_last_message():
    graph = react(model("Cold.", "Welcome."), [weather], lambda all: all[-1].content, checkpointer=InMemorySaver())
    graph.invoke(ASK, THREAD)
    graph.invoke({"messages": [("user", "Thanks.")]}, THREAD)


@healthy
def a_reminder_that_is_replaced():
    def remind(history):
        return [*history, HumanMessage(f"You have had {len(history)} messages.")]

    react(looking_up_twice(), [weather], remind).invoke(ASK)


@healthy
def a_fork_from_an_earlier_checkpoint():
    graph = react(model("Cold.", "Warm.", "Wet."), [weather], checkpointer=InMemorySaver())
    graph.invoke(ASK, THREAD)
    earlier = graph.get_state(THREAD).config
    graph.invoke({"messages": [("user", "And in Rome?")]}, THREAD)
    graph.invoke({"messages": [("user", "And in Bern?")]}, earlier)


@healthy
def conversations_on_different_threads():
    graph = react(model("Cold.", "Hello."), [weather], checkpointer=InMemorySaver())
    graph.invoke(ASK, THREAD)
    graph.invoke({"messages": [("user", "Hi.")]}, {"configurable": {"thread_id": "other"}})
