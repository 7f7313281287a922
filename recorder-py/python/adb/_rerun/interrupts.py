"""A served tool's calls of `interrupt()`. They are really made, so the run pauses and resumes as it did."""

from dataclasses import dataclass
from typing import Any

from adb._rerun import outlines, secrets
from adb._rerun.answers import Answer
from adb._rerun.catalog import Call, Catalog
from adb._rerun.objects import Rebuilder
from adb._rerun.shelf import Unservable, is_object
from adb._rerun.state import redacted


@dataclass
class Questions:
    answered: list[Any]
    """The `Interrupt`s of the tool's earlier attempts."""
    answers: list[Any]
    """All that its task had been answered, in order."""
    open: Any
    """The one that ended this attempt, if any did."""

    def ask_answered(self) -> str | None:
        """Returns how today's answers differ, if they do."""
        from langgraph.config import get_config

        for question in self.answered:
            _ask(question)
        today = get_config()["configurable"]["__pregel_scratchpad"].resume if self.answered else []
        for recorded, live in zip(self.answers, today, strict=False):
            if not secrets.fits(outlines.outline(recorded), outlines.outline(live)):
                return f"was resumed with {recorded!r:.200}, and this one with {redacted(repr(live)):.200}"
        return None

    def ask_open(self) -> None:
        _ask(self.open)


def asked_by(catalog: Catalog, answer: Answer) -> Questions | None:
    """Each attempt of a node runs its tools from their start, so an attempt repeats the earlier ones' questions."""
    call = answer.call
    earlier = (it for it in catalog.interrupted_tools.get(call.task.id, ()) if it.number <= call.number)
    attempts = [it for it in earlier if it.request == call.request and _turn(it) == _turn(call)]
    if not attempts:
        return None
    # A run that goes on without an answer is asked the same again.
    questions = {len(_answers(catalog, it)): _question(it, answer) for it in attempts}
    answers = _answers(catalog, call)
    unanswered = questions.pop(len(answers), None)
    return Questions(list(questions.values()), answers, unanswered)


def _ask(question: Any) -> None:
    from langgraph.types import interrupt

    schema = getattr(question, "response_schema", None)
    interrupt(question.value, **({"response_schema": schema} if isinstance(schema, dict) else {}))


def _turn(call: Call) -> int:
    """How often its task had already asked the same."""
    return sum(it.number < call.number and it.request == call.request for it in call.task.calls)


def _question(attempt: Call, answer: Answer) -> Any:
    error = answer.event(attempt.span["end"] or 0)[1].get("error")
    if not (isinstance(error, Exception) and error.args and len(error.args[0]) == 1):
        raise Unservable("was interrupted, but not by `interrupt()`")
    return error.args[0][0]


def _answers(catalog: Catalog, call: Call) -> list[Any]:
    """A task writes down its answers each time that it takes one."""
    end = None if call.task.span is None else call.task.span["end"]
    writes = catalog.shelf.event(end)[1].get("writes") if end else None
    if not (end and writes and is_object(writes)):
        return []
    pairs = (catalog.shelf.object(write[1], end).items for write in catalog.shelf.object(writes[1], end).items)
    taken = [value for channel, value in pairs if channel == "__resume__"]
    return list(Rebuilder(catalog.shelf, end).value(taken[-1])) if taken else []
