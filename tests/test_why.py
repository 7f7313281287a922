"""`why EXPR`: the route of a value, by the marks of the lines that it passed.

A link without a line is its kind in brackets, `~` marks one that is inferred, and the route ends in its source's kind.
"""

import re

import pytest
from driver import PROGRAMS, ROOT, adb, record

PLAIN = {
    "names": "names copied < names born < LITERAL",
    "again": "names again < LITERAL",
    "unpacking": "unpack < unpack b < LITERAL",
    "displays": "display spread < display built < display born < LITERAL",
    "text": "~text shouted < ~text joined < text born < LITERAL",
    "choices": "choice or < choice picked < choice born < LITERAL",
    "default": "choice default < LITERAL",
    "found": "choice found < settings < LITERAL",
    "guessing": "~guess picked < ~guess one < LITERAL",
    "shifted": "~guess queued < guess one < LITERAL",
    "inserted": "~guess single < guess one < LITERAL",
    "constant": "constant parsed < CONSTANT",
    "appended": "place appended < place first < LITERAL",
    "stored": "place stored < place first < LITERAL",
    "updated": "place updated < limit < LITERAL",
    "parameter default": "box default < LITERAL",
    "point": "point made < point born < LITERAL",
    "box": "box out < box opened < box out < box made < box kept < box made < box born < LITERAL",
    "positional": "argument call < argument tail < argument b < LITERAL",
    "starred": "argument call < argument tail < argument c < LITERAL",
    "keyword": "argument call < argument d < LITERAL",
    "keywords": "argument call < argument named < argument c < LITERAL",
    "enumerated": "~loop enumerated < loop born < LITERAL",
    "loop": "loop taken < loop listed < loop born < LITERAL",
    "items": "loop items < loop born < LITERAL",
    "total": "~total added < total step < CONSTANT",
    "comprehension": (
        "comprehension made < doubled < comprehension made < comprehension source < comprehension born < LITERAL"
    ),
    "keyed": "comprehension keyed < comprehension source < comprehension born < LITERAL",
    "generator": "generator taken < generator yielded < generator taken < generator born < LITERAL",
    "with": "with entered < with yielded < with born < LITERAL",
    "walrus": "walrus < limit < LITERAL",
    "match": "match case < match subject < generator born < LITERAL",
    "caught": "caught < raised < ~generator born < LITERAL",
    "failure": "failure kept < generator born < LITERAL",
    "closure parameter": "closure call < LITERAL",
    "closure": "closure set < limit < LITERAL",
    "json": "~json parsed < json born < LITERAL",
    "library": "library called < LIBRARY",
    "pool": "pool mapped < doubled < pool mapped < pool born < LITERAL",
    "await": "awaited < fetched < awaited < await born < LITERAL",
    "gather": "gathered < fetched < gathered < await born < LITERAL",
    "building": "~building ended < ~building added < building born < LITERAL",
    "written out": "~building listed < building born < LITERAL",
    "stored again": "unseen stored < unseen born < LITERAL",
    "property": "shelf read < shelf top < shelf read < shelf made < shelf kept < shelf made < unseen born < LITERAL",
    "guard failed": "guard first < LITERAL",
    "guard passed": "guard passed < LITERAL",
    "guard unknown": "~guard passed < LITERAL",
    "recurrence": (
        "~recurrence next < recurrence kept < ~recurrence next < recurrence kept < ~recurrence next"
        " < recurrence kept < recurrence born < LITERAL"
    ),
}

