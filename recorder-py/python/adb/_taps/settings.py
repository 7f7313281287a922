"""What a call's answer depends on, and callbacks are not told.

Settings are taken by their usual names. Any other attribute may be a client, a secret or a counter.
"""

from typing import Any
from zlib import crc32

from adb._taps import callers, quiet
from adb._taps.credentials import without_credentials

_MODEL_RUNNERS = tuple(
    f"{base}.{method}"
    for base in ("BaseChatModel", "BaseLLM")
    for method in ("generate", "agenerate", "stream", "astream")
)
_RETRIEVER_RUNNERS = ("BaseRetriever.invoke", "BaseRetriever.ainvoke")

_OF_MODELS = frozenset((
    "model", "model_name", "model_id", "temperature", "top_p", "top_k", "max_tokens", "seed", "stop_sequences",
    "betas", "mcp_servers", "context_management",
))  # fmt: skip
_OF_RETRIEVERS = frozenset((
    "search_type", "search_kwargs", "k", "top_k", "top_n", "top_k_results", "limit", "max_results", "score_threshold",
    "filter", "weights", "collection", "collection_name", "index_name", "namespace",
))  # fmt: skip
_OF_EMBEDDINGS = frozenset((
    "model", "model_name", "model_id", "deployment", "dimensions", "size", "task_type", "model_kwargs", "encode_kwargs",
))  # fmt: skip
_SCALARS = (str, int, float, bool)
_OF_LANGGRAPH = ("__", "checkpoint", "thread_id", "run_id")


def configurable(config: object) -> dict[str, Any]:
    return quiet.entries(quiet.entries(config).get("configurable"))


def of_model() -> dict[str, Any]:
    return _named(callers.variable("self", *_MODEL_RUNNERS), _OF_MODELS)


def of_retriever() -> object:
    retriever, options = callers.variables(("self", "kwargs"), *_RETRIEVER_RUNNERS)
    return without_credentials(_named(retriever, _OF_RETRIEVERS) | quiet.entries(options))


def of_embedding(model: object) -> dict[str, Any]:
    return _named(model, _OF_EMBEDDINGS)


def of_run(config: object) -> int | None:
    """The digest of a run's context and `configurable`."""
    entries = configurable(config)
    context = quiet.attribute(entries.get("__pregel_runtime"), "context")
    given = {name: value for name, value in entries.items() if not name.startswith(_OF_LANGGRAPH)}
    return _digest(given | (quiet.entries(context) or _attributes(context)))


def of_tool(given: object, shown: object, call_id: object) -> int | None:
    """The digest of the injected arguments, which LangChain keeps from callbacks."""
    names = quiet.entries(shown)
    hidden = {name: it for name, it in quiet.entries(given).items() if name not in names}
    return _digest({name: it for name, it in hidden.items() if type(it) is not str or it != quiet.text(call_id)})


def _digest(given: dict[str, Any]) -> int | None:
    """Sixteen bits of the plain values: enough to tell two users apart, and too few to tell who they are."""
    scalars = without_credentials({name: it for name, it in given.items() if quiet.is_exactly(it, *_SCALARS)})
    return crc32(ascii(sorted(scalars.items())).encode()) & 0xFFFF if scalars else None


def _named(owner: object, names: frozenset[str]) -> dict[str, Any]:
    attributes = _attributes(owner)
    found = {name: attributes[name] for name in sorted(names & attributes.keys())}
    return {name: value for name, value in found.items() if quiet.is_exactly(value, *_SCALARS, list, dict)}


def _attributes(owner: object) -> dict[str, Any]:
    try:
        return quiet.entries(object.__getattribute__(owner, "__dict__"))
    except AttributeError:
        return {}
