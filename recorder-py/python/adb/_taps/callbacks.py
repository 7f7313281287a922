"""LangChain's callbacks: chains, models, tools, retrievers and custom events."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, Literal

import langchain_core
from langchain_core.callbacks.base import BaseCallbackHandler

from adb import _native
from adb._taps import callers, listeners, outcomes, quiet, retrievers, settings, tool_writes, traced, turns
from adb._taps.credentials import without_credentials
from adb._taps.like_importlib_bootstrap import Watch
from adb._taps.patches import Patches, find

if TYPE_CHECKING:
    from uuid import UUID

    from adb._taps.like_importlib_bootstrap import Visit

_TOOL_RUNNERS = ("BaseTool.run", "BaseTool.arun")

_handled_errors: dict[int, BaseException] = {}
"""What a tool has raised and handled, until its call ends."""

_real_prompts: dict[int, tuple[object, object]] = {}
"""The messages that a model is about to get, by the identity of the list that callbacks get instead."""


def tap_config(patches: Patches, config: ModuleType) -> None:
    if (variable := find(config, "var_child_runnable_config", "in which tool a line runs")) is not None:
        _native.follow_config(variable)
    turns.tap(patches, config)


def tap_managers(patches: Patches, context: ModuleType) -> None:
    # As the variable's default, the handler reaches every thread. Naming its class keeps a config that was
    # copied, or kept from an earlier recording, from getting a second one.
    hooks = context._configure_hooks
    variable = ContextVar("adb_callbacks", default=Handler())  # noqa: B039
    context.register_configure_hook(variable, True, Handler)
    (hook,) = (hook for hook in hooks if hook[0] is variable)
    patches.on_undo(lambda: hooks.remove(hook))
    traced.tap_tracer(patches, sys.modules["langchain_core.tracers.langchain"])


def tap_prompts(patches: Patches, chat_models: ModuleType) -> None:
    """Callbacks get a prompt whose images and files are rewritten for LangSmith; the trace gets the real one."""

    def format_for_tracing(messages: object, *_args: object, **_kwargs: object) -> Visit:
        def formatted(rewritten: object, error: BaseException | None) -> None:
            if error is None:
                _real_prompts[id(rewritten)] = (rewritten, messages)

        return None, formatted

    # Early versions rewrite nothing.
    if hasattr(chat_models, "_format_for_tracing") or not langchain_core.__version__.startswith("0."):
        patches.observe_seam(chat_models, "_format_for_tracing", "prompts as models get them", format_for_tracing)
        patches.on_undo(_real_prompts.clear)


def tap_tools(patches: Patches, tools: ModuleType) -> None:
    """A tool that handles its own error tells callbacks only that it has ended."""

    def handle(e: BaseException, *_args: object, **_kwargs: object) -> None:
        manager = callers.variable("run_manager", *_TOOL_RUNNERS)
        if (run_id := quiet.attribute(manager, "run_id")) is not None:
            _handled_errors[outcomes.chain_key(run_id)] = e

    for name in ("_handle_tool_error", "_handle_validation_error"):
        patches.observe_seam(tools, name, "the errors that tools handle themselves", handle)
    patches.on_undo(_handled_errors.clear)
    patches.on_undo(tool_writes.forget)


def _guarded(callback: Callable[..., None]) -> Callable[..., None]:
    """LangChain would log a callback's exception to the program's own handlers."""
    return Watch(f"LangChain's {callback.__name__}", callback).around(lambda *_args, **_kwargs: None)


class Handler(BaseCallbackHandler):
    """Has no state. It must never define `tap_output_iter`, which would switch models to streaming."""

    run_inline = True
    raise_error = True
    """Only what a signal handler of the program's raises gets past the guard, and LangChain must not drop that."""

    @_guarded
    def on_chain_start(self, serialized: Any, inputs: Any, *, run_id: UUID, **details: Any) -> None:
        name, fields = _name(serialized, details), {"input": inputs, **traced.fields(run_id)}
        _native.begin("chain", name, fields, parent=details.get("parent_run_id"), run_id=run_id)

    @_guarded
    def on_chain_end(self, outputs: Any, *, run_id: UUID, **details: Any) -> None:
        fields = {"output": outputs, **traced.fields(run_id)}
        # A chain that streams its input knows it only at its end.
        if details.get("inputs") is not None:
            fields["input"] = details["inputs"]
        _native.end(run_id, "done", fields)

    @_guarded
    def on_chain_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if (run := outcomes.runs_awaiting_error.pop(outcomes.chain_key(run_id), None)) is not None:
            outcomes.end_by(run, error, {})
        _end_call(run_id, error)

    @_guarded
    def on_chat_model_start(self, serialized: Any, messages: Any, *, run_id: UUID, **details: Any) -> None:
        (prompt,) = messages
        _, prompt = _real_prompts.pop(id(prompt), (None, prompt))
        _begin_model(serialized, {"messages": prompt}, run_id, details)

    @_guarded
    def on_llm_start(self, serialized: Any, prompts: Any, *, run_id: UUID, **details: Any) -> None:
        _begin_model(serialized, {"prompts": prompts}, run_id, details)

    @_guarded
    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **details: Any) -> None:
        fields = {"token": token} if chunk is None else {"token": token, "chunk": chunk}
        _native.event("llm_token", "", fields, span=run_id)

    @_guarded
    def on_llm_end(self, response: Any, *, run_id: UUID, **details: Any) -> None:
        _native.end(run_id, "done", _reply(response))

    @_guarded
    def on_llm_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        _end_call(run_id, error)

    @_guarded
    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **details: Any) -> None:
        arguments = details.get("inputs")
        fields = {"args": input_str if arguments is None else arguments}
        # LangChain tells callbacks a tool's name but not the tool, and early versions not the call's id.
        tool, given, config, own_id = callers.variables(
            ("self", "tool_input", "config", "tool_call_id"), *_TOOL_RUNNERS
        )
        call_id = details.get("tool_call_id", own_id)
        if call_id is not None:
            fields["tool_call_id"] = call_id
        if injected := settings.of_tool(given, arguments, call_id):
            fields["injected_digest"] = injected
        if tool is not None:
            fields["class"] = ".".join((quiet.text(quiet.module_of(type(tool))), quiet.qualified_name_of(type(tool))))
            if arguments is None and (parameter := _first_parameter(tool)) is not None:
                fields["parameter"] = parameter
        # A model calls a tool by its own name, whatever the run is named.
        name = _name(serialized, details if serialized is None else {})
        _begin_call("tool", name, fields, run_id, details)
        tool_writes.begin(outcomes.chain_key(run_id), config)

    @_guarded
    def on_tool_end(self, output: Any, *, run_id: UUID, **details: Any) -> None:
        tool_writes.end(outcomes.chain_key(run_id), run_id)
        error = _handled_errors.pop(outcomes.chain_key(run_id), None)
        _native.end(run_id, "done", {"output": output} if error is None else {"output": output, "error": error})

    @_guarded
    def on_tool_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        tool_writes.end(outcomes.chain_key(run_id), run_id)
        _end_call(run_id, error)

    @_guarded
    def on_retriever_start(self, serialized: Any, query: str, *, run_id: UUID, **details: Any) -> None:
        fields = {"query": query, "parameters": settings.of_retriever()}
        span = _begin_call("retriever", _name(serialized, details), fields, run_id, details)
        retrievers.spans[outcomes.chain_key(run_id)] = span

    @_guarded
    def on_retriever_end(self, documents: Any, *, run_id: UUID, **details: Any) -> None:
        retrievers.spans.pop(outcomes.chain_key(run_id), None)
        _native.end(run_id, "done", {"output": documents})

    @_guarded
    def on_retriever_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        retrievers.spans.pop(outcomes.chain_key(run_id), None)
        _end_call(run_id, error)

    @_guarded
    def on_custom_event(self, name: str, data: Any, **details: Any) -> None:
        _native.event("custom_event", name, {"data": data})

    @_guarded
    def on_retry(self, retry_state: Any, *, run_id: UUID, **details: Any) -> None:
        fields = {"attempt": retry_state.attempt_number}
        if retry_state.outcome is not None and retry_state.outcome.failed:
            fields["error"] = retry_state.outcome.exception()
        _native.event("callback", "on_retry", fields, span=run_id)

    @_guarded
    def on_agent_action(self, action: Any, *, run_id: UUID, **details: Any) -> None:
        _native.event("callback", "on_agent_action", {"data": action}, span=run_id)

    @_guarded
    def on_agent_finish(self, finish: Any, *, run_id: UUID, **details: Any) -> None:
        _native.event("callback", "on_agent_finish", {"data": finish}, span=run_id)

    @_guarded
    def on_text(self, text: str, *, run_id: UUID, **details: Any) -> None:
        _native.event("callback", "on_text", {"data": text}, span=run_id)

    @_guarded
    def on_stream_event(self, event: Any, *, run_id: UUID, **details: Any) -> None:
        _native.event("callback", "on_stream_event", {"data": event}, span=run_id)


