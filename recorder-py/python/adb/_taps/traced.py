"""What LangSmith has been sent, read from its tracer and its client. adb itself asks LangSmith nothing.

A link to a run has the ids of its workspace and its project, which tracing alone never learns. They are recorded
when the program looks a project up.
"""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from uuid import UUID

from adb import _native
from adb._taps import outcomes, quiet

if TYPE_CHECKING:
    from adb._taps.like_importlib_bootstrap import Visit
    from adb._taps.patches import Patches

_SUBJECT = "where runs are in LangSmith"
_CLOUD = "api.smith.langchain.com"

_sent: dict[int, dict[str, object]] = {}
"""The chains that LangSmith has and that the trace does not say so of yet."""


def tap_tracer(patches: Patches, tracers: ModuleType) -> None:
    patches.observe_seam(tracers.LangChainTracer, "_persist_run_single", _SUBJECT, _send)
    patches.on_undo(_sent.clear)
    for name in ("read_project", "create_project"):
        patches.observe(tracers.Client, name, _SUBJECT, _look_up)


def fields(run_id: object) -> dict[str, object]:
    """What a chain's event has to add. LangSmith's tracer may hear of a chain before adb does, or after."""
    sent = _sent.pop(outcomes.chain_key(run_id), None) if _sent else None
    return {} if sent is None else {"langsmith": sent}


def _send(tracer: object, run: object, *_args: object, **_kwargs: object) -> Visit:
    is_disabled = quiet.entries(quiet.attribute(run, "extra")).get("__disabled") is True
    # A replica has other ids, in other projects.
    if is_disabled or quiet.items(quiet.attribute(run, "replicas")):
        return None
    if quiet.text(quiet.attribute(run, "run_type")) != "chain":
        return None
    client, run_id = quiet.attribute(tracer, "client"), quiet.attribute(run, "id")
    rate = quiet.attribute(client, "tracing_sample_rate")

    def sent(_result: object, error: BaseException | None) -> None:
        if error is None:
            _sent[outcomes.chain_key(run_id)] = {
                "run_id": _id(run_id),
                "project": quiet.text(quiet.attribute(run, "session_name")) or None,
                "host": _host(client),
                "sampled": type(rate) is float and rate < 1,
            }

    return None, sent


def _look_up(client: object, *_args: object, **_kwargs: object) -> Visit:
    def found(project: object, error: BaseException | None) -> None:
        if error is None and (host := _host(client)) is not None:
            workspace, own = (_id(quiet.attribute(project, name)) for name in ("tenant_id", "id"))
            name = quiet.text(quiet.attribute(project, "name"))
            data = {"project": name, "host": host, "url": f"{host}/o/{workspace}/projects/p/{own}"}
            _native.event("callback", "langsmith_project", {"data": data})

    return None, found


def _id(value: object) -> str:
    return str(UUID(int=quiet.field(value, "int")))


def _host(client: object) -> str | None:
    """Where the web pages are. The client's own answer takes a DNS query."""
    if given := quiet.text(quiet.attribute(client, "_web_url")):
        return given
    api = urlsplit(quiet.text(quiet.attribute(client, "api_url")))
    server = api.netloc.rpartition("@")[2]
    if api.hostname in ("localhost", "127.0.0.1", "::1"):
        return "http://localhost"
    if api.path.endswith(("/api", "/api/v1")) and not server.endswith(_CLOUD):
        return f"{api.scheme}://{server}{api.path.rpartition('/api')[0]}"
    return f"https://{server.removesuffix(_CLOUD)}smith.langchain.com" if server.endswith(_CLOUD) else None
