"""Starts the recorder in the interpreter that `adb record` runs, and leaves no sign of itself.

It may find itself in a Python that has no adb, so it imports only what start-up has already loaded.
"""

import os
import sys

FOLDER = os.path.dirname(__file__)


def read_settings() -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {"include": [], "exclude": [], "python_path": []}
    with open(os.path.join(FOLDER, "settings"), "rb") as file:
        for entry in file.read().split(b"\0")[:-1]:
            name, _, value = os.fsdecode(entry).partition("=")
            settings.setdefault(name, []).append(value)
    return settings


def vanish(python_path: list[str]) -> None:
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    sys.path_importer_cache.pop(FOLDER, None)
    if python_path:
        os.environ["PYTHONPATH"] = python_path[0]
    else:
        os.environ.pop("PYTHONPATH", None)
    # Bytecode can only have been written under PYTHONPYCACHEPREFIX.
    if __spec__ and __spec__.cached and os.path.isfile(__spec__.cached):
        os.remove(__spec__.cached)
        os.rmdir(os.path.dirname(__spec__.cached))


def report(name: str, error: Exception) -> None:
    with open(os.path.join(FOLDER, name), "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(str(error))


def record(settings: dict[str, list[str]]) -> None:
    try:
        from adb._bootstrap import record_process
    except Exception as error:
        report("not-installed", error)
        return
    try:
        record_process(
            path=settings["path"][0],
            exact=settings["exact"] == ["true"],
            lines=settings["lines"] == ["true"],
            include=settings["include"],
            # This file is still running when the recording starts, and is not the user's code.
            exclude=[*settings["exclude"], FOLDER],
        )
    except Exception as error:
        report("failed", error)


def main() -> None:
    settings = read_settings()
    vanish(settings["python_path"])
    this_module = sys.modules.pop(__name__)
    try:
        # If there is no other, `site` takes the ImportError to mean that there was none at all.
        __import__(this_module.__name__)
    finally:
        record(settings)


main()
