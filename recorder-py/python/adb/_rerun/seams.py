"""Which methods of LangChain and LangGraph a rerun steps into, and what serves each.

This runs in the middle of their imports, so whatever imports them in turn is loaded only at the first call.
"""

from functools import partial
from types import ModuleType

from adb._rerun import state
from adb._rerun.interception import Server, intercept
from adb._taps import embeddings

_OF_MODELS = {"_generate": "generate", "_agenerate": "agenerate", "_stream": "stream", "_astream": "astream"}


def chat_models(module: ModuleType) -> None:
    # A cache would keep an edited reply for later runs. A model's own protocol events would pass `_stream` by.
    off = {"cache": False, "rate_limiter": None, "_stream_chat_model_events": None, "_astream_chat_model_events": None}
    intercept(module.BaseChatModel, _served("models", **_OF_MODELS), off)


def llms(module: ModuleType) -> None:
    intercept(module.BaseLLM, _served("models", **_OF_MODELS))


def tools(module: ModuleType) -> None:
    intercept(module.BaseTool, _served("tools", _run="run", _arun="arun"))


def retrievers(module: ModuleType) -> None:
    methods = _served("lookups", _get_relevant_documents="retrieve", _aget_relevant_documents="aretrieve")
    intercept(module.BaseRetriever, methods)


def embedding_models(module: ModuleType) -> None:
    embed = state.deferred("lookups", "embed")
    intercept(module.Embeddings, {name: partial(embed, name) for name in embeddings.METHODS})


def writers(module: ModuleType) -> None:
    rerun = state.current
    if rerun is not None and rerun.fork is not None and rerun.reader.spans()[rerun.fork.span]["kind"] == "task":
        intercept(module.ChannelWrite, _served("forks", invoke="write", ainvoke="write"))


def _served(file: str, **functions: str) -> dict[str, Server]:
    return {method: state.deferred(file, function) for method, function in functions.items()}
