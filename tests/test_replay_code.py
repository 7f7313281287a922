"""Names, breakpoints and listings, and what is said about bad input."""

import pytest
from driver import PROGRAMS, adb, record


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("names"), PROGRAMS / "replay_names.py")


def variables(replay, command):
    return {variable["name"]: variable["repr"] for variable in replay.do(command)["variables"]}


def lines(replay, command):
    return [line["line"] for line in replay.do(command)["lines"]]


def test_names_resolve_through_closures_enclosing_frames_and_globals(replay):
    replay.go_to("inner")
    assert [replay.value(name) for name in ("extra", "shared", "unshared", "level")] == [
        "1",
        "[3]",
        "'outer only'",
        "'module'",
    ]
    assert variables(replay, "locals") == {"extra": "1", "shared": "[3]"}
    assert variables(replay, "args") == {"extra": "1"}
    assert variables(replay, "globals")["shadowed"] == "'global'"


def test_an_unbound_variable_hides_the_global(replay):
    replay.go_to("before it is set")
    assert "has no value here" in replay.attempt("print shadowed")["error"]
    replay.move("next")
    assert replay.value("shadowed") == "4"


def test_a_class_body_has_its_own_names(replay):
    replay.go_to("class body")
    assert (replay.value("level"), replay.value("shadowed")) == ("'class'", "'global'")


def test_the_end_has_the_scripts_globals(replay):
    replay.do("end")
    assert replay.value("level") == "'last'"


def test_a_failing_condition_is_reported_and_not_counted_as_a_hit(replay):
    replay.do(f"break program.py:{replay.recording.line('loop')} hit 2 if item['even'] > 0")
    for origin, command in (("start", "continue"), ("end", "reverse-continue")):
        replay.do(origin)
        (trouble,) = replay.do(command)["conditions"]
        assert replay.value("index") == "4"
        assert (trouble["breakpoint"], trouble["failed"]) == (1, 2)
        assert "KeyError" in trouble["error"]


def test_breakpoints_are_listed_and_deleted(replay):
    loop = replay.recording.line("loop")
    ids = [replay.do(command)["id"] for command in (f"break {loop}", f"b {loop} if index == 1", "b 3")]
    assert replay.move("continue 3")["breakpoints"] == ids[:2]
    assert not replay.attempt("delete 1 9")["ok"]
    replay.do("delete 1 3")
    (left,) = replay.do("breakpoints")["breakpoints"]
    assert (left["id"], left["line"], left["condition"], left["runs"]) == (2, loop, "index == 1", 6)


def test_list_goes_on_and_comes_back(replay):
    here = replay.go_to("inner")["line"]
    assert [line["line"] for line in replay.do("list")["lines"] if line["current"]] == [here]
    assert lines(replay, "list")[0] == here + 6
    assert lines(replay, "list .") == list(range(here - 5, here + 6))
    assert lines(replay, "list program.py:2,4") == [2, 3, 4]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("contineu", "did you mean `continue`"),
        ("frobnicate", "`help` lists them"),
        ("break program.py:29", "program.py:29 never ran; the nearest lines that did are 28 and 32"),
        ("break progam.py:3", "did you mean `program.py`"),
        ("break program.py", "usage: break [FILE:]LINE"),
        ("break 3 hit 0", "`hit` needs a number from 1 up"),
        ("break 3 if index ==", "SyntaxError"),
        ("print extr", "did you mean `extra`"),
        ("print zzz", "`zzz` is not in scope here"),
        ("print", "usage: print EXPR"),
        ("print shared[1]", "IndexError"),
        ("step back", "usage: step [COUNT]"),
        ("locals x", "unexpected `x`"),
        ("delete 1", "there is no breakpoint 1"),
        ("list 900", "ends at line 34"),
        ("state", "no graph ran"),
        ("task 1", "no graph ran"),
        ("event", "no event here"),
    ],
)
def test_bad_input_gets_a_clear_message_and_the_session_goes_on(replay, command, message):
    position = replay.go_to("inner")["position"]
    assert message in replay.attempt(command)["error"]
    assert replay.do("where")["position"] == position


def test_an_ambiguous_file_lists_the_candidates(tmp_path):
    for package in ("café one", "two"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "tools.py").write_text("x = 1\n")
    recording = record(tmp_path, "import runpy, two.tools\nrunpy.run_path('café one/tools.py')")
    with recording.replay() as replay:
        error = replay.attempt("break tools.py:1")["error"]
        assert "café one/tools.py" in error
        assert "two/tools.py" in error
        replay.do("break café one/tools.py:1")
        assert replay.move("continue")["short_file"] == "café one/tools.py"


def test_a_source_that_was_saved_during_the_run_is_marked(tmp_path):
    program = """
        import os, time
        open("late.py", "w").write("x = 1")
        os.utime("late.py", (time.time() + 60,) * 2)
        import late
    """
    recording = record(tmp_path, program)
    assert "may not be what ran" in adb("replay", recording.trace, "-c", "list late.py").stdout
    assert "may not be what ran" not in adb("replay", recording.trace, "-c", "list program.py").stdout


def test_an_opaque_value_is_marked_in_text(tmp_path):
    recording = record(tmp_path, "import threading\nlock, number = threading.Lock(), 1")
    shown = adb("replay", recording.trace, "-c", "end", "-c", "locals").stdout.splitlines()
    assert [line.split()[0] for line in shown if "(uncertain" in line] == ["lock"]


def test_an_enclosing_variable_is_shown_only_where_python_would_see_it(tmp_path):
    program = """
        level = "global"
        def outer(label, earlier=None):
            level, unused = "outer", label * 2
            def inner():
                global level
                return level, label  # look
            (earlier or inner)()
            return inner
        outer("b", outer("a"))
    """
    with record(tmp_path, program).replay() as replay:
        seen = [
            (replay.value("level, label"), replay.attempt("print unused").get("repr")) for _ in replay.visit("look")
        ]
    assert seen == [("('global', 'a')", "'aa'"), ("('global', 'a')", None)]
