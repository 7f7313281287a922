"""Records many small scenarios in one process, since importing LangGraph takes longer than any of them.

A file in programs/scenarios lists its scenarios in `SCENARIOS`. Each is run twice, without adb and with it,
and must return the same both times.
"""

import ast
import asyncio
import contextlib
import inspect
import json
import runpy
import sqlite3
import sys
from functools import cached_property
from pathlib import Path

import driver


class Event:
    def __init__(self, row, spans):
        self.kind, self.name, self.position = row["kind"], row["name"], row["position"]
        self.reprs = {name: value["repr"] for name, value in row["fields"].items()}
        self.span = spans[row["span"]]

    def __getitem__(self, field):
        """The value of a field that holds plain data."""
        return ast.literal_eval(self.reprs[field])

    def __repr__(self):
        return f"<{self.kind} {self.name} {self.reprs}>"


class Span:
    def __init__(self, row, spans):
        self.kind, self.name, self.path, self.outcome = row["kind"], row["name"], row["path"], row["outcome"]
        self.parent = spans.get(row["parent"])

    @property
    def lineage(self):
        """The runs, tasks and calls from the outermost down to this one."""
        outer = self.parent.lineage if self.parent else []
        return outer if self.kind in ("process", "thread", "coroutine", "chain") else [*outer, self.name]


class Trace:
    def __init__(self, path, returned=None):
        self.path = path
        self.returned = returned

    @cached_property
    def spans(self):
        spans = {}
        with contextlib.closing(sqlite3.connect(self.path)) as database:
            database.row_factory = sqlite3.Row
            for row in database.execute("SELECT * FROM spans ORDER BY id"):
                spans[row["id"]] = Span(row, spans)
        return spans

    @cached_property
    def _events(self):
        result = driver.adb("events", self.path, "--json", "--values")
        assert result.returncode == 0, result.stderr
        return [Event(row, self.spans) for row in driver.json_lines(result)]

    def events(self, *kinds, name=None):
        """Events of some kinds; those of the `__start__` task only if it is named."""
        events = [event for event in self._events if not kinds or event.kind in kinds]
        return [event for event in events if (event.name == name if name else event.name != "__start__")]

    def one(self, kind, name=None):
        (event,) = self.events(kind, name=name)
        return event

    def printed(self, text):
        (event,) = [event for event in self.events("output") if event["text"].strip() == text]
        return event


def play(folder, name):
    """The traces of a file's scenarios, by name."""
    result = driver.run(sys.executable, __file__, driver.PROGRAMS / "scenarios" / name, cwd=folder)
    assert result.returncode == 0, result.stderr
    assert "cannot record" not in result.stderr
    traces = {}
    for scenario, (plain, recorded) in json.loads((folder / "returned.json").read_text()).items():
        assert recorded == plain, f"{scenario} behaves differently when it is recorded"
        traces[scenario] = Trace(folder / f"{scenario}.adb", recorded)
    return traces


def main(program):
    import adb

    def call(scenario):
        return asyncio.run(scenario()) if inspect.iscoroutinefunction(scenario) else scenario()

    returned = {}
    for scenario in runpy.run_path(program)["SCENARIOS"]:
        plain = call(scenario)
        with adb.record(f"{scenario.__name__}.adb"):
            recorded = call(scenario)
        returned[scenario.__name__] = (plain, recorded)
    Path("returned.json").write_text(json.dumps(returned))


if __name__ == "__main__":
    main(sys.argv[1])
