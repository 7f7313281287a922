"""Secrets that pass only through library code. Once known, they are redacted wherever they turn up."""

from __future__ import annotations

import os

from adb import _native
from adb._taps.patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from adb._taps.like_importlib_bootstrap import Visit


def tap_environment(patches: Patches) -> None:
    """`os.environ` passes every change to `os.putenv`, already encoded."""
    patches.observe(os, "putenv", "secrets that are put in the environment", _native.note_variable)


def tap_wrappers(patches: Patches, types: ModuleType) -> None:
    """Models and settings keep their keys in pydantic's `SecretStr`, and take them out to use them."""

    def revealed(secret: object, _error: BaseException | None) -> None:
        _native.note_secrets({"secret": secret})

    def reveal(_wrapper: object) -> Visit:
        return None, revealed

    for wrapper in (types.SecretStr, types.SecretBytes):
        patches.observe(wrapper, "get_secret_value", "the secrets in pydantic's wrappers", reveal)
