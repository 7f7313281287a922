"""The one rerun that a process can have: its settings, what it has changed, and whether it has stopped."""

from __future__ import annotations

import _thread
import os

from adb import _native
from adb._taps import imports, listeners, threads
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from contextvars import ContextVar
    from types import ModuleType
    from typing import Any, NoReturn

    from adb._rerun.desk import Desk

POLICIES = ("stop", "live", "nearest")

_PLACEHOLDER = "placeholder-for-an-adb-rerun"
_MODEL_PROVIDERS = (
    "ANTHROPIC AZURE_OPENAI COHERE DEEPSEEK FIREWORKS GOOGLE GROQ MISTRAL OPENAI OPENROUTER TOGETHER VOYAGE XAI"
)
_TOOL_PROVIDERS = "BRAVE_SEARCH EXA SERPAPI SERPER TAVILY"

# What serves the classes of each library's module.
_SERVERS = {
    "langchain_core.language_models.chat_models": ("seams", "chat_models"),
    "langchain_core.language_models.llms": ("seams", "llms"),
    "langchain_core.tools.base": ("seams", "tools"),
    "langchain_core.retrievers": ("seams", "retrievers"),
    "langchain_core.embeddings.embeddings": ("seams", "embedding_models"),
    "langgraph.pregel._write": ("seams", "writers"),
    "openai._base_client": ("sdks", "guard"),
    "anthropic._base_client": ("sdks", "guard"),
}

PLACE: ContextVar[Any] = type(_native.SPAN)("adb_place")
"""The `places.LivePlace` of the innermost task."""
threads.carry(PLACE)

_BEGUN_IN: ContextVar[Any] = type(_native.SPAN)("adb_rerun")
"""The name of the rerun in which this thread or task was begun. It may outlive that."""
threads.carry(_BEGUN_IN)

current: Rerun | None = None

_tapped: set[str] = set()
"""The modules that are served. That is never undone, for the sake of work that outlives its rerun."""


class RerunStopped(BaseException):
    """Unwinds the program. It is no `Exception`, so that retries, fallbacks and error handlers let it pass."""

    @property
    def generations(self) -> NoReturn:
        """LangChain's `agenerate` takes whatever is no `Exception` for a result, and asks it for this."""
        raise self


class Fork:
    """An edit of the task or the call that has this span in the trace."""

    def __init__(self, span: int, values: list[str], description: str) -> None:
        self.span = span
        self.values = values
        self.description = description
        self.is_reached = False


class Voice:
    """How the command or the block speaks, and what it calls its options."""

    def __init__(self, say: Callable[[str], None], on_stop: Callable[[str], None], *, policy: str, tool: str) -> None:
        self.say = say
        self.on_stop = on_stop
        self.policy = policy.format
        self.live_tool = tool.format


class Rerun:
    def __init__(self, path: str, name: str, on_miss: str, live_tools: Iterable[str], voice: Voice) -> None:
        """Raises RecordError if the trace cannot be opened."""
        self.name = name
        self.on_miss = on_miss
        self.live_tools = frozenset(live_tools)
        self.voice = voice
        self.fork: Fork | None = None
        self.patches = Patches()
        self.lock = _thread.RLock()  # type: ignore[attr-defined,unused-ignore]  # Older stubs lack it.
        self.process = os.getpid()
        self.served = 0
        self.tools_called: set[str] = set()
        self.explanation: str | None = None
        """Why it has stopped, if it has."""
        self.is_told = False
        """Whether a block has raised that."""
        self._reader: _native.Reader | None = _native.Reader(path)
        self._desk: Desk | None = None
        self._said: set[str] = set()

    @property
    def reader(self) -> _native.Reader:
        if self._reader is None:
            raise RerunStopped("the rerun has ended")
        return self._reader

    @property
    def desk(self) -> Desk:
        from adb._rerun.desk import Desk

        with self.lock:
            self._desk = self._desk or Desk(self)
            return self._desk

    def begin(self) -> None:
        global current
        current = self
        _BEGUN_IN.set(self.name)
        if self.on_miss != "live":
            supply_keys(self.patches, for_tools=not self.live_tools)
        listeners.on_call, listeners.on_task = deferred("requests", "hear"), deferred("places", "enter_task")
        imports.ImportWatcher(_SERVERS.keys() - _tapped, self._serve).watch(self.patches)
        fields: dict[str, object] = {"parent": self.name, "id": self.reader.about()["id"]}
        _native.event("rerun", "", fields if self.fork is None else fields | {"edit": self.fork.description})

    def end(self) -> None:
        global current
        current = listeners.on_call = listeners.on_task = None
        _BEGUN_IN.set(None)
        self.patches.undo()
        self.close_trace()

    def close_trace(self) -> None:
        """With the reader goes the folder into which an archive was unpacked."""
        self._reader = self._desk = None

    def _serve(self, name: str, module: ModuleType) -> None:
        try:
            deferred(*_SERVERS[name])(module)
            _tapped.add(name)
        except Exception as error:
            self.stop(f"adb cannot serve this version of {name} ({error!r}); try a newer adb")

    def reach_fork(self) -> None:
        if self.fork is not None:
            self.fork.is_reached = True
            self.note(f"forked with {self.fork.description}")

    def say(self, remark: str) -> None:
        self.voice.say(_native.visible(f"adb: {remark}"))

    def note(self, remark: str) -> None:
        """Says a thing once."""
        if remark not in self._said:
            self._said.add(remark)
            self.say(remark)

    def stop(self, explanation: str) -> NoReturn:
        """Only the first reason is told. The others are mostly its echoes in parallel tasks."""
        with self.lock:
            if self.explanation is None:
                self.explanation = _native.visible(redacted(explanation))
                self.voice.on_stop(self.explanation)
        raise RerunStopped(self.explanation.partition("\n")[0]) from None


def serving() -> Rerun | None:
    """The rerun that must answer a call made here, if any. What was begun in one never goes live after it."""
    if (rerun := current) is None and is_left_over():
        raise RerunStopped(f"this work was begun in the rerun of {threads.look_up(_BEGUN_IN)}, which has ended")
    return rerun


def is_left_over() -> bool:
    return threads.look_up(_BEGUN_IN) is not None


def deferred(file: str, function: str) -> Callable[..., Any]:
    return imports.deferred(f"{__package__}.{file}", function)


def supply_keys(patches: Patches, *, for_tools: bool) -> None:
    """Clients ask for a key when they are made. A placeholder would keep a live tool's own from being read in."""
    for provider in f"{_MODEL_PROVIDERS} {_TOOL_PROVIDERS if for_tools else ''}".split():
        if not os.environ.get(name := f"{provider}_API_KEY"):
            patches.on_undo(_restorer(name, os.environ.get(name)))
            os.environ[name] = _PLACEHOLDER


def _restorer(name: str, previous: str | None) -> Callable[[], None]:
    def restore() -> None:
        if os.environ.get(name) == _PLACEHOLDER:
            del os.environ[name]
            os.environ.update({} if previous is None else {name: previous})

    return restore


def redacted(text: str) -> str:
    """Explanations quote live values, and end up in the logs of test runs."""
    return _native.redacted(text.encode(errors="backslashreplace").decode())
