"""Comparing a live request with a recorded one that has placeholders where its secrets were."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Generic, TypeVar

from adb._rerun.outlines import PLACEHOLDER, Outline

T = TypeVar("T")

# A private key's lines are left empty.
_SECRET = re.compile(r"(?<=-----\n)\[redacted:\d+\]\n*|\[redacted:\d+\]")

Mask = tuple[tuple[int, int, int], ...]
"""For each text that has secrets: its number, and how much of it comes before the first and after the last."""


class SecretIndex(Generic[T]):
    """Finds the recorded outlines that a live one fits, by all that lies around their secrets."""

    def __init__(self) -> None:
        self._masks: dict[int, set[Mask]] = defaultdict(set)
        self._entries: dict[int, list[tuple[Outline, T]]] = defaultdict(list)

    def add(self, recorded: Outline, entry: T) -> None:
        texts = list(_texts(recorded))
        split = ((number, _SECRET.split(text)) for number, text in enumerate(texts) if "[redacted:" in text)
        mask = tuple((number, len(pieces[0]), len(pieces[-1])) for number, pieces in split if len(pieces) > 1)
        self._masks[len(texts)].add(mask)
        self._entries[_key(texts, mask)].append((recorded, entry))

    def fitting(self, live: Outline) -> list[T]:
        texts = list(_texts(live))
        likely = (pair for mask in self._masks.get(len(texts), ()) for pair in self._entries.get(_key(texts, mask), ()))
        return [entry for recorded, entry in likely if fits(recorded, live)]


def _texts(outline: Outline) -> Iterator[str]:
    waiting = [outline]
    while waiting:
        if isinstance(part := waiting.pop(), str):
            yield part
        else:
            waiting += part.parts


def _key(texts: list[str], mask: Mask) -> int:
    masked = list(texts)
    for number, before, after in mask:
        masked[number] = texts[number][:before] + texts[number][len(texts[number]) - after :]
    return hash((mask, *masked))


def fits(recorded: Outline, live: Outline) -> bool:
    """Whether the live one could be what was recorded, before its secrets were replaced."""
    if isinstance(recorded, str) or isinstance(live, str):
        return recorded == live or (isinstance(recorded, str) and isinstance(live, str) and _fits_text(recorded, live))
    is_alike = recorded.tag == live.tag and len(recorded.parts) == len(live.parts)
    return is_alike and (recorded == live or all(map(fits, recorded.parts, live.parts)))


def _fits_text(recorded: str, live: str) -> bool:
    """Each placeholder stands for one word, a private key or an environment variable. Alone, it is any text."""
    before, *pieces = _SECRET.split(recorded)
    if not pieces or not live.startswith(before):
        return False
    if PLACEHOLDER.fullmatch(recorded):
        return True
    at = len(before)
    for number, piece in enumerate(pieces, 1):
        phrases = (len(value) for value in _phrases(len(os.environ)) if live.startswith(value, at))
        free_from = at + max(phrases, default=1)
        end = len(live) - len(piece) if number == len(pieces) else live.find(piece, free_from)
        if end < free_from or not live.startswith(piece, end):
            return False
        if re.search(r"[^\w+/=\n]" if before.endswith("-----\n") else r"\s", live[free_from:end]):
            return False
        at, before = end + len(piece), piece
    return True


@lru_cache(maxsize=1)
def _phrases(_count: int) -> list[str]:
    """The environment's values that have spaces, read again when it has grown."""
    return [value for value in os.environ.values() if " " in value]
