"""Finding the recorded call that a live one repeats."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from adb._rerun import outlines, places
from adb._rerun.catalog import Call, Catalog
from adb._rerun.requests import Request
from adb._rerun.secrets import SecretIndex

_WEIGHED = 2000
"""How many unused calls with one request are weighed against each other. Parallel tasks begin roughly in order."""
_RIVALS = 4


class _Likeness(NamedTuple):
    """What tells apart the calls that one node made with one request, by the weightiest sign first."""

    inputs: bool = True
    setting: bool = True
    thread: bool = True
    call_id: bool = True
    indexes: bool = True
    turn: bool = True
    run: bool = True


class _Group:
    """The calls that asked the same."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.routes: set[tuple[str, ...]] = set()
        self._first_unused = 0

    def unused(self) -> Iterable[Call]:
        while self._first_unused < len(self.calls) and self.calls[self._first_unused].is_used:
            self._first_unused += 1
        later = (self.calls[index] for index in range(self._first_unused, len(self.calls)))
        return (call for call in later if not call.is_used)


class Matcher:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._groups: dict[str, dict[outlines.Node, _Group]] = {}
        self._with_secrets: SecretIndex[_Group] = SecretIndex()
        # A live run keeps to the recorded one that first answered it, so two that are alike cannot swap halfway.
        self._twins: WeakKeyDictionary[Any, object] = WeakKeyDictionary()
        self._claimed: set[object] = set()

    def take(self, request: Request) -> Call | None:
        """The recorded call that has the same request and place, and is next in turn."""
        groups = self._groups_for(request)
        is_only = len(groups) == 1 and len(groups[0].calls) == 1
        routes = {route for group in groups for route in group.routes}
        route = request.place.route
        if route not in routes and len(routes) == 1 and _has_moved(min(routes), request.place):
            (route,) = routes
        unused = heapq.merge(*(group.unused() for group in groups), key=lambda call: call.number)
        best: Call | None = None
        best_likeness: tuple[bool, ...] = ()
        for call in islice((call for call in unused if call.task.route == route), _WEIGHED):
            likeness = _Likeness() if is_only else self._likeness(call, request)
            if (likeness.inputs or likeness.indexes) and likeness > best_likeness:
                best, best_likeness = call, likeness
            if all(likeness):
                break
        if best is not None:
            self.use(best, request)
        return best

    def use(self, call: Call, request: Request) -> None:
        call.is_used = True
        if request.place.run is not None:
            self._claimed.add(self._twins.setdefault(request.place.run, call.task.run))

    def alike(self, request: Request) -> list[Call]:
        """Every recorded call that asked the same, used or not."""
        return [call for group in self._groups_for(request) for call in group.calls]

    def has_rival(self, call: Call, request: Request) -> bool:
        """Whether another recorded call went on beside this one, and would have done as well."""
        others = (other for group in self._groups_for(request) for other in islice(group.unused(), _RIVALS))
        beside = (
            other for other in others if other.span["start"] < (call.span["end"] or 0) and other.task is call.task
        )
        return any(self._likeness(other, request) == self._likeness(call, request) for other in beside)

    def _likeness(self, call: Call, request: Request) -> _Likeness:
        recorded, live = call.task, request.place
        twin = None if live.run is None else self._twins.get(live.run)
        return _Likeness(
            recorded.inputs == live.inputs,
            (recorded.setting, call.injected) == (live.setting, request.fields.get("injected_digest")),
            recorded.thread == live.thread,
            call.id == request.fields.get("tool_call_id"),
            recorded.indexes == live.indexes,
            call.turn == request.fields.get("turn"),
            recorded.run not in self._claimed if twin is None else recorded.run == twin,
        )

    def _groups_for(self, request: Request) -> list[_Group]:
        if request.kind not in self._groups:
            groups: dict[outlines.Node, _Group] = defaultdict(_Group)
            for call in self._catalog.calls(request.kind):
                group = groups[call.request]
                if not group.calls and call.facts.has_secret:
                    self._with_secrets.add(call.request, group)
                group.calls.append(call)
                group.routes.add(call.task.route)
            self._groups[request.kind] = groups
        same = self._groups[request.kind].get(request.outline)
        return self._with_secrets.fitting(request.outline) if same is None else [same]


def _has_moved(route: tuple[str, ...], live: places.LivePlace) -> bool:
    """Whether a recorded node was renamed, or moved into or out of a subgraph. One that is still there may yet ask."""
    return route[-1:] == live.route[-1:] or not route or route[-1] not in live.nodes
