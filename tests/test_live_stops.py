"""What stops a running program, and that it really has stopped."""

import time

import pytest
from live import Live, place

LOOP = """
    import pathlib

    def total(numbers):
        result = 0
        for number in numbers:
            pathlib.Path("reached").write_text(str(number))  # noting
            result += number
        return result

    print("total", total(range(10)))
"""


def mailer(folder, *requests, flags=()):
    return Live(place(folder, "mailer.py"), "run", *flags, "program.py", *requests)


def left(folder, name):
    return (folder / name).read_text().split() if (folder / name).exists() else []


@pytest.mark.parametrize(
    ("rest", "numbers"),
    [
        ("if number % 4 == 3", [3, 7]),
        ("hit 6", [5]),
        ("hit 2+ if number % 3 == 1", [4, 7]),
        ("hit 2 if number > 4", [6]),
    ],
)
def test_a_line_stops_before_it_runs_when_its_condition_and_count_say_so(tmp_path, rest, numbers):
    with Live.run(tmp_path, LOOP) as live:
        live.break_at("noting", rest)
        for number in numbers:
            stop = live.move("continue")
            assert (stop["reason"], stop["tense"], live.value("number")) == ("breakpoint", "present", str(number))
            assert left(tmp_path, "reached") == [str(number - 1)]
        assert live.move("continue")["reason"] == "end"
    assert "total 45" in live.printed


def test_a_log_message_does_not_stop(tmp_path):
    with Live.run(tmp_path, LOOP) as live:
        live.break_at("noting", 'log "so far {result}" if number > 7')
        reply = live.do("continue")
        assert (reply["logs"], reply["stop"]["reason"]) == (["so far 28", "so far 36"], "end")


def test_a_condition_that_fails_does_not_stop_and_is_reported(tmp_path):
    with Live.run(tmp_path, LOOP) as live:
        live.break_at("noting", "if 12 // (number - 2) == 4")
        reply = live.do("continue")
        assert (live.value("number"), reply["conditions"][0]["failed"]) == ("5", 1)


def test_graph_breakpoints_stop_before_the_model_is_called_and_the_tool_runs(tmp_path):
    with mailer(tmp_path, "mail ada", "mail bob") as live:
        for trigger in ("node think", "llm", "tool send if $args['to'] == 'bob'"):
            live.do(f"break {trigger}")
        seen = []
        while (stop := live.move("continue"))["reason"] == "breakpoint":
            seen.append((stop["kind"], len(left(tmp_path, "asked")), left(tmp_path, "sent")))
    before, after = ["ada"], ["ada", "bob"]
    assert seen == [
        *[(kind, 0, []) for kind in ("node_start", "llm_start")],
        *[(kind, asked, before) for asked in (1, 2) for kind in ("node_start", "llm_start")],
        ("tool_start", 3, before),
        *[(kind, 3, after) for kind in ("node_start", "llm_start")],
    ]


def test_every_other_kind_stops_where_a_replay_of_the_same_run_does(tmp_path):
    triggers = ["state mood", "transition", "exception LookupError", "node think error", "node tools hit 1"]

    def stops(session):
        for trigger in triggers:
            session.do(f"break {trigger}")
        while (reply := session.do("continue"))["stop"]["reason"] == "breakpoint":
            yield reply["stop"]["position"], reply["stop"]["breakpoints"], reply["stop"].get("tense")

    with mailer(tmp_path, "mail ada", "fail", flags=["--no-break-on-error"]) as live:
        really = list(stops(live))
    with live.recording.replay() as replay:
        assert [(position, numbers, "present") for position, numbers, _ in stops(replay)] == really
    assert {number for _, numbers, _ in really for number in numbers} == {1, 2, 3, 4, 5}


def test_an_error_that_ends_a_node_stops_by_default_and_its_frame_can_be_asked(tmp_path):
    with mailer(tmp_path, "fail") as live:
        stop = live.move("continue")
        assert (stop["tense"], stop["node"]) == ("present", "think")
        assert (live.value("$error"), live.result("latest")) == ("LookupError('no such thought')", "'fail'")
        assert "has ended" in live.refusal("eval latest = 'other'")
        assert (live.value("latest"), live.result("latest")) == ("'fail'", "'fail'")
        assert live.do("where")["stack"][0]["line"] == live.recording.line("failing")
        assert live.move("reverse-step")["line"] == live.recording.line("failing")
        live.do("end")
        assert live.move("last latest")["source"].strip().startswith("latest = ")
        assert "Traceback" not in live.printed
        assert "status 1" in live.do("continue 2")["program"]["note"]


def test_print_and_eval_agree_in_each_frame_that_an_error_has_left(tmp_path):
    program = """
        import contextlib, itertools
        from langgraph.graph import START, StateGraph
        from langgraph.types import RetryPolicy
        ERROR, numbers = ValueError("the same each time"), itertools.count()

        @contextlib.contextmanager
        def guard():
            number = "the guard's"
            yield

        def descend(depth):
            number = next(numbers)
            try:
                if depth:
                    descend(depth - 1)
                raise ERROR
            except ValueError as error:
                raise error

        def work(state):
            number = next(numbers)
            with guard():
                descend(1)

        policy = RetryPolicy(retry_on=ValueError, initial_interval=0, jitter=False, max_attempts=2)
        StateGraph(dict).add_node(work, retry_policy=policy).add_edge(START, "work").compile().invoke({})
    """
    with Live.run(tmp_path, program) as live:
        live.move("continue")
        for number in "543":
            assert (live.value("number"), live.result("number")) == (number, number)
            live.do("up")


