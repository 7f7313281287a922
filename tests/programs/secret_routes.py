"""Made-up secrets by every route into a trace. They are put together as it runs, so the source has none."""

import dataclasses
import logging
import os
import sys
from typing import NamedTuple, TypedDict

import openai
from dotenv import load_dotenv
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from pydantic import SecretStr


def made_up(name):
    return "HUSH".lower() + "mark-" + name


@dataclasses.dataclass(slots=True)
class Account:
    user: str
    password: str


class Login(NamedTuple):
    user: str
    client_secret: str


class State(TypedDict):
    text: str
    openai_api_key: str


def by_name():
    db_password = made_up("variable")
    settings = {"max_tokens": 512, "Authorization": "Bearer " + made_up("header")}
    settings["refreshToken"] = made_up("added")
    account, login = Account("ann", made_up("slot")), Login("ann", made_up("tuple"))
    api_keys = [made_up("listed")]
    api_keys.append(made_up("appended"))
    secrets = {"search": made_up("several")}
    pairs = [(b"x-api-key", made_up("pair-1").encode())]
    signing_key = made_up("cell")
    wrapped = SecretStr(made_up("wrapped"))
    unwrapped = wrapped.get_secret_value()
    client = openai.OpenAI(**{"api_key": made_up("client"), "base_url": "http://127.0.0.1:9"})
    from_client = client.api_key
    for key, token in [("ordinary-key-1", "ordinary-token-1")]:
        seen = key + token
    return (db_password, account, login, secrets, pairs, unwrapped, from_client, seen, lambda: signing_key)  # named


def too_short_to_match():
    password = sys.argv[-1]
    options = {"passwd": password}
    return len(options)  # short


def node(state, config, *, store):
    url = f"https://search.example/?q=lamps&k={os.environ['SEARCH_API_KEY']}"
    late = f"<{os.environ['LATE_TOKEN']}>"
    document = "filler " * 10_000 + late
    store.put(("notes",), "url", {"url": url})
    print(url, late)
    logging.getLogger(url).warning("fetching %s", url)
    try:
        raise ValueError(f"rejected {url}")
    except ValueError as error:
        failure = error
    by_url = {url: len(document), "plain": failure is None}
    return {"text": "".join(by_url)}  # fetched


load_dotenv("late.env")
by_name()
too_short_to_match()
builder = StateGraph(State)
builder.add_node("search " + os.environ["SEARCH_API_KEY"], node)
builder.add_edge(START, "search " + os.environ["SEARCH_API_KEY"])
graph = builder.compile(checkpointer=InMemorySaver(), store=InMemoryStore())
graph.invoke(
    {"text": "", "openai_api_key": made_up("state")},
    {"configurable": {"thread_id": "1", "api_key": made_up("config")}},
)
