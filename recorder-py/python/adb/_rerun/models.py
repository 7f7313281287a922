"""Serving chat models and LLMs. A reply that was recorded whole can be streamed, and the other way round."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, message_chunk_to_message
from langchain_core.outputs import (
    ChatGeneration,
    ChatGenerationChunk,
    ChatResult,
    Generation,
    GenerationChunk,
    LLMResult,
)

from adb._rerun import requests
from adb._rerun.answers import Answer
from adb._rerun.interception import Visit
from adb._rerun.requests import Request
from adb._rerun.shelf import Unservable
from adb._rerun.state import Rerun

_ENDINGS = {"finish_reason": "stop", "stop_reason": "end_turn"}
_STREAM_ENDED = "was cancelled before it had streamed more"


@dataclass
class Reply:
    generations: list[Any] = field(default_factory=list)
    llm_output: Any = None
    tokens: list[tuple[Any, Any]] = field(default_factory=list)
    """Each with its chunk, if callbacks were given one."""
    error: Exception | None = None
    is_cut_short: bool = False


def generate(rerun: Rerun, visit: Visit) -> Any:
    replies = [rerun.desk.serve(it, partial(_whole_reply, it)) for it in requests.of(rerun, visit, "model")]
    live = visit.run_live() if _narrow_to_missed(visit, replies) else None
    for manager, token, chunk in _own_tokens(visit, replies):
        manager.on_llm_new_token(token, chunk=chunk)
    return _result(visit, replies, live)


async def agenerate(rerun: Rerun, visit: Visit) -> Any:
    replies = [await rerun.desk.aserve(it, partial(_whole_reply, it)) for it in requests.of(rerun, visit, "model")]
    live = await visit.arun_live() if _narrow_to_missed(visit, replies) else None
    for manager, token, chunk in _own_tokens(visit, replies):
        await manager.on_llm_new_token(token, chunk=chunk)
    return _result(visit, replies, live)


def stream(rerun: Rerun, visit: Visit) -> Iterator[Any]:
    if (served := _begin_stream(rerun, visit)) is None:
        yield from visit.stream_live()
        return
    request, answer, reply = served
    for chunk in _chunks(visit, reply):
        if manager := visit.kwargs.get("run_manager"):
            manager.on_llm_new_token(chunk.text, chunk=chunk)
        yield chunk
    _end_stream(rerun, request, answer, reply)


async def astream(rerun: Rerun, visit: Visit) -> AsyncIterator[Any]:
    if (served := _begin_stream(rerun, visit)) is None:
        async for chunk in visit.astream_live():
            yield chunk
        return
    request, answer, reply = served
    for chunk in _chunks(visit, reply):
        await asyncio.sleep(0)
        if manager := visit.kwargs.get("run_manager"):
            await manager.on_llm_new_token(chunk.text, chunk=chunk)
        yield chunk
    await asyncio.sleep(answer.seconds_to_cancel)
    _end_stream(rerun, request, answer, reply)


def _narrow_to_missed(visit: Visit, replies: list[Reply | None]) -> bool:
    """Whether anything is to be asked for real. Of an LLM's batch, that is only what the trace lacks."""
    if any(replies) and not all(replies):
        prompts = [prompt for prompt, reply in zip(visit.args[0], replies, strict=True) if reply is None]
        visit.args = (prompts, *visit.args[1:])
    return not (replies and all(replies))


def _own_tokens(visit: Visit, replies: list[Reply | None]) -> Iterator[tuple[Any, Any, Any]]:
    """Some models report tokens while they generate. For a chat model that can stream, LangChain did."""
    if not _is_chat(visit) or type(visit.owner)._stream is BaseChatModel._stream:
        for manager, reply in zip(visit.managers, replies, strict=False):
            yield from ((manager, *token) for token in (reply.tokens if reply else ()))


def _result(visit: Visit, replies: list[Reply | None], live: Any) -> Any:
    if not (served := [reply for reply in replies if reply is not None]):
        return live
    for reply in served:
        if reply.error is not None:
            raise reply.error
    if _is_chat(visit):
        return ChatResult(generations=[*map(_unchunked, served[0].generations)], llm_output=served[0].llm_output)
    made = iter(() if live is None else live.generations)
    generations = [next(made) if reply is None else reply.generations for reply in replies]
    return LLMResult(generations=generations, llm_output=served[0].llm_output)


def _begin_stream(rerun: Rerun, visit: Visit) -> tuple[Request, Answer, Reply] | None:
    for request in requests.of(rerun, visit, "model"):
        if (answer := rerun.desk.choose(request)) is not None:
            reply = rerun.desk.give(request, answer, partial(_streamed_reply, request))
            return None if reply is None else (request, answer, reply)
    return None


