"""For tests that record a function and rerun it in their own process. No real call gives the same answer twice."""

import asyncio
import inspect
import uuid
from dataclasses import dataclass
from pathlib import Path

import adb
import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langgraph.graph import START, MessagesState, StateGraph

REAL_CALLS = []


def fresh(what):
    """Notes a real call, and gives it an answer of its own."""
    REAL_CALLS.append(what)
    return f"{what}-{uuid.uuid4().hex[:8]}"


class Model(BaseChatModel):
    """Calls the tool that the last message names, as in `use search`, and otherwise says something new."""

    temperature: float = 0

    @property
    def _llm_type(self):
        return "fresh"

    @property
    def _identifying_params(self):
        return {"temperature": self.temperature}

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        text, asked = fresh("model"), messages[-1].content
        names = asked.split()[1:] if asked.startswith("use ") else []
        calls = [{"name": name, "args": {"text": "x"}, "id": uuid.uuid4().hex} for name in names]
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text, tool_calls=calls))])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        for piece in fresh("stream").partition("-"):
            yield ChatGenerationChunk(message=AIMessageChunk(piece))


model = Model()


def line_of(*nodes, state=MessagesState, **options):
    builder = StateGraph(state)
    builder.add_sequence(nodes)
    builder.add_edge(START, next(iter(builder.nodes)))
    return builder.compile(**options)


def result_of(function):
    return asyncio.run(function()) if inspect.iscoroutinefunction(function) else function()


@dataclass
class Bench:
    folder: Path

    @property
    def trace(self):
        return self.folder / "trace.adb"

    def record(self, function):
        with adb.record(self.trace):
            return result_of(function)

    def rerun(self, function, real=(), **options):
        """`real` lists the calls that are to be made for real."""
        REAL_CALLS.clear()
        with adb.rerun(self.trace, **options):
            result = result_of(function)
        assert list(real) == REAL_CALLS
        return result

    def repeat(self, function):
        """What a function gives, which must be the same when it is served."""
        REAL_CALLS.clear()
        recorded = self.record(function)
        assert REAL_CALLS, "there was nothing to serve"
        assert self.rerun(function) == recorded
        return recorded

    def miss(self, function, **options):
        """Why a rerun stops."""
        REAL_CALLS.clear()
        with pytest.raises(adb.RerunError) as caught, adb.rerun(self.trace, **options):
            result_of(function)
        assert not REAL_CALLS
        return str(caught.value)
