"""Moving through the past and the present of a running program."""

from live import Live

CALLS = """
    def halves(number):
        while number > 1:
            number //= 2
            yield number

    def depth(number):
        try:
            return len(list(halves(number))) // number
        except ZeroDivisionError:
            return -1

    depths = []
    for start in (5, 0, 9):
        depths.append(depth(start))  # calling
    print(depths)  # printing
"""
MOVES = [
    *["step", "next", "next 2", "step", "step 3", "finish", "next", "finish", "reverse-step 4", "step 6", "next"],
    *["step", "next 3", "reverse-finish", "next", "until program.py:16", "next", "next"],
]


def test_each_move_ends_where_it_does_in_a_replay(tmp_path):
    def walk(session):
        stops = map(session.move, MOVES)
        return [(stop["position"], stop["line"], stop["reason"]) for stop in stops]

    with Live.run(tmp_path, CALLS) as live:
        really = walk(live)
    with live.recording.replay() as replay:
        assert walk(replay) == really
    assert really[-1][2] == "end"


def test_the_past_has_its_own_values_and_going_there_runs_nothing(tmp_path):
    with Live.run(tmp_path, CALLS) as live:
        present = live.stop_at("printing")["position"]
        live.break_at("calling")
        assert (live.move("reverse-continue")["tense"], live.value("depths")) == ("past", "[0, -1]")
        assert "this is the past" in live.refusal("eval depths")
        stop = live.move("end")
        assert (stop["position"], stop["tense"], live.value("depths")) == (present, "present", "[0, -1, 0]")
        assert "[0, -1, 0]" not in live.printed


def test_stepping_keeps_to_one_task_of_an_async_fan_out(tmp_path):
    with Live.chat(tmp_path, "fan_out.py") as live:
        live.break_at("on the road", "if town == 'Bergamo'")
        task = live.move("say Ur Bergamo Rome")["task"]
        stop = live.move("next")
        assert (stop["task"], stop["line"], live.value("town")) == (task, live.recording.line("arriving"), "'Bergamo'")
        assert live.move("step")["function"] == "deliver"
        assert not (tmp_path / "at Bergamo").exists()
        assert live.do("finish")["returned"]["repr"] == "'BERGAMO'"


def test_until_runs_to_a_node(tmp_path):
    with Live.chat(tmp_path, "mailer.py", "--input", "mail ada") as live:
        stop = live.move("until node tools")
        assert (stop["node"], stop["tense"], (tmp_path / "sent").exists()) == ("tools", "present", False)


def test_a_file_can_be_named_before_it_is_imported(tmp_path):
    (tmp_path / "helper.py").write_text("def twice(n):\n    return 2 * n\n")
    with Live.run(tmp_path, "import helper\nprint(helper.twice(21))\n") as live:
        live.do("break helper.py:2")
        assert (live.move("continue")["function"], live.value("n")) == ("twice", "21")


def test_a_session_follows_its_recording_into_the_next_file(tmp_path):
    program = """
        import os
        for turn in range(40_000):
            noise = os.urandom(100)
            pass  # turning
    """
    with Live.run(tmp_path, program, "--max-size", "1MB") as live:
        live.break_at("turning", "if turn == 39_000")
        assert (live.move("continue")["tense"], live.value("turn")) == ("present", "39000")
    assert len(list(tmp_path.glob("*.adb"))) > 1
