"""Calls that go straight through the OpenAI and Anthropic SDKs. No trace holds their answers."""

from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

from adb._rerun import interception
from adb._rerun.state import Rerun


def guard(rerun: Rerun, clients: ModuleType) -> None:
    """Every request of either SDK passes through these two methods, whichever HTTP library is below them."""
    sdk = clients.__name__.partition(".")[0]

    def check(options: object) -> None:
        call = f"{str(getattr(options, 'method', '')).upper()} {str(getattr(options, 'url', '')).partition('?')[0]}"
        if rerun.on_miss != "live":
            rerun.stop(
                f"the program calls the {sdk} SDK itself ({call}){interception.call_site()}, and no trace holds that.\n"
                f"Call it through a LangChain model or in a served tool, or allow it with {rerun.voice.policy('live')}."
            )
        if not interception.is_in_live_call():
            rerun.note(f"{call} goes through the {sdk} SDK for real")

    def guarded(request: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(request)
        def checked(client: object, *args: Any, **kwargs: Any) -> Any:
            if rerun.patches.active:
                check(args[1] if len(args) > 1 else kwargs.get("options"))
            return request(client, *args, **kwargs)

        return checked

    for client in (clients.SyncAPIClient, clients.AsyncAPIClient):
        rerun.patches.replace(client, "request", guarded(client.request))
