"""Recording variants of a program, and comparing them."""

import textwrap
from pathlib import Path

from driver import adb, json_lines

ONE_NODE = """
from langgraph.graph import START, StateGraph

graph = StateGraph(dict).add_node(work).add_edge(START, "work").compile()
graph.invoke({})
"""


def record_as(folder, name, program, *flags, status=0, script="program.py", **variables):
    """Each recording has a folder of its own, as two machines would."""
    folder = folder / name
    folder.mkdir()
    (folder / script).write_text(program.read_text() if isinstance(program, Path) else program, encoding="utf-8")
    result = adb("record", *flags, script, cwd=folder, env=variables)
    assert result.returncode == status, result.stderr
    return folder / "trace.adb"


def one_node(source):
    """A program whose graph has the node `work`."""
    return textwrap.dedent(source) + ONE_NODE


def differences(a, b, *flags):
    result = adb("diff", a, b, "--json", *flags)
    rows = json_lines(result)
    assert result.returncode == (1 if rows else 0), result.stderr
    assert [row["position_a"] for row in rows] == sorted(row["position_a"] for row in rows)
    return rows


def brief(rows):
    return [(row["kind"], row["name"], row["a"], row["b"]) for row in rows]


def kinds(rows):
    return [(row["kind"], row["name"]) for row in rows]
