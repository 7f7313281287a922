"""Finding the graph to chat with."""

from __future__ import annotations

import asyncio
import inspect
import os
import sys
import traceback
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, ExitStack
from types import ModuleType
from typing import Any

from adb import _loading
from adb._live import names
from adb._live.chat import Chat, thread_config
from adb._live.process import option, settings
from adb._loading import LoadError
from adb._recording import say

WRONG_CALL = 2

_USUAL_NAMES = ("graph", "agent", "app")


def chat_with_target() -> int:
    """Chats with what `adb attach` has named, and returns the exit status."""
    sys.path[1:1] = settings.get("import_folder", [])
    source, name = settings["graph"][0], option("graph_name")
    module = None
    try:
        module = names.home = _loading.load_module(source, os.getcwd())
        if name is None and (name := _likeliest(module)) is None:
            raise LoadError(f"{source} defines no graph; if a function makes it, name that as {source}:FUNCTION")
        _chat(_loading.attribute(module, name, shown=source, others=_candidates(module)), name)
    except LoadError as error:
        say(f"adb: {error}")
    except (Exception, SystemExit) as error:
        # An exit from a graph that has loaded is the program's own end.
        if isinstance(error, SystemExit) and module is not None:
            raise
        say("".join(traceback.format_exception(type(error), error, _from_the_programs_code(error))).rstrip())
        say(f"adb: {source} raised {type(error).__name__} as its graph was loaded; mend that, and try again")
    else:
        return 0
    return WRONG_CALL


def chat_with_script() -> None:
    """Chats with a graph that the script has defined and not run, if there is one."""
    script = sys.modules["__main__"]
    try:
        if (name := option("graph_name") or _likeliest(script)) is not None:
            if (3, 12) <= sys.version_info < (3, 12, 3):
                say("adb: this Python starts no threads after a script; if the graph needs one, use `adb attach`")
            _chat(_loading.attribute(script, name, shown="the script", others=_candidates(script)), name)
    except LoadError as error:
        say(f"adb: {error}")
    except SystemExit as error:
        say(f"adb: the graph raised {error!r}, which ends the chat; the script's exit status was settled before")


def _from_the_programs_code(error: BaseException) -> Any:
    entry = error.__traceback__
    while entry is not None and entry.tb_frame.f_globals.get("__package__") in ("adb", "adb._live", "importlib"):
        entry = entry.tb_next
    return entry


def _is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_compiled(value: object) -> bool:
    return _is_a(value, "langgraph.pregel", "Pregel")


def _is_builder(value: object) -> bool:
    return _is_a(value, "langgraph.graph.state", "StateGraph")


def _likeliest(module: ModuleType) -> str | None:
    """Subgraphs are defined before the graph that has them."""
    for is_wanted in (_is_compiled, _is_builder):
        if found := [name for name, value in vars(module).items() if is_wanted(value)]:
            return next((name for name in _USUAL_NAMES if name in found), found[-1])
    return None


def _candidates(module: ModuleType) -> list[str]:
    graphs = [name for name, value in vars(module).items() if _is_compiled(value) or _is_builder(value)]
    functions = [
        name for name, it in vars(module).items() if inspect.isfunction(it) and it.__module__ == module.__name__
    ]
    return graphs or functions


def _chat(found: Any, name: str) -> None:
    config = thread_config()
    if callable(found) and not (_is_compiled(found) or _is_builder(found)):
        found = _call_factory(found, name, config)
    if inspect.isawaitable(found) or isinstance(found, AbstractAsyncContextManager):
        asyncio.run(_chat_within_loop(found, name, config))
        return
    with ExitStack() as stack:
        found = stack.enter_context(found) if isinstance(found, AbstractContextManager) else found
        chat = Chat(_compiled(found, name), name, config)
        if option("is_async") or chat.needs_a_loop():
            asyncio.run(chat.converse_within_loop())
        else:
            chat.converse()


async def _chat_within_loop(made: Any, name: str, config: Any) -> None:
    """What a factory has opened belongs to this loop and this task."""
    async with AsyncExitStack() as stack:
        graph = await (made if inspect.isawaitable(made) else stack.enter_async_context(made))
        await Chat(_compiled(graph, name), name, config).converse_within_loop()


def _call_factory(factory: Any, name: str, config: object) -> object:
    """As for LangGraph's server, it takes nothing or the run's config."""
    parameters = inspect.signature(factory).parameters.values()
    needed = [it for it in parameters if it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)]
    if len(needed) > 1 or (needed and needed[0].name == "state"):
        wanted = ", ".join(parameter.name for parameter in needed)
        raise LoadError(f"`{name}` takes ({wanted}); name a graph, or a function that makes one from at most a config")
    return factory(config) if needed else factory()


def _compiled(found: Any, name: str) -> Any:
    if not (_is_compiled(found) or _is_builder(found)):
        raise LoadError(
            f"`{name}` gives a value of type {type(found).__name__}; name a graph, or a function that makes one"
        )
    return found if _is_compiled(found) else found.compile()
