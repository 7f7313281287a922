"""Which methods of LangChain and LangGraph a rerun steps into, and what serves each.

This runs in the middle of their imports, so whatever imports them in turn is loaded only at the first call.
"""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from adb._rerun.interception import Visit, intercept
from adb._rerun.state import Rerun, deferred
from adb._taps import embeddings


def chat_models(rerun: Rerun, module: ModuleType) -> None:
    # A cache would keep an edited reply for later runs. A model's own protocol events would pass `_stream` by.
    off: dict[str, object] = {"cache": False, "_stream_chat_model_events": None, "_astream_chat_model_events": None}
    if rerun.on_miss != "live":
        off["rate_limiter"] = None
    intercept(rerun.patches, module.BaseChatModel, _model_methods(rerun), off)


def llms(rerun: Rerun, module: ModuleType) -> None:
    intercept(rerun.patches, module.BaseLLM, _model_methods(rerun))


def tools(rerun: Rerun, module: ModuleType) -> None:
    intercept(rerun.patches, module.BaseTool, _served(rerun, "tools", _run="run", _arun="arun"))


def retrievers(rerun: Rerun, module: ModuleType) -> None:
    methods = _served(rerun, "lookups", _get_relevant_documents="retrieve", _aget_relevant_documents="aretrieve")
    intercept(rerun.patches, module.BaseRetriever, methods)


def embedding_models(rerun: Rerun, module: ModuleType) -> None:
    methods = {name: partial(deferred("lookups", "embed"), rerun, name) for name in embeddings.METHODS}
    intercept(rerun.patches, module.Embeddings, methods)


def writers(rerun: Rerun, module: ModuleType) -> None:
    if rerun.fork is not None and rerun.reader.spans()[rerun.fork.span]["kind"] == "task":
        intercept(rerun.patches, module.ChannelWrite, _served(rerun, "forks", invoke="write", ainvoke="write"))


def _model_methods(rerun: Rerun) -> dict[str, Callable[[Visit], Any]]:
    return _served(rerun, "models", _generate="generate", _agenerate="agenerate", _stream="stream", _astream="astream")


def _served(rerun: Rerun, file: str, **functions: str) -> dict[str, Callable[[Visit], Any]]:
    return {method: partial(deferred(file, function), rerun) for method, function in functions.items()}