def _end_stream(rerun: Rerun, request: Request, answer: Answer, reply: Reply) -> None:
    if reply.is_cut_short:
        rerun.desk.stop_for(request, answer.call, _STREAM_ENDED)
    if reply.error is not None:
        raise reply.error


def _chunks(visit: Visit, reply: Reply) -> list[Any]:
    """The recorded chunks if they add up to the reply, and otherwise the reply as one."""
    if not _is_chat(visit):
        chunks = [chunk or GenerationChunk(text=token) for token, chunk in reply.tokens]
    else:
        chunks = [chunk for _, chunk in reply.tokens if isinstance(chunk, ChatGenerationChunk)]
    if not reply.generations:
        return chunks
    whole = reply.generations[0]
    # LangChain has added an empty last chunk that is no part of the reply, and will do so again.
    if _is_last(chunks[-1:]) and isinstance(whole, ChatGenerationChunk) and not _is_last([whole]):
        chunks.pop()
    if chunks and "".join(chunk.text for chunk in chunks) == whole.text and _has_calls(chunks) == _has_calls([whole]):
        return chunks
    return [
        _as_chunk(whole) if _is_chat(visit) else GenerationChunk(text=whole.text, generation_info=whole.generation_info)
    ]


def _is_chat(visit: Visit) -> bool:
    return isinstance(visit.owner, BaseChatModel)


def _whole_reply(request: Request, answer: Answer) -> Reply:
    if answer.edit is not None:
        return Reply([_edited(request, answer, answer.edit)])
    if (error := answer.error()) is not None:
        return Reply(tokens=_tokens(answer), error=error)
    result = answer.field("result")
    return Reply(result.generations[0], result.llm_output, _tokens(answer))


def _streamed_reply(request: Request, answer: Answer) -> Reply:
    """A consumer that stopped early may do so again, and then needs no more than the trace has."""
    if answer.outcome == "cancelled" and answer.edit is None:
        return Reply(tokens=_tokens(answer), is_cut_short=True)
    return _whole_reply(request, answer)


def _tokens(answer: Answer) -> list[tuple[Any, Any]]:
    events = (answer.event(position)[1] for position in answer.call.tokens)
    return [(fields["token"], fields.get("chunk")) for fields in events]


def _edited(request: Request, answer: Answer, text: str) -> Generation:
    """Where structured output is wanted, the text is its JSON, and goes where the recorded reply had that."""
    if "messages" not in request.fields:
        return Generation(text=text)
    recorded = answer.field("output") if answer.has("output") else AIMessage("")
    # Some clients take a stream without a reason for its end to be broken off.
    endings = {key: value for key, value in _ENDINGS.items() if key in recorded.response_metadata}
    message = AIMessage(text, response_metadata=endings)
    is_asked_for = "structured_output" in request.fields
    if is_asked_for or (recorded.tool_calls and request.fields["parameters"].get("tool_choice") not in (None, "auto")):
        try:
            data = json.loads(text)
        except ValueError:
            raise Unservable("asked for structured output, so --reply must be JSON") from None
        if recorded.tool_calls:
            message.content, message.tool_calls = "", [recorded.tool_calls[0] | {"args": data}]
        else:
            message.additional_kwargs["parsed"] = data
    return ChatGeneration(message=message)


def _is_last(chunks: list[Any]) -> bool:
    return any(getattr(getattr(chunk, "message", None), "chunk_position", None) for chunk in chunks)


def _has_calls(generations: list[Any]) -> bool:
    messages = [getattr(generation, "message", None) for generation in generations]
    return any(getattr(it, name, None) for it in messages for name in ("tool_calls", "invalid_tool_calls"))


def _unchunked(generation: Any) -> ChatGeneration:
    message = message_chunk_to_message(generation.message)
    return ChatGeneration(message=message, generation_info=generation.generation_info)


def _as_chunk(generation: Any) -> ChatGenerationChunk:
    message = generation.message
    if not isinstance(message, AIMessageChunk):
        calls = [call | {"args": json.dumps(call["args"], default=str)} for call in getattr(message, "tool_calls", ())]
        calls += getattr(message, "invalid_tool_calls", ())
        pieces: Any = [
            {**{key: call[key] for key in ("name", "args", "id")}, "index": at} for at, call in enumerate(calls)
        ]
        shared = {name: value for name, value in vars(message).items() if name != "type" and "tool_call" not in name}
        message = AIMessageChunk(**shared, tool_call_chunks=pieces)
    return ChatGenerationChunk(message=message, generation_info=generation.generation_info)