def _name(serialized: object, details: dict[str, Any]) -> str:
    if given := quiet.text(details.get("name")):
        return given
    described = quiet.entries(serialized)
    names = (described.get("name"), *quiet.items(described.get("id"))[-1:])
    return next(filter(None, map(quiet.text, names)), "unnamed")


def _begin_model(serialized: Any, fields: dict[str, object], run_id: UUID, details: dict[str, Any]) -> None:
    parameters = quiet.entries(details.get("invocation_params"))
    parameters |= {name: value for name, value in settings.of_model().items() if parameters.get(name) is None}
    _native.note_secrets(parameters)
    parameters = without_credentials(parameters)
    if (tools := parameters.pop("tools", None)) is not None:
        fields["tools"] = tools
    fields["parameters"] = parameters
    if (wanted := quiet.entries(details.get("options")).get("ls_structured_output_format")) is not None:
        fields["structured_output"] = wanted
    if path := quiet.items(quiet.entries(serialized).get("id")):
        fields["class"] = ".".join(path)
    _begin_call("model", _name(serialized, details), fields, run_id, details)


def _begin_call(
    kind: Literal["model", "tool", "retriever"],
    name: str,
    fields: dict[str, Any],
    run_id: UUID,
    details: dict[str, Any],
) -> int:
    if (turn := turns.current()) is not None:
        fields["turn"] = turn
    span = _native.begin(kind, name, fields, parent=details.get("parent_run_id"), run_id=run_id)
    if listeners.on_call is not None:
        listeners.on_call(kind, name, fields, run_id)
    return span


