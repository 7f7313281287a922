"""Keeping the bootstrap's folder on the `PYTHONPATH` of children, and out of the program's `os.environ`.

The process's real environment keeps the folder, which serves every child that inherits it. The functions that change
that environment, or give a child another, are wrapped to put the folder back.
"""

from __future__ import annotations

import os

from adb._taps.imports import ImportWatcher
from adb._taps.patches import Patches, hide_frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

    Function = Callable[..., Any]

_NAME = "PYTHONPATH"


def reach(folder: str) -> None:
    """Hides the folder from this program and hands it to its children, for as long as the process lives."""
    entries = os.environ.get(_NAME, folder).split(os.pathsep)
    if entries == [folder]:
        os.environ.pop(_NAME, None)
    else:
        os.environ[_NAME] = os.pathsep.join(entry for entry in entries if entry != folder)
    putenv = os.putenv
    putenv(_NAME, _with_folder(folder, os.environ.get(_NAME)))

    def changing(original: Function) -> Function:
        def change(*args: Any, **kwargs: Any) -> None:
            try:
                original(*args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            if os.fsdecode(args[0]) == _NAME:
                putenv(_NAME, _with_folder(folder, *args[1:]))

        return change

    def starting(position: int) -> Callable[[Function], Function]:
        return lambda original: _starter(original, position, folder)

    def tap_subprocess(_: str, subprocess: ModuleType) -> None:
        _wrap(getattr(subprocess, "Popen", None), "_execute_child", starting(7))

    for name in ("putenv", "unsetenv"):
        _wrap(os, name, changing)
    for name in ("execve", "posix_spawn", "posix_spawnp"):
        _wrap(os, name, starting(2))
    ImportWatcher({"subprocess"}, tap_subprocess).watch(Patches())


def _with_folder(folder: str, own: str | bytes | None = None) -> str:
    """As `adb record` writes it: the folder stands twice for a variable that is set and empty."""
    if own is None:
        return folder
    entries = os.fsdecode(own)
    return entries if folder in entries.split(os.pathsep) else folder + os.pathsep + (entries or folder)


def _starter(original: Function, position: int, folder: str) -> Function:
    """Wraps a function that starts a program, and takes its environment at `position` or as `env`."""

    def start(*args: Any, **kwargs: Any) -> Any:
        if len(args) > position:
            args = (*args[:position], _extended(args[position], folder), *args[position + 1 :])
        elif "env" in kwargs:
            kwargs["env"] = _extended(kwargs["env"], folder)
        try:
            return original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    return start


def _extended(environment: Any, folder: str) -> Any:
    # To read any other mapping would be to call the program's code.
    if type(environment) not in (dict, type(os.environ)):
        return environment
    copy = dict(environment)
    name = next((name for name in copy if type(name) is bytes and name == _NAME.encode()), _NAME)
    try:
        return copy | {name: _with_folder(folder, copy.get(name))}
    except TypeError:
        # The value is no path, and the original has its own words for that.
        return environment


def _wrap(owner: object, name: str, wrap: Callable[[Function], Function]) -> None:
    if (original := getattr(owner, name, None)) is None:
        return
    wrapper = wrap(original)
    for attribute in ("__name__", "__qualname__", "__doc__"):
        setattr(wrapper, attribute, getattr(original, attribute))
    # pickle finds a function by these names.
    wrapper.__module__ = "os" if owner is os else original.__module__
    vars(wrapper)["__wrapped__"] = original
    if original in os.supports_fd:
        os.supports_fd.add(wrapper)
    setattr(owner, name, wrapper)
