"""Serving retrievers and embedding models."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from adb import _native
from adb._rerun import requests
from adb._rerun.answers import Answer
from adb._rerun.interception import Visit
from adb._rerun.objects import REDACTED
from adb._rerun.requests import Request
from adb._rerun.shelf import Unservable
from adb._rerun.state import Rerun
from adb._taps import embeddings
from adb._taps.like_importlib_bootstrap import reset

Delivery = Callable[[], Any]
"""Returns the recorded output, or raises the recorded error."""


def retrieve(rerun: Rerun, visit: Visit) -> Any:
    found = [rerun.desk.serve(request, _delivery) for request in requests.of(rerun, visit, "retriever")]
    return deliver() if (deliver := next(filter(None, found), None)) else visit.run_live()


async def aretrieve(rerun: Rerun, visit: Visit) -> Any:
    found = [await rerun.desk.aserve(request, _delivery) for request in requests.of(rerun, visit, "retriever")]
    return deliver() if (deliver := next(filter(None, found), None)) else await visit.arun_live()


def embed(method: str, rerun: Rerun, visit: Visit) -> Any:
    # What a live model asks of another is part of its own call, as it is in a trace.
    if embeddings.is_inside():
        return visit.call()
    return (_aembed if method.startswith("a") else _embed)(rerun, method, visit)


def _embed(rerun: Rerun, method: str, visit: Visit) -> Any:
    with _recorded(method, visit) as (request, results):
        deliver = rerun.desk.serve(request, partial(_vectors, method, request))
        results.append(visit.run_live() if deliver is None else deliver())
    return results[0]


async def _aembed(rerun: Rerun, method: str, visit: Visit) -> Any:
    with _recorded(method, visit) as (request, results):
        deliver = await rerun.desk.aserve(request, partial(_vectors, method, request))
        results.append(await visit.arun_live() if deliver is None else deliver())
    return results[0]


@contextmanager
def _recorded(method: str, visit: Visit) -> Iterator[tuple[Request, list[Any]]]:
    """A served call never reaches the tap, so this records it. The result is to be put in the list."""
    fields = embeddings.request(method, visit.owner, visit.args, visit.kwargs)
    request = Request("embedding", type(visit.owner).__name__, fields)
    results: list[Any] = []
    variables, end = embeddings.begin(method, visit.owner, fields)
    request.span = variables[_native.SPAN]
    tokens = [variable.set(value) for variable, value in variables.items()]
    try:
        yield request, results
    except BaseException as error:
        end(None, error)
        raise
    finally:
        for token in tokens:
            reset(token)
    end(results[0], None)


def _delivery(answer: Answer) -> Delivery:
    if (error := answer.error()) is None:
        output = answer.field("output")
        return lambda: output

    def fail() -> None:
        raise error

    return fail


def _vectors(method: str, request: Request, answer: Answer) -> Delivery:
    if not isinstance(request.fields["texts"], list | tuple):
        raise Unservable("was given no list, so its texts were not recorded")
    if not answer.has("vectors"):
        return _delivery(answer)
    packed = answer.field("vectors")
    if REDACTED in answer.notes.flaws:
        raise Unservable("gave a vector that was taken for a secret")
    if len(packed) != len(request.fields["texts"]):
        raise Unservable(f"embedded {len(packed)} texts")
    vectors = [[number for (number,) in struct.iter_unpack(f"<{chr(it[0])}", it[1:])] for it in packed]
    return lambda: vectors[0] if embeddings.is_query(method) else vectors
