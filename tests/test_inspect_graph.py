"""`graph`."""

import contextlib
import os
import pty
import subprocess
import termios

import pytest
from driver import ADB, ENVIRONMENT, PROGRAMS, record

pytestmark = pytest.mark.any_backend

TIMES = "\N{MULTIPLICATION SIGN}"


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    return record(tmp_path_factory.mktemp("routes"), PROGRAMS / "routes.py")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return record(tmp_path_factory.mktemp("drawn"), PROGRAMS / "drawn.py")


def at_80_columns(recording, *commands):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [*ADB, "replay", recording.trace, *(word for command in commands for word in ("-c", command))]
    with subprocess.Popen(command, stdout=theirs, env=ENVIRONMENT | {"NO_COLOR": "1"}):
        os.close(theirs)
        written = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while piece := terminal.read(4096):
                written += piece
    lines = written.decode().splitlines()
    assert max(map(len, lines)) <= 80
    return "\n".join(lines)


def edges(reply):
    names = [node["name"] for node in reply["nodes"]]
    return {(names[it["from"]], names[it["to"]], it["kind"]): (it["taken"], it["sends"]) for it in reply["edges"]}


def test_each_kind_of_edge_is_counted_across_resumes(routes):
    with routes.replay() as replay:
        reply = replay.do("graph")
        assert "`why node orphan`" in replay.attempt("node orphan")["error"]
    assert reply["runs"][0]["status"] == "interrupted"
    expected = {
        ("first", "large", "router"): (1, 0),
        ("first", "small", "router"): (0, 0),
        ("first", "slow", "edge"): (1, 0),
        ("slower", "joined", "join"): (1, 0),
        ("joined", "worker", "router"): (2, 2),
        ("jump", "worker", "goto"): (1, 1),
        ("jump", "ask", "goto"): (1, 0),
        ("ask", "inner", "edge"): (1, 0),
        ("inner", "deferred", "goto"): (1, 0),
    }
    assert {edge: edges(reply).get(edge) for edge in expected} == expected
    assert [source for source, _, kind in edges(reply) if kind == "error"] == ["fail"]
    nodes = {node["name"]: node for node in reply["nodes"]}
    assert [nodes[name]["tasks"] for name in ("worker", "ask", "orphan")] == [3, 2, 0]
    assert [name for name, node in nodes.items() if node["subgraph"]] == ["inner"]


def test_a_name_or_the_position_chooses_the_graph(routes):
    with routes.replay() as replay:
        inner = replay.do("graph inner")
        assert (inner["parent"], list(edges(inner))) == ("inner", [("__start__", "leave", "edge")])
        replay.go_to("left")
        assert [node["name"] for node in replay.do("graph")["nodes"] if node["current"]] == ["leave"]
        replay.go_to("called")
        assert edges(replay.do("graph")) == {("__start__", "flow", "edge"): (1, 0), ("flow", "double", "call"): (1, 0)}
        replay.do("end")
        agent = edges(replay.do("graph"))
        assert (agent["model", "tools", "router"], agent["model", "__end__", "router"]) == ((1, 1), (1, 0))
        assert replay.do(f"graph {inner['nodes'][1]['name']}")["nodes"] == inner["nodes"]
        assert "did you mean `inner`" in replay.attempt("graph iner")["error"]


def test_a_cycle_is_drawn_and_its_path_is_folded(drawn):
    text = at_80_columns(drawn, "task 3", "graph")
    assert f"║  draft {TIMES}3   ║" in text
    assert "┆ ask ┆" in text
    assert f"taken      END, draft {TIMES}2\n    not taken  ask" in text
    assert "3 times: draft → レビュー; now in step 3" in text


def test_fifty_nodes_stay_readable(drawn):
    hub, line, fan = (at_80_columns(drawn, f"graph {name}") for name in ("hub", "line", "fan"))
    assert "only the path is drawn" in hub
    assert "│  expert_3   │" in hub
    assert "expert_48→boss" in hub
    assert "too large to draw" in fan
    assert line.count("▼") == 50
    assert all("expert_49" in text for text in (hub, line, fan))