GRAPHS = {
    "tool argument": "tool called < reducers invoked < INPUT",
    "tool result": (
        "[written] < research wrote < tool called < [tool_result] < tool returned < ~tool built < tool called"
        " < reducers invoked < INPUT"
    ),
    "earlier item": "[written] < research wrote < LITERAL",
    "later item": "[written] < revise wrote < LITERAL",
    "merged": "merged < [written] < research wrote < LITERAL",
    "computed by reducer": "shouted < [written] < research wrote < LITERAL",
    "chain": "chain called < [model_reply] < MODEL",
    "sent": "[sent] < sent < LITERAL",
    "parallel": "[written] < second wrote < LITERAL",
    "subgraph input": "[input] < [written] < outer wrote < LITERAL",
    "subgraph output": "[written] < [output] < [written] < inner wrote < LITERAL",
    "invoked subgraph": "child invoked < [output] < [written] < inner wrote < LITERAL",
    "resume": "interrupted < resumed < RESUME",
    "restored": "[restored] < [written] < draft wrote < LITERAL",
    "update_state": "updated < UPDATE",
    "store": "got < got < put < store born < LITERAL",
    "search": "searched < searched < put < store born < LITERAL",
    "task argument": "task called < task factor < LITERAL",
    "task result": "task awaited < [task_result] < task returned < task called < flow invoked < INPUT",
    "task restored": (
        "~task awaited < task called < [task_result] < task returned < task called < flow invoked < INPUT"
    ),
    "root": "[written] < root wrote < LITERAL",
    "cycle": "[written] < ticked < cycle invoked < INPUT",
    "tampered": "tampered < LITERAL",
    "requested": "[call_argument] < [written] < agent wrote < agent asked < [model_reply] < MODEL",
    "tool message": (
        "[written] < [tool_result] < look_up returned < [call_argument] < [written] < agent wrote < agent asked"
        " < [model_reply] < MODEL"
    ),
    "first message": "agent invoked < INPUT",
    "stream": "streamed < [output] < [written] < outer wrote < LITERAL",
    "prebuilt": (
        "prebuilt invoked < [output] < [written] < [tool_result] < look_up returned < [call_argument] < [sent]"
        " < [model_reply] < MODEL"
    ),
    "listed reply": "echo invoked < [output] < [written] < [model_reply] < MODEL",
    "through middleware": "echo invoked < [output] < [written] < passed on < [model_reply] < MODEL",
    "parent": "[written] < [output] < [task_result] < parent wrote < LITERAL",
    "config": "configured < LITERAL",
    "tuple message": "[written] < left wrote < left born < LITERAL",
    "text message": "[written] < right wrote < right born < LITERAL",
    "distinct": "~distinct < [written] < left wrote < LITERAL",
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with record(tmp_path_factory.mktemp("plain"), PROGRAMS / "why/plain.py").replay() as replay:
        yield replay


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    with record(tmp_path_factory.mktemp("graphs"), PROGRAMS / "why/graphs.py").replay() as replay:
        yield replay


def ask(replay, case):
    stop = replay.go_to(f"ask {case}")
    reply = replay.do("why " + re.search(r"ask\((.*)\)  #", stop["source"])[1])
    positions = [link["position"] for link in reply["chain"]]
    assert positions == sorted(positions, reverse=True)
    assert replay.do("where")["position"] == stop["position"]
    return reply


def route(reply):
    def name(link):
        mark = link["source"].rpartition("# ")[2] if link["line"] else f"[{link['kind']}]"
        return mark if link["exact"] else f"~{mark}"

    return " < ".join(
        [name(link) for link in reply["chain"] if link["branch"] == 0] + [reply["source"]["kind"].upper()]
    )


@pytest.mark.parametrize("case", PLAIN)
def test_a_value_is_followed_through_code(plain, case):
    assert route(ask(plain, case)) == PLAIN[case]


@pytest.mark.parametrize("case", GRAPHS)
def test_a_value_is_followed_through_a_graph(graphs, case):
    assert route(ask(graphs, case)) == GRAPHS[case]


def test_what_else_went_into_a_value_is_a_branch_that_can_be_asked_about(plain):
    reply = ask(plain, "text")
    (other,) = [other for link in reply["chain"] for other in link["others"]]
    (link,) = [link for link in reply["chain"] if link["branch"] == other["branch"]]
    assert (other["source"]["detail"], link["source"].strip()) == ('"ok"', 'short = "ok"')
    plain.do(f"goto {other['position']}")
    assert plain.do(f"why {other['expression']}")["chain"][0]["position"] == link["position"]


def marks(reply):
    return {link["source"].rpartition("# ")[2] for link in reply["chain"] if link["line"]}


@pytest.mark.parametrize("case", ["rounds", "tested", "all items"])
def test_every_value_that_went_into_a_text_or_a_list_is_in_the_chain(plain, case):
    assert marks(ask(plain, case)) >= {"building born", "building other"}


def test_every_write_that_a_step_merged_is_in_the_chain(graphs):
    assert marks(ask(graphs, "whole step")) == {"left wrote", "right wrote"}


def test_every_item_that_a_search_gave_is_in_the_chain(graphs):
    assert marks(ask(graphs, "all hits")) >= {"put", "put another"}


@pytest.mark.parametrize("case", ["first message", "resume"])
def test_the_link_of_an_input_goes_to_its_line(graphs, case):
    link = ask(graphs, case)["chain"][-1]
    assert graphs.move(f"goto {link['position']}")["line"] == link["line"]


@pytest.mark.parametrize(
    ("expression", "lines"),
    [
        ("$state['done']", ["finish wrote"]),
        ("state['done']", ["review changed", "finish wrote"]),
        ("state['messages']", ["look_up returned", "request wrote", "right wrote"]),
    ],
)
def test_last_finds_the_line_within_a_subgraph_or_a_tool_and_before_the_node(graphs, expression, lines):
    graphs.go_to("reviewed")
    assert [graphs.move(f"last {expression}")["line"] for _ in lines] == [graphs.recording.line(it) for it in lines]


def test_the_history_of_a_part_of_a_nodes_parameter_is_that_of_the_state(graphs):
    graphs.go_to("reviewed")
    reply = graphs.do("history state['notes']")
    assert (reply["expression"], reply["changes"][-1]["after"]["repr"]) == ("$state['notes']", "['west', 'east']")


def test_loops_are_folded(plain, graphs):
    assert ask(plain, "total")["chain"][0]["times"] == 300
    assert max(link["skipped"] for link in ask(plain, "recurrence")["chain"]) == 97
    assert sum(link["omitted"] for link in ask(graphs, "cycle")["chain"]) == 58


def test_the_dollar_names_and_bare_keys_are_followed(graphs):
    graphs.go_to("tool returned")
    assert route(graphs.do("why $args['city']")) == "tool called < reducers invoked < INPUT"
    assert route(graphs.do("why $result")).startswith("[tool_result] < tool returned < ~tool built")
    assert route(graphs.do("why $output['title']")) == "[task_result] < research wrote < LITERAL"
    graphs.go_to("ask later item")
    for expression in ("count", "$state['count']", "$input['count']"):
        assert route(graphs.do(f"why {expression}")) == "[written] < revise wrote < LITERAL"
    graphs.do("end")
    assert route(graphs.do("why $store[('users',)]['ann']['drink']")) == "put < store born < LITERAL"
    assert "`nothing` is not in scope" in graphs.attempt("why nothing")["error"]


def test_without_lines_the_graph_makes_the_chain(tmp_path):
    with record(tmp_path, ROOT / "fixtures/bugs/flaky_tool_order.py", "--no-lines").replay() as replay:
        replay.do("end")
        assert route(replay.do("why messages[2].content")) == "[written] < [tool_result] < TOOL"
        assert route(replay.do("why messages[1].tool_calls[0]['args']")) == "[written] < [model_reply] < MODEL"


def test_the_text_explains_a_list_that_a_reducer_kept(tmp_path):
    recording = record(tmp_path, ROOT / "fixtures/bugs/retry_loop.py", status=1)
    text = adb("replay", recording.trace, "-c", "break 42 hit 2", "-c", "continue", "-c", "why open_errors").stdout
    expected = [
        "left unchanged by the reducer when validate wrote to errors  [validate, step 4]",
        "written to the state by validate, as errors  [validate, step 2]",
        "put in place as problems[0]  program.py:36 in validate  [validate, step 2]  (inferred: made from table)",
        "It comes from a reply of the model FakeListChatModel",
    ]
    assert re.search(".*".join(map(re.escape, expected)), text, re.DOTALL), text


def test_a_redacted_value_is_marked_at_each_link(tmp_path):
    program = """
        api_key = "sk-proj-" + "a1B2c3D4" * 6
        header = {"auth": api_key}
    """
    with record(tmp_path, program).replay() as replay:
        replay.do("end")
        reply = replay.do("why header['auth']")
        assert [link["value"]["doubt"] for link in reply["chain"]] == ["redacted", "redacted"]
