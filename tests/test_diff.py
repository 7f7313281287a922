"""`adb diff` leads with the true cause, whatever was changed."""

import functools

import pytest
from comparing import brief, differences, kinds, record_as
from driver import PROGRAMS, ROOT, adb, json_lines
from screen import ENTER, TAB, Screen

pytestmark = pytest.mark.any_backend

REFUNDS = (PROGRAMS / "refunds.py").read_text()
MODEL = "GenericFakeChatModel"


@pytest.fixture(scope="module")
def variant(tmp_path_factory):
    @functools.cache
    def variant(program=REFUNDS, *flags, **options):
        return record_as(tmp_path_factory.mktemp("diff"), "run é", program, *flags, **options)

    return variant


@pytest.fixture(scope="module")
def base(variant):
    return variant()


def marked(part):
    signs = {None: "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    return "".join(signs[words["change"]].format(words["text"]) for words in part["words"])


def test_a_changed_prompt_has_a_word_diff_and_names_its_source(base, variant):
    other = variant(RULES="You handle refunds. Be kind and never promise a date.")
    first = differences(base, other)[0]
    assert (first["kind"], first["node"], first["parts"][0]["path"]) == ("prompt", "agent", "messages[0].content")
    assert marked(first["parts"][0]) == "You handle refunds. Be [-brief-]{+kind+} and never promise a date."
    assert [reason["path"] for reason in first["because"]] == ["RULES"]
    assert "Be [-brief-]{+kind+} and" in adb("diff", base, other).stdout


def test_a_dropped_message(base, variant):
    other = variant(FIRST="1")
    assert differences(base, other)[0]["message"].endswith("1 message dropped.")
    (part,) = differences(other, base)[0]["parts"]
    assert (part["change"], part["b"]["repr"]) == ("added", "HumanMessage('Refund my order', …)")


def test_a_changed_reply_to_the_same_prompt(base, variant):
    rows = differences(base, variant(ANSWER="I cannot refund that order."))
    assert kinds(rows) == [("reply", MODEL), ("state", "messages")]
    assert "to the same prompt" in rows[0]["message"]


def test_a_changed_input_and_the_reply_that_follows_from_it(base, variant):
    rows = differences(base, variant(REQUEST="Refund it now", ANSWER="No."))
    assert rows[0]["kind"] == "input"
    assert ["same prompt" in row["message"] for row in rows if row["kind"] == "reply"] == [False]


def test_a_changed_tool_result(base, variant):
    rows = differences(base, variant(TOTAL="41"))
    assert kinds(rows) == [("result", "look_up"), ("state", "messages"), ("prompt", MODEL)]


def test_a_changed_route_tells_what_its_router_read(base, variant):
    first, *rest = differences(base, variant(LIMIT="10"))
    assert brief([first]) == [("route", "price", "['pay']", "['review']")]
    assert [(it["path"], it["a"]["repr"], it["b"]["repr"]) for it in first["because"]] == [("LIMIT", "100", "10")]
    assert sorted(kinds(rest)) == [("insertion", "pay"), ("insertion", "review")]


def test_an_extra_loop_turn_is_one_insertion_after_its_cause(base, variant):
    other = variant(ASKS="A-1 B-2")
    for a, b, side in (base, other, "b"), (other, base, "a"):
        rows = differences(a, b)
        assert rows[0]["kind"] == "reply"
        assert [row[side] for row in rows if row["kind"] == "insertion"] == ["['tools', 'agent']"]
        assert not [row for row in rows if row["node"] == "price" and row["kind"] != "local"]
    text = adb("diff", base, other).stdout
    assert ["agent", "2", "→", "3", "2", "→", "3", "≥10", "→", "≥20"] in [row.split()[:10] for row in text.split("\n")]


def test_after_an_extra_turn_in_the_middle_the_runs_line_up_again(variant):
    rows = differences(variant(ASKS="A-1 B-2"), variant(ASKS="A-1 A-1 B-2"))
    assert [row["kind"] for row in rows if row["kind"] in ("reply", "result", "insertion")] == ["reply", "insertion"]


def test_an_inserted_node_is_the_only_difference(base, variant):
    assert brief(differences(base, variant(SCREEN="1"))) == [("insertion", "screen", None, "['screen']")]


def test_an_edit_that_ran_is_the_cause(base, variant):
    rows = differences(base, variant("# moved down\n\n" + REFUNDS.replace("amount += 10", "amount += 20")))
    assert brief(rows) == [
        ("code", "price", "'amount += 10'", "'amount += 20'"),
        ("local", "amount", "60", "70"),
        ("state", "amount", "60", "70"),
    ]
    assert marked(rows[0]["parts"][0]) == "amount += [-10-]{+20+}"
    longer = variant(REFUNDS.replace("amount += 10", "amount += 20\n        amount += 0"))
    assert [row["because"] for row in differences(base, longer) if row["kind"] == "local"] == [[]]


def test_a_renamed_node_is_compared_with_its_old_self(base, variant):
    renamed = REFUNDS.replace("add_node(price)", 'add_node("price", price)').replace('"price"', '"cost"')
    result = adb("diff", base, variant(renamed))
    assert (result.returncode, "The node `price` is `cost` in B." in result.stdout) == (0, True), result.stdout
    assert kinds(differences(base, variant(renamed.replace("+= 10", "+= 20"))))[0] == ("code", "price")


def test_a_pause_is_named(base, variant):
    rows = differences(base, variant(REFUNDS.replace("compile()", 'compile(interrupt_before=["price"])')))
    assert [row["message"] for row in rows][:2] == [
        "`LangGraph` succeeded in A and was interrupted in B.",
        "B paused where A went on to `price`, `pay`, in its steps 5 to 6.",
    ]


def test_a_crash_outside_the_graph_has_its_exception(base, variant):
    early, other = (variant(f"import {module}\n{REFUNDS}", status=1) for module in ("absent", "missing"))
    (row,) = differences(base, early)
    assert (row["kind"], row["a"], row["locations"][1]["source"]) == ("error", None, "import absent")
    assert "No module named 'absent'" in row["b"]
    assert "No module named 'missing'" in differences(early, other)[0]["b"]


def test_an_edited_default_is_code(variant):
    source = REFUNDS.replace("def price(state):\n    amount = 50", "def price(state, amount=50):")
    rows = differences(variant(source), variant(source.replace("amount=50", "amount=55")))
    assert brief(rows)[0] == ("code", "amount", "50", "55")


def test_source_that_is_moved_formatted_or_edited_where_it_did_not_run_is_a_note(base, variant):
    edited = REFUNDS.replace('        return "review"', '        print("a large one")\n        return "review"')
    edited = edited.replace('{"amount": amount}', "{\n        'amount': amount,  # in euros\n    }")
    result = adb("diff", base, variant("\n\n" + edited, script="renamed.py"))
    assert result.returncode == 0, result.stdout
    assert "program.py was edited, and is renamed.py in B." in result.stdout


def test_a_crash_comes_before_what_it_prevented(base, variant):
    crashed = variant(FORGET="1", status=1)
    first, *rest = differences(base, crashed)
    assert brief([first]) == [("error", "greet", None, "KeyError('ada')")]
    assert first["because"][0]["path"] == "CUSTOMERS['ada']"
    assert [row["kind"] for row in rest] == ["error", "insertion", "error"]
    assert brief(differences(crashed, base))[0] == ("error", "greet", "KeyError('ada')", None)


def test_a_crash_in_the_middle_of_a_line_comes_before_the_call_that_the_line_would_have_made(base, variant):
    crashed = variant(REFUNDS.replace('FIRST = int(os.getenv("FIRST", "0"))', "FIRST = 'x'"), status=1)
    assert kinds(differences(base, crashed))[0] == kinds(differences(crashed, base))[0] == ("error", "agent")


def test_a_run_that_hits_its_limit_leads_with_that(base, variant):
    limited = variant(REFUNDS.replace('"ada"})\n', '"ada"}, {"recursion_limit": 3})\n'), status=1)
    for a, b in (base, limited), (limited, base):
        assert "GraphRecursionError" in str(brief(differences(a, b))[0])


def test_a_trace_without_lines_is_compared_by_its_events(base, variant):
    result = adb("diff", base, variant(REFUNDS, "--no-lines", LIMIT="10"), "--json")
    assert json_lines(result)[0]["kind"] == "route"
    assert "Lines were not compared" in result.stderr


def test_lines_outside_the_graph_count_on_request(base, variant):
    assert brief(differences(base, variant(LIMIT="10"), "--outside"))[0] == ("global", "LIMIT", "100", "10")


def test_unrelated_traces_get_a_short_answer(base):
    result = adb("diff", base, ROOT / "fixtures/traces/format-1-desk.adb")
    assert (result.returncode, result.stdout.count("\n") < 8) == (1, True)
    assert "different programs" in result.stdout


@pytest.mark.parametrize("cut", ["--no-lines", "--no-source", "--no-messages", "--redact=gold|A-1", "--run=2"])
def test_what_a_shared_copy_lacks_is_no_difference(variant, tmp_path, cut):
    again = "model.messages = iter(['No.'])\nbuilder.compile().invoke({'messages': ['Again'], 'customer': 'ada'})"
    trace = variant(REFUNDS + again)
    assert adb("share", trace, cut, "-o", tmp_path / "copy.zip").returncode == 0
    assert differences(trace, tmp_path / "copy.zip") == differences(tmp_path / "copy.zip", trace) == []


def test_a_limit_says_that_there_is_more(base, variant):
    result = adb("diff", base, variant(TOTAL="41"), "--json", "--limit", "1")
    assert kinds(json_lines(result)) == [("result", "look_up")]
    assert "stopped at 1 difference;" in " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["absent.adb"], "cannot open absent.adb"), (["--ignore", "("], "regular expression"), (["--tui"], "terminal")],
)
def test_trouble_has_status_2(base, arguments, words):
    result = adb("diff", base, *([base] if arguments[0].startswith("-") else []), *arguments)
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr


def test_both_runs_step_together_on_the_full_screen(base, variant, tmp_path):
    other = variant("# moved down\n\n" + REFUNDS.replace("amount += 10", "amount += 20\n        amount += 0"))
    with Screen.diff(base, other, tmp_path) as screen:
        screen.wait_for("Difference 1 of 3", "►53         amount += 10", "►55         amount += 20")
        screen.press(TAB + "n", "►56         amount += 0", "leads, unpaired", "waits")
        screen.press("n", "►54     return", "►57     return", "≠amount = 60", "≠amount = 70")
        screen.press("NNN", "►52     if state", "►54     if state", " amount = 50")
        screen.press("ddd", "Difference 3 of 3")
        screen.press("d", "There is no later difference.")
        screen.press(ENTER, "`price` wrote another value to `amount`.", "Model calls")
        screen.press("qq")
        assert (screen.wait_for_exit(), screen.is_restored) == (1, True)