def _reply(response: Any) -> dict[str, object]:
    fields: dict[str, object] = {}
    usage = None
    if generations := [
        one for choices in quiet.items(quiet.field(response, "generations")) for one in quiet.items(choices)
    ]:
        if (message := quiet.attribute(generations[0], "message")) is not None:
            fields["output"] = message
            usage = quiet.attribute(message, "usage_metadata")
        else:
            fields["output"] = quiet.field(generations[0], "text")
    if usage is None:
        usage = quiet.entries(quiet.attribute(response, "llm_output")).get("token_usage")
    if usage is not None:
        fields["usage"] = usage
    fields["result"] = response
    return fields


def _end_call(run_id: UUID, error: BaseException) -> None:
    outcome = outcomes.outcome_of(error)
    fields = {"output": quiet.arguments_of(error)[0]} if outcome == "done" else {"error": error}
    if quiet.name_of(type(error)) == "ValidationError" and quiet.comes_from(type(error), "pydantic_core."):
        fields["title"] = error.title  # type: ignore[attr-defined]
    _native.end(run_id, outcome, fields | traced.fields(run_id))


def _first_parameter(tool: object) -> str | None:
    """The name under which a tool gets the bare text that it was called with, as in `tool.args`."""
    if quiet.is_a(schema := quiet.attribute(tool, "args_schema"), type):
        return next(iter(quiet.entries(quiet.namespace_of(schema).get("__pydantic_fields__"))), None)
    run = quiet.namespace_of(quiet.definer(type(tool), "_run") or object).get("_run")
    return run.__code__.co_varnames[1] if type(run) is FunctionType and run.__code__.co_argcount > 1 else "tool_input"
