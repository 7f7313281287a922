"""Calls that go straight through the OpenAI and Anthropic SDKs. No trace holds their answers."""

from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

from adb._rerun import interception, state
from adb._rerun.state import Rerun


def guard(clients: ModuleType) -> None:
    """Every request of either SDK passes through these two methods, whichever HTTP library is below them."""
    sdk = clients.__name__.partition(".")[0]

    def check(rerun: Rerun, options: object) -> None:
        call = f"{str(getattr(options, 'method', '')).upper()} {str(getattr(options, 'url', '')).partition('?')[0]}"
        if rerun.on_miss != "live":
            rerun.stop(
                f"the {sdk} SDK is called outside any served call ({call}){interception.call_site()}.\n"
                f"No trace holds its answer. Move it into a tool, or allow it with {rerun.voice.policy('live')}."
            )
        if not interception.is_in_live_call():
            rerun.note(f"{call} goes through the {sdk} SDK for real")

    def guarded(request: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(request)
        def checked(client: object, *args: Any, **kwargs: Any) -> Any:
            if (rerun := state.serving()) is not None:
                check(rerun, args[1] if len(args) > 1 else kwargs.get("options"))
            return request(client, *args, **kwargs)

        return checked

    for client in (clients.SyncAPIClient, clients.AsyncAPIClient):
        client.request = guarded(client.request)
