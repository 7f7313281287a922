"""Leaving credentials out of the settings that events carry."""

from functools import lru_cache
from typing import Any

from adb._native import copy_if_plain

_SECRET_PARTS = ("secret", "password", "passwd", "credential", "authorization", "header", "cookie")
_SECRET_ENDS = ("token", "apikey", "accesskey", "privatekey", "subscriptionkey", "auth", "extraquery", "defaultquery")
# In a JSON schema, "password" is the name of an argument and holds no value.
_SCHEMAS = frozenset(("parameters", "properties", "schema", "input_schema", "json_schema"))
_DEEPEST = 8


def without_credentials(settings: Any, depth: int = 0) -> Any:
    """Plain dicts and lists without the entries whose names suggest a credential.

    What has none is returned itself, so that the trace stores it once however many calls it serves.
    """
    kind = type(settings)
    if kind is not dict and kind is not list:
        return settings
    if depth == _DEEPEST:
        return "<nested too deeply>"
    if kind is list:
        items = [without_credentials(item, depth + 1) for item in settings]
        return settings if all(new is old for new, old in zip(items, settings, strict=True)) else items
    if (kept := copy_if_plain(settings)) is None:
        return settings
    is_same = True
    for name, value in [*kept.items()]:
        if _suggests_credential(name):
            del kept[name]
            is_same = False
        elif (type(value) is dict or type(value) is list) and name not in _SCHEMAS:
            kept[name] = without_credentials(value, depth + 1)
            is_same &= kept[name] is value
    return settings if is_same else kept


@lru_cache(maxsize=1024)
def _suggests_credential(name: str) -> bool:
    letters = name.lower().replace("_", "").replace("-", "")
    return letters.endswith(_SECRET_ENDS) or any(part in letters for part in _SECRET_PARTS)
