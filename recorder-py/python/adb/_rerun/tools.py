"""Serving tools."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from adb._edits import parse_value
from adb._rerun import effects, interrupts, message_ids, requests
from adb._rerun.answers import Answer
from adb._rerun.desk import reading
from adb._rerun.interception import Visit
from adb._rerun.requests import Request
from adb._rerun.shelf import Unservable
from adb._rerun.state import Rerun

_LONG_ID = 16


@dataclass
class _Outcome:
    """What a tool did, in the order in which it is done again."""

    answer: Answer
    output: object = None
    error: Exception | None = None
    questions: "interrupts.Questions | None" = None
    done: list[effects.Effect] = field(default_factory=list)


def run(rerun: Rerun, visit: Visit) -> Any:
    request = _request(rerun, visit)
    outcome = None if request is None else rerun.desk.serve(request, partial(_prepare, rerun, request))
    if request is None or outcome is None:
        return visit.run_live()
    _ask_again(rerun, request, outcome)
    for effect in outcome.done:
        effect.apply()
    return _finish(rerun, visit, request, outcome)


async def arun(rerun: Rerun, visit: Visit) -> Any:
    request = _request(rerun, visit)
    outcome = None if request is None else await rerun.desk.aserve(request, partial(_prepare, rerun, request))
    if request is None or outcome is None:
        return await visit.arun_live()
    _ask_again(rerun, request, outcome)
    for effect in outcome.done:
        await effect.aapply()
    return _finish(rerun, visit, request, outcome)


def _request(rerun: Rerun, visit: Visit) -> Request | None:
    """None if the tool is to run for real."""
    name = visit.owner.name
    rerun.tools_called.add(name)
    if name not in rerun.live_tools:
        return next(iter(requests.of(rerun, visit, "tool")), None)
    with reading(rerun):
        rerun.note(f"the tool `{name}` runs for real")
        if rerun.fork is not None and rerun.desk.catalog.spans[rerun.fork.span]["name"] == name:
            rerun.stop(f"the fork changes the result of `{name}`, so leave out {rerun.voice.live_tool(name)}")
    return None


def _prepare(rerun: Rerun, request: Request, answer: Answer) -> _Outcome | None:
    if answer.edit is not None:
        return _Outcome(answer, parse_value(answer.edit))
    if answer.call.runs_a_graph:
        rerun.note(f"the tool `{request.name}` runs a graph, so its code runs and the calls in it are served")
        return None
    if answer.raised_through() == "_to_args_and_kwargs":
        raise Unservable("never ran, since the tool then refused these arguments")
    if answer.call.id is not None and "tool_call_id" in request.fields:
        answer.notes.renamed[answer.call.id] = request.fields["tool_call_id"]
    # A thread's id is often random, and names a store's namespace. A short one could be any text.
    if len(answer.call.task.thread or "") >= _LONG_ID and request.place.thread not in (None, "None"):
        answer.notes.renamed[answer.call.task.thread] = request.place.thread
    outcome = _Outcome(answer, questions=interrupts.asked_by(rerun.desk.catalog, answer))
    outcome.done = effects.read(answer)
    if answer.outcome != "interrupted":
        outcome.error = answer.error()
        outcome.output = None if outcome.error is not None else answer.field("output")
    message_ids.renew(rerun.desk.catalog, answer, request.place)
    if answer.call.task.setting != request.place.setting:
        rerun.note("the run's context or config is not the recorded one, so what tools answered then may not hold")
    if answer.call.injected != request.fields.get("injected_digest"):
        rerun.note(f"the tool `{request.name}` has other injected arguments, so what it answered then may not hold")
    return outcome


def _ask_again(rerun: Rerun, request: Request, outcome: _Outcome) -> None:
    """The tool's result holds only if its interrupts get the same answers."""
    if outcome.questions is None or (difference := outcome.questions.ask_answered()) is None:
        return
    if rerun.on_miss != "nearest":
        # The answers have been taken, so it is too late to run the tool for real.
        rerun.desk.stop_for(request, outcome.answer.call, difference)
    rerun.note(f"{request} is served although the recorded call {difference}")


def _finish(rerun: Rerun, visit: Visit, request: Request, outcome: _Outcome) -> Any:
    if outcome.answer.outcome == "interrupted" and outcome.answer.edit is None:
        if outcome.questions is not None:
            outcome.questions.ask_open()
        rerun.desk.stop_for(request, outcome.answer.call, "was interrupted there, and this one is not")
    if outcome.error is not None:
        raise outcome.error
    # A message that has its artifact already passes through LangChain as it is.
    return (outcome.output, None) if visit.owner.response_format == "content_and_artifact" else outcome.output