def test_without_lines_a_breakpoint_on_one_is_refused(tmp_path):
    with Live(place(tmp_path, LOOP), "run", "--no-lines", "program.py") as live:
        assert "--no-lines" in live.refusal(f"break program.py:{live.recording.line('noting')}")


def test_marks_stop_unless_they_say_not_to(tmp_path):
    program = """
        import adb
        adb.set_trace(paused=False)  # quiet
        breakpoint()  # builtin
        adb.set_trace()  # own
        print("after")
    """
    with Live.run(tmp_path, program) as live:
        lines = [live.move("continue")["line"] for _ in range(2)]
        assert (lines, "after" in live.printed) == ([live.recording.line("builtin"), live.recording.line("own")], False)
        assert live.move("continue")["reason"] == "end"
    assert len(live.recording.events("mark")) == 3


def test_break_at_start_stops_before_the_first_line(tmp_path):
    with Live.run(tmp_path, "print('first')  # first\n", "--break-at-start") as live:
        assert live.do("where")["stack"][0]["line"] == 1
        assert "first" not in live.printed


@pytest.mark.parametrize("flags", [(), ("--no-lines",)])
def test_a_stop_holds_the_other_threads(tmp_path, flags):
    program = """
        import os, threading, time

        def tick():
            while True:
                os.write(ticks, b".")
                time.sleep(0.001)

        ticks = os.open("ticks", os.O_WRONLY | os.O_CREAT)
        threading.Thread(target=tick, daemon=True).start()
        time.sleep(0.1)
        breakpoint()
        time.sleep(0.3)
    """
    with Live.run(tmp_path, program, *flags) as live:
        assert live.move("continue")["tense"] == "present"
        time.sleep(0.1)
        count = (tmp_path / "ticks").stat().st_size
        time.sleep(0.2)
        assert (tmp_path / "ticks").stat().st_size == count
        live.do("continue")
    assert (tmp_path / "ticks").stat().st_size > count


@pytest.mark.parametrize("body", ["n += 1", "time.sleep(600)"])
def test_the_timeout_pauses_a_program_that_is_busy_or_waiting(tmp_path, body):
    with Live.run(tmp_path, f"import time\nn = 0\nwhile True:\n    {body}\n", "--timeout", "0.3") as live:
        stop = live.move("continue")
        assert (stop["reason"], stop["tense"], stop["line"] in (3, 4)) == ("timeout", "present", True)
        assert live.value("n") == live.result("n")


def test_a_change_stops_where_it_does_in_a_replay(tmp_path):
    program = """
        LEDGER = {"paid": []}

        def pay(book, amount):
            book.append(amount)

        def settle():
            owed = 3  # owing
            while owed:
                pay(LEDGER["paid"], owed)
                owed -= 1
            LEDGER["other"] = 0

        settle()
    """

    def stops(session):
        session.do(f"until program.py:{session.recording.line('owing')}")
        session.do("break change LEDGER['paid'] if len(LEDGER['paid']) != 2")
        session.do("break change owed hit 3")
        while (reply := session.do("continue"))["stop"]["reason"] == "breakpoint":
            yield reply["stop"]["position"], reply["hits"][0]["values"][0]["repr"], reply["stop"].get("tense")

    with Live.run(tmp_path, program) as live:
        really = list(stops(live))
    with live.recording.replay() as replay:
        assert [(position, value, "present") for position, value, _ in stops(replay)] == really
        assert "LEDGER" in replay.attempt("break change LEDGR")["error"]
    assert [value for _, value, _ in really] == ["[3]", "1", "[3, 2, 1]"]


def test_a_variable_that_stays_the_same_halts_the_program_at_none_of_its_frames_lines(tmp_path):
    program = """
        def work():
            flag = total = 0
            for number in range(100_000):  # looping
                total += number
            flag = 1
            return flag  # returning
        for number in range(100_000):
            pass
        work()
    """
    with Live.run(tmp_path, program, "--timeout", "120") as live:
        live.stop_at("looping")
        live.do("break change flag")
        assert (live.move("continue")["line"], live.value("flag")) == (live.recording.line("returning"), "1")
        live.do("restart")
        assert [(live.move("continue")["tense"], live.value("flag")) for _ in "01"] == [("present", it) for it in "01"]


@pytest.mark.parametrize("subject", ["count", "$store", "zero", "early or late"])
def test_after_a_restart_each_change_stops_the_program_in_time(tmp_path, subject):
    program = """
        from typing import TypedDict
        from langgraph.graph import START, StateGraph
        from langgraph.store.memory import InMemoryStore
        early = 1
        early = 2
        def work(state, *, store):
            zero = 0.0
            zero = -0.0
            store.put(("counts",), "last", state)
            return {"count": state["count"] + 1}  # counting
        builder = StateGraph(TypedDict("State", {"count": int})).add_sequence([("a", work), ("b", work)])
        builder.add_edge(START, "a").compile(store=InMemoryStore()).invoke({"count": 0})
        late = 3
    """

    def stops(session):
        while (stop := session.move("continue"))["reason"] == "breakpoint":
            yield stop["position"], stop.get("tense", "present")

    with Live.run(tmp_path, program) as live:
        live.stop_at("counting")
        assert "suspicion" not in live.do(f"break change {subject}")
        live.do("restart")
        really = list(stops(live))
    with live.recording.replay() as replay:
        replay.do(f"break change {subject}")
        assert (really, len(really) >= 2) == (list(stops(replay)), True)
