"""A trace's files, for recordings that are kept only if something fails."""

import os

from adb import _native


def pending_name(path: str) -> str:
    """Where to record until it is known whether the trace goes to `path`: beside it, to be found after a kill."""
    if os.path.lexists(path) and not _native.is_trace(path):
        _native.make_room(path)  # Refuses it now, and not after the failure.
    stem, extension = os.path.splitext(path)
    return f"{stem}.pending-{os.urandom(4).hex()}{extension or '.adb'}"


def promote(pending: str, path: str) -> None:
    """Gives a trace and its earlier parts their real names."""
    pending_stem, stem = os.path.splitext(pending)[0], os.path.splitext(path)[0]
    moves = [(part, stem + part.removeprefix(pending_stem)) for part in family(pending) if part != pending]
    for source, target in [*moves, (pending, path)]:
        _native.make_room(target)
        os.rename(source, target)


def family(path: str) -> list[str]:
    """The files that are named after a trace: itself, its earlier parts and its children's."""
    folder, name = os.path.split(path)
    start = os.path.splitext(name)[0] + "."
    return [os.path.join(folder, other) for other in os.listdir(folder) if other.startswith(start)]


def discard(paths: list[str]) -> None:
    """Deletes those that are traces, with their journals."""
    for path in filter(_native.is_trace, paths):
        os.remove(path)
        if os.path.exists(journal := f"{path}-journal"):
            os.remove(journal)


def shown(path: str) -> str:
    """An absolute path as it would be typed in the working folder."""
    try:
        return path.removeprefix(os.path.join(os.getcwd(), ""))
    except OSError:
        return path
