"""Showing how a request differs from the nearest recorded one."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

from adb._rerun import outlines
from adb._rerun.catalog import Call
from adb._rerun.outlines import DICT, ENTRY, LIST, LITERAL, UNKNOWN, Outline
from adb._rerun.requests import Request
from adb._rerun.state import redacted

_COMPARED = 40
"""How many of the likeliest calls are read whole."""
_SHOWN_WHOLE = 16
_MOST_LINES = 60
_ALIGNED_LINES = 1000
_WIDTH = 160


def nearest(request: Request, calls: list[Call]) -> Call | None:
    """Another tool's call is never near. Among the rest, place counts first and then wording."""

    def standing(call: Call) -> tuple[bool, ...]:
        return call.task.route == request.place.route, not call.is_used

    calls = [call for call in calls if request.kind == "model" or call.request.tag == request.outline.tag]
    best = max(map(standing, calls), default=None)
    calls = [call for call in calls if standing(call) == best]
    if best is not None and not best[1]:
        calls.reverse()
    calls.sort(key=lambda call: call.task.indexes != request.place.indexes)
    words = _words(request.outline)

    def likeness(call: Call) -> float:
        other = _words(call.request)
        return len(words & other) / len(words | other)

    return max(calls[:_COMPARED], key=likeness, default=None)


def describe(call: Call) -> str:
    return f"@{call.span['start']}" + (f" in `{call.task.shown}`" if call.task.route else "")


def explain(request: Request, alike: list[Call], near: Call | None) -> str:
    """What the trace has instead, and both requests. `alike` are the calls that asked the very same."""
    # Before lines are clipped, which could leave half a secret. The two traces number their secrets differently.
    asked = _unnumbered(redacted("\n".join(_lines(request.outline))).split("\n"))
    if alike:
        if unused := [call for call in alike if not call.is_used]:
            lead = f"The same was asked only elsewhere, at {describe(unused[0])}:"
        else:
            lead = f"The same was asked {_times(len(alike))}, last at {describe(alike[-1])}, and that is used up:"
    elif near is None:
        lead = f"The trace has no call of {'a model' if request.kind == 'model' else 'it'}. The request:"
    else:
        lead = f"The nearest recorded call is {describe(near)}. Its request (-) and this one (+):"
        return "\n".join([lead, *_abridged(list(_differences(_unnumbered(_lines(near.request)), asked)))])
    return "\n".join([lead, *_abridged([f"  {_clipped(line)}" for line in asked])])


def _unnumbered(lines: Iterable[str]) -> list[str]:
    return [outlines.PLACEHOLDER.sub("[redacted]", line) for line in lines]


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _words(outline: Outline) -> set[str]:
    return {word for line in _lines(outline) for word in line.split()}


def _lines(outline: Outline, label: str = "", indent: str = "") -> Iterator[str]:
    if isinstance(outline, str):
        first, *rest = outline.splitlines(keepends=True) or [""]
        yield f"{indent}{label}{first!r}"
        yield from (f"{indent}{' ' * len(label)}{line!r}" for line in rest)
    elif outline.tag in (LITERAL, UNKNOWN):
        yield f"{indent}{label}{outline.parts[0]}" if outline.tag == LITERAL else f"{indent}{label}<{outline.parts[0]}>"
    elif outline.tag == ENTRY:
        key, value = outline.parts
        yield from _lines(value, f"{key if isinstance(key, str) else ' '.join(_lines(key))}: ", indent)
    else:
        is_bare = outline.tag in (LIST, DICT) and outline.parts
        yield f"{indent}{label}{'' if is_bare else outline.tag}".rstrip()
        for part in outline.parts:
            yield from _lines(part, "· " if outline.tag == LIST else "", indent + "  ")


def _differences(recorded: list[str], live: list[str]) -> Iterator[str]:
    context = _SHOWN_WHOLE if max(len(recorded), len(live)) <= _SHOWN_WHOLE else 3
    start = max(0, _shared(recorded, live) - context)
    old, new = recorded[start : start + _ALIGNED_LINES], live[start : start + _ALIGNED_LINES]
    shown = -start
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context):
        if group[0][1] > shown:
            yield "  …"
        for change, old_from, shown, new_from, new_to in group:
            if change == "equal":
                yield from (f"  {_clipped(line)}" for line in old[old_from:shown])
                continue
            removed, added = old[old_from:shown], new[new_from:new_to]
            shared = [_shared(*pair) for pair in zip(removed, added, strict=False)]
            for sign, lines in (("-", removed), ("+", added)):
                yield from (f"{sign} {_clipped(line, *shared[at : at + 1])}" for at, line in enumerate(lines))
    if shown < len(old):
        yield "  …"


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _clipped(line: str, differs_at: int = 0) -> str:
    """A long line, around the place where it differs."""
    if differs_at > _WIDTH - 40:
        line = f"{line[:30]}…{line[differs_at - 40 :]}"
    return line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…"


def _abridged(lines: list[str]) -> list[str]:
    half = _MOST_LINES // 2
    return lines if len(lines) <= _MOST_LINES else [*lines[:half], f"  … {len(lines) - 2 * half} lines", *lines[-half:]]
