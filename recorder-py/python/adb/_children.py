"""Keeping the bootstrap's folder on the `PYTHONPATH` of children, and out of the program's `os.environ`.

The process's real environment keeps the folder, which serves every child that inherits it. The functions that change
that environment, or give a child another, are wrapped to put the folder back.
"""

from __future__ import annotations

import os

from adb._taps.imports import ImportWatcher
from adb._taps.like_importlib_bootstrap import hide_frame
from adb._taps.patches import Patches
from adb._taps.stand_ins import stand_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

    Function = Callable[..., Any]

_NAME = "PYTHONPATH"

# Standard tools that start no other program. A program of any other name may be Python, or may launch it.
_TOOLS = ("cat", "cp", "date", "echo", "false", "grep", "head", "ls", "mkdir", "mv", "printenv", "rm", "tail", "true")
_TOOL_FOLDERS = ("", "/bin", "/usr/bin")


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

    def starting(*, program: int, words: int, env: int) -> Callable[[Function], Function]:
        return lambda original: _starter(original, folder, program, words, env)

    def tap_subprocess(_: str, subprocess: ModuleType) -> None:
        _wrap(getattr(subprocess, "Popen", None), "_execute_child", starting(program=2, words=1, env=7))

    for name in ("putenv", "unsetenv"):
        _wrap(os, name, changing)
    for name in ("execve", "posix_spawn", "posix_spawnp"):
        _wrap(os, name, starting(program=0, words=1, env=2))
    ImportWatcher({"subprocess"}, tap_subprocess).watch(Patches())


def _with_folder(folder: str, own: str | bytes | None = None) -> str:
    """As `adb record` writes it: the folder stands twice for a variable that is set and empty."""
    if own is None:
        return folder
    entries = os.fsdecode(own)
    return entries if folder in entries.split(os.pathsep) else folder + os.pathsep + (entries or folder)


def _starter(original: Function, folder: str, program: int, words: int, env: int) -> Function:
    """Wraps a function that starts a program, given the positions of its parameters. `env` may also come by name."""

    def start(*args: Any, **kwargs: Any) -> Any:
        if len(args) <= max(program, words) or _may_reach_python(args[program], args[words]):
            if len(args) > env:
                args = (*args[:env], _extended(args[env], folder), *args[env + 1 :])
            elif "env" in kwargs:
                kwargs["env"] = _extended(kwargs["env"], folder)
        try:
            return original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    return start


def _may_reach_python(program: Any, words: Any) -> bool:
    """Judges by the name alone. Without a `program`, it is the first of the words."""
    if type(words) not in (list, tuple):
        words = [words]
    if program is None and words:
        program = words[0]
    # To read any other kind of path could be to call the program's code.
    if type(program) not in (str, bytes):
        return True
    folder, name = os.path.split(os.fsdecode(program))
    return not (folder in _TOOL_FOLDERS and (name in _TOOLS or (name == "env" and len(words) == 1)))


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
    wrapper = stand_in(wrap(original), original)
    if owner is os:
        # pickle looks a function up in the module that it names.
        wrapper.__module__ = "os"
    setattr(owner, name, wrapper)
