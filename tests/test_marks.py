"""`breakpoint()` and `adb.set_trace()`, with and without a recording."""

import sys
import textwrap

import pytest
from driver import Recording, record, run

PROGRAM = """
    import asyncio, threading
    import adb

    def work(label):
        for turn in range(3):
            breakpoint()  # looped

    async def wait(label):
        await asyncio.sleep(0)
        adb.set_trace(paused=False)  # awaited

    thread = threading.Thread(target=work, args=["threaded"])
    thread.start()
    thread.join()
    asyncio.run(wait("awaited"))
    print("done")  # printed
"""


def stops(replay, command):
    while (stop := replay.move(command))["reason"] == "breakpoint":
        yield stop


def python(folder, program, **options):
    script = folder / "program.py"
    script.write_text(textwrap.dedent(program))
    return Recording(script, folder / "trace.adb", run(sys.executable, script.name, cwd=folder, **options))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("marks"), PROGRAM)


def test_a_replay_stops_at_marks_with_their_variables(recording):
    assert recording.result.stdout == "done\n"
    with recording.replay() as replay:
        labels = ["'threaded'"] * 3 + ["'awaited'"]
        assert [replay.value("label") for _ in stops(replay, "continue")] == labels
        assert [replay.value("label") for _ in stops(replay, "reverse-continue")] == labels[::-1]
        replay.do("continue 4")
        assert replay.value("$event['paused']") == "False"


def test_marks_are_breakpoints_that_leave_the_users_their_ids(recording):
    with recording.replay() as replay:
        assert replay.do(f"break {recording.line('printed')}")["id"] == 1
        assert [(it["id"], it["kind"], it["line"], it["runs"]) for it in replay.do("breakpoints")["breakpoints"]] == [
            (-1, "mark", recording.line("looped"), 3),
            (-2, "mark", recording.line("awaited"), 1),
            (1, "line", recording.line("printed"), 1),
        ]
        replay.do("edit -1 hit 2 log 'turn {turn}' if turn")
        replay.do("disable -2")
        moved = replay.do("continue")
        assert (moved["logs"], moved["stop"]["breakpoints"]) == (["turn 2"], [1])
        replay.do("delete -1")
        assert replay.do("reverse-continue")["logs"] == []


@pytest.mark.parametrize(
    ("flags", "hook", "looped"),
    [(["--no-lines"], "", 3), ([], "adb.set_trace", 3), ([], "pdb.set_trace", 3), ([], "0", 0)],
)
def test_each_mark_has_its_line(tmp_path, flags, hook, looped):
    recording = record(tmp_path, PROGRAM, *flags, env={"PYTHONBREAKPOINT": hook})
    assert recording.result.stdout == "done\n"
    with recording.replay() as replay:
        places = [(stop["short_file"], stop["line"], stop["function"]) for stop in stops(replay, "continue")]
    expected = [("program.py", recording.line("looped"), "work")] * looped
    assert places == [*expected, ("program.py", recording.line("awaited"), "wait")]


def test_the_hook_is_put_back_when_a_block_ends(tmp_path):
    program = """
        import sys
        import adb

        sys.breakpointhook = own = lambda: print("own")
        with adb.record():
            kept = sys.breakpointhook
            breakpoint()  # inside
        assert sys.breakpointhook is own
        kept()
    """
    recording = python(tmp_path, program)
    assert (recording.result.returncode, recording.result.stdout) == (0, "own\n")
    with recording.replay() as replay:
        assert [stop["line"] for stop in stops(replay, "continue")] == [recording.line("inside")]


def test_without_a_recording_one_line_says_how_to_start_one(tmp_path):
    result = python(tmp_path, PROGRAM, env={"PYTHONBREAKPOINT": "adb.set_trace"}).result
    (line,) = result.stderr.splitlines()
    assert "adb record" in line
    assert (result.returncode, result.stdout) == (0, "done\n")
