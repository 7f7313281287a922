"""Reruns of the real clients of OpenAI and Anthropic."""

import asyncio

import anthropic
import openai
import providers
import pydantic
import pytest
from deepagents import create_deep_agent
from driver import adb
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from rerunning import fresh

pytestmark = pytest.mark.any_backend

QUESTION = {"messages": "How is the weather?"}


class Forecast(pydantic.BaseModel):
    degrees: int


@tool
def weather(city: str) -> str:
    """Tells the weather."""
    return fresh("weather")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with providers.serving() as server:
        yield server


@pytest.fixture(params=[ChatOpenAI, ChatAnthropic])
def client(request, server):
    return request.param(model="mock", base_url=server.url, api_key="none", max_retries=0)


@pytest.fixture
def repeat(bench, server):
    """Records against some replies, and requires the same of a rerun, without a request or a difference."""

    def repeat(function, *replies):
        server.replies += replies
        recorded = bench.record(function)
        assert bench.rerun(function, output=bench.folder / "again.adb") == recorded
        assert (server.replies, len(server.requests)) == ([], len(replies))
        compared = adb("diff", bench.trace, bench.folder / "again.adb")
        assert compared.returncode == 0, compared.stdout
        return recorded

    return repeat


def told(messages):
    return [(it.content, getattr(it, "tool_calls", None), getattr(it, "usage_metadata", None)) for it in messages]


async def streamed(agent):
    return told([message async for message, _ in agent.astream(QUESTION, stream_mode="messages")])


def by_protocol(agent):
    return told(agent.stream_events(QUESTION, version="v3").output["messages"])


WAYS = {
    "invoke": lambda agent: told(agent.invoke(QUESTION)["messages"]),
    "ainvoke": lambda agent: told(asyncio.run(agent.ainvoke(QUESTION))["messages"]),
    "stream": lambda agent: told(message for message, _ in agent.stream(QUESTION, stream_mode="messages")),
    "astream": lambda agent: asyncio.run(streamed(agent)),
    "protocol": by_protocol,
}


@pytest.mark.filterwarnings("ignore:.*(beta|experimental|deprecated)")
@pytest.mark.parametrize("way", WAYS)
def test_an_agent_is_served(client, repeat, way):
    agent = create_agent(client, [weather])
    assert len(repeat(lambda: WAYS[way](agent), ("weather", {"city": "Oslo"}), "It is cold.")) >= 4


@pytest.mark.parametrize(("first", "second"), [("invoke", "stream"), ("stream", "invoke")])
def test_streaming_may_be_turned_on_or_off(bench, server, client, first, second):
    server.replies += [("weather", {"city": "Oslo"}), "It is cold."]
    agent = create_agent(client, [weather])
    bench.record(lambda: WAYS[first](agent))
    assert "It is cold." in str(bench.rerun(lambda: WAYS[second](agent)))


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("method", ["function_calling", "json_schema"])
def test_structured_output_is_served(client, repeat, method, streams):
    reply = ("Forecast", {"degrees": 3}) if method == "function_calling" else '{"degrees": 3}'
    chain = client.with_structured_output(Forecast, method=method)
    assert repeat(lambda: [*chain.stream("?")][-1] if streams else chain.invoke("?"), reply) == Forecast(degrees=3)


def test_a_providers_error_is_raised_again(client, repeat):
    def ask():
        with pytest.raises((openai.RateLimitError, anthropic.RateLimitError)) as caught:
            client.invoke("?")
        return type(caught.value), str(caught.value), caught.value.status_code

    repeat(ask, 429)


def test_a_deep_agents_subagent_is_served(client, repeat):
    helper = {"name": "helper", "description": "Helps.", "system_prompt": "Help.", "tools": [weather]}
    agent = create_deep_agent(client, subagents=[helper])

    def ask():
        state = agent.invoke(QUESTION)
        return told(state["messages"]), {name: file["content"] for name, file in state["files"].items()}

    messages, files = repeat(
        ask,
        ("task", {"description": "Look at Oslo.", "subagent_type": "helper"}),
        ("weather", {"city": "Oslo"}),
        "Oslo is cold.",
        ("write_file", {"file_path": "/report.md", "content": "cold"}),
        "Done.",
    )
    assert (messages[2][0], list(files)) == ("Oslo is cold.", ["/report.md"])


@pytest.mark.parametrize("name", ["OpenAI", "AsyncOpenAI", "Anthropic", "AsyncAnthropic"])
def test_a_call_straight_through_an_sdk_is_refused_unless_it_may_go_live(bench, server, capsys, name):
    sdk = getattr(openai if "OpenAI" in name else anthropic, name)(base_url=server.url, api_key="none")
    create = (sdk.chat.completions if "OpenAI" in name else sdk.messages).create

    async def ask():
        made = create(model="mock", max_tokens=9, messages=[])
        return await made if name.startswith("Async") else made

    bench.record(lambda: None)
    assert "SDK is called outside any served call (POST /" in bench.miss(ask)
    assert not server.requests
    server.replies.append("live")
    assert "live" in repr(bench.rerun(ask, on_miss="live"))
    assert "SDK for real" in capsys.readouterr().err
