"""Deciding what becomes of each call: it is served, it goes live, or the rerun stops."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from adb import _native
from adb._rerun import drift, interception
from adb._rerun.answers import Answer
from adb._rerun.catalog import Call, Catalog
from adb._rerun.matching import Matcher
from adb._rerun.requests import Request
from adb._rerun.shelf import Unservable
from adb._rerun.state import Rerun
from adb._taps.faults import raise_if_the_programs

T = TypeVar("T")


@contextmanager
def reading(rerun: Rerun) -> Iterator[None]:
    """One thread at a time, and none after a stop. No fault in here may pass for the call's own error."""
    with rerun.lock:
        if rerun.explanation is not None:
            rerun.stop(rerun.explanation)
        try:
            yield
        except _native.RecordError as error:
            rerun.stop(str(error))
        except Exception as error:
            raise_if_the_programs(error)
            rerun.stop(f"{rerun.name} holds a call that adb cannot serve ({error!r}); record it anew")


class Desk:
    def __init__(self, rerun: Rerun) -> None:
        self._rerun = rerun
        with reading(rerun):
            self.catalog = Catalog(rerun.reader)
        self.matcher = Matcher(self.catalog)

    def serve(self, request: Request, prepare: Callable[[Answer], T]) -> T | None:
        """What `prepare` makes of the recorded answer, or None if the call is to be made for real."""
        answer = self.choose(request)
        return None if answer is None else self.give(request, answer, prepare)

    async def aserve(self, request: Request, prepare: Callable[[Answer], T]) -> T | None:
        if (answer := self.choose(request)) is None:
            return None
        await asyncio.sleep(answer.seconds_to_cancel)
        return self.give(request, answer, prepare)

    def choose(self, request: Request) -> Answer | None:
        rerun = self._rerun
        with reading(rerun):
            call = self.matcher.take(request)
            is_nearest = call is None
            if call is None and (call := self._after_miss(request)) is None:
                return None
            if not is_nearest and call.facts.has_secret:
                rerun.note("a recorded request had a secret, so that part of it is not compared")
            if not is_nearest and call.facts.unknown is not None:
                rerun.note(f"a request holds a {call.facts.unknown}, whose contents are not compared")
            if not is_nearest and self.matcher.has_rival(call, request):
                rerun.note(
                    f"{request} was asked the same several times at once, so its answers may come in another order"
                )
            fork = rerun.fork if rerun.fork is not None and rerun.fork.span == call.number else None
            return Answer(
                self.catalog.shelf, call, is_nearest=is_nearest, edit=None if fork is None else fork.values[0]
            )

    def give(self, request: Request, answer: Answer, prepare: Callable[[Answer], T]) -> T | None:
        rerun, call = self._rerun, answer.call
        with reading(rerun):
            try:
                prepared = prepare(answer)
            except Unservable as reason:
                self.lack(request, call, str(reason))
                return None
            if prepared is None:
                return None
            rerun.served += 1
            _use_inner_calls(call)
            for flaw in sorted(answer.notes.flaws):
                rerun.note(f"the answer for the {request.kind} `{request.name}` {flaw}")
            if answer.edit is not None:
                rerun.reach_fork()
        how = "edited" if answer.edit is not None else "nearest" if answer.is_nearest else "same"
        _native.event("served", request.name, {"position": call.span["start"], "how": how}, span=request.span)
        return prepared

    def lack(self, request: Request, call: Call, reason: str) -> None:
        """Returns only if the call is to be made for real."""
        if self._rerun.on_miss != "live":
            self.stop_for(request, call, reason)
        self._rerun.note(f"{request} runs for real, since the recorded call at @{call.span['start']} {reason}")

    def stop_for(self, request: Request, call: Call, reason: str) -> NoReturn:
        self._stop(request, f"The recorded call at {drift.describe(call)} {reason}.", has_nearest=False)

    def _after_miss(self, request: Request) -> Call | None:
        rerun = self._rerun
        if rerun.on_miss == "live":
            rerun.say(f"{rerun.name} has no answer for {request}, so it runs for real")
            return None
        alike = self.matcher.alike(request)
        near = drift.nearest(request, alike or self.catalog.calls(request.kind))
        if rerun.on_miss == "stop" or near is None:
            self._stop(request, drift.explain(request, alike, near), has_nearest=near is not None)
        rerun.say(f"{request} gets the answer to the nearest recorded request, at {drift.describe(near)}")
        self.matcher.use(near, request)
        return near

    def _stop(self, request: Request, details: str, *, has_nearest: bool) -> NoReturn:
        voice = self._rerun.voice
        remedies = [f"{voice.live_tool(request.name)} runs this tool for real"] * (request.kind == "tool")
        remedies += [f"{voice.policy('live')} makes every such call for real"] * (self._rerun.on_miss != "live")
        remedies += [f"{voice.policy('nearest')} serves the nearest answer"] * has_nearest
        lead = f"{self._rerun.name} has no answer for {request}{interception.call_site()}."
        self._rerun.stop(f"{lead}\n{details}\nTo go on: {'; '.join(remedies) or 'record it anew'}.")


def _use_inner_calls(call: Call) -> None:
    """They will not be made. But a store may embed what is written to it again."""
    waiting = list(call.inner)
    while waiting:
        inner = waiting.pop()
        inner.is_used |= inner.span["kind"] != "embedding"
        waiting += inner.inner
