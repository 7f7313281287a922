"""The files that one recording leaves."""

import ast
import sqlite3
from contextlib import closing

from driver import Recording


def parts_of(recording):
    """Each file as a recording of its own, oldest first."""
    paths = recording.trace.parent.glob("trace.part*.adb")
    ordered = sorted(paths, key=lambda path: int(path.stem.removeprefix("trace.part")))
    return [Recording(recording.script, path, recording.result) for path in [*ordered, recording.trace]]


def children_of(recording):
    paths = sorted(recording.trace.parent.glob("trace.pid*.adb"))
    return [Recording(recording.script, path, recording.result) for path in paths]


def rows(recording, query):
    with closing(sqlite3.connect(recording.trace)) as database:
        return database.execute(query).fetchall()


def gaps(recording):
    return [gap["reason"] for gap in recording.info()["gaps"]]


def warnings(result):
    """All of stderr but the lines that say what was recorded."""
    return [line for line in result.stderr.splitlines() if not line.startswith(("adb: recorded", "adb: also", "  "))]


def seen(recording, marker, expression):
    """What an expression comes to, for certain, at each run of a marked line."""
    with recording.replay() as replay:
        if not replay.attempt(f"break {recording.script.name}:{recording.line(marker)}")["ok"]:
            return []
        values = []
        while replay.move("continue")["reason"] == "breakpoint":
            values.append(ast.literal_eval(replay.value(expression)))
        return values
