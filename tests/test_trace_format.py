"""The format is what the docs say, and the frozen traces of released formats still open."""

import pytest
from driver import ROOT, Recording, adb, record
from live import Live
from trace_reader import Reader

SHOP = ROOT / "fixtures/agents/shop.py"
HEAP_RECORDS = ROOT / "fixtures/programs/heap_records.py"
FROZEN = ROOT / "fixtures/traces/format-1.adb"


def variables_at(reader, line):
    return [reader.variables(frame) for kind, frame, _, at in reader.steps() if (kind, at) == (0, line)]


@pytest.mark.parametrize("frozen", ["format-1-heap", "format-1-recent-ints", None])
def test_adb_and_a_reader_written_from_the_docs_find_the_same_values(frozen, tmp_path):
    if frozen:
        recording = Recording(HEAP_RECORDS, FROZEN.with_stem(frozen), None)
    else:
        recording = record(tmp_path, HEAP_RECORDS, env={"ADB_SWEEP_BUDGET": "0"})
    items = [turn / 2 for turn in range(4000)]
    truth = {
        "text": "é" * 60 + "ab" * 4000,
        "items": items,
        "table": {"wide": -(2**70), "large": b"x" * 40_000},
        "longer": [[*items, None], [*items, (True, "\ud800")]],
    }
    reader = Reader(recording.trace)
    assert len(reader.summaries) > 1
    assert variables_at(reader, recording.line("look")) == [truth | {"unseen": [], "turn": 3999}]
    with recording.replay() as replay:
        replay.go_to("look")
        assert {name: replay.value(name) for name in truth} == {name: repr(value) for name, value in truth.items()}
        assert replay.do("print unseen")["doubt"] == "interval"


@pytest.mark.parametrize("frozen", [True, False], ids=["frozen", "fresh"])
def test_placeholders_are_as_documented(frozen, tmp_path):
    program = HEAP_RECORDS.with_stem("placeholders")
    recording = Recording(program, FROZEN.with_stem("format-1-secrets"), None) if frozen else record(tmp_path, program)
    (variables,) = variables_at(Reader(recording.trace), recording.line("look"))
    assert {variables["password"], variables["api_key"]} == {"[redacted:1]", "[redacted:2]"}
    assert variables["text"] == f"a start that is long enough to be stored by itself: {variables['api_key']}."
    with recording.replay() as replay:
        replay.go_to("look")
        reply = replay.do("print text")
        assert (reply["repr"], reply["doubt"]) == (repr(variables["text"]), "redacted")


def test_the_frozen_trace_is_in_the_documented_format():
    reader = Reader(FROZEN)
    assert [variables["product"] for variables in variables_at(reader, 27)] == [{"price": 36.0}, {"price": 32.4}]
    *_, (_, _, _, _, name, fields) = (event for event in reader.events() if event[3] == "output")
    assert (name, fields) == ("stdout", [["text", {"short": ["str", b"That comes to 68.40.\n"]}]])


@pytest.mark.parametrize("frozen", [True, False], ids=["frozen", "fresh"])
def test_the_tour_finds_the_bug(frozen, tmp_path):
    trace = tmp_path / "shop.adb"
    if frozen:
        trace = FROZEN
    else:
        adb("record", "-o", trace, SHOP)
    info = Recording(SHOP, trace, None).info()
    assert (info["status"], info["format"]) == ("finished", 1)
    tour = adb("replay", trace, stdin=SHOP.with_suffix(".tour").read_text())
    assert tour.returncode == 0, tour.stderr
    assert "That comes to 68.40." in tour.stdout
    assert tour.stdout.index("{'price': 36.0}") < tour.stdout.rindex("{'price': 32.4}")


def debug_live(folder):
    """A session that leaves each kind of event that a debugger can."""
    (folder / "views.py").write_text(
        "class Keys:\n    def render(self, state):\n        return ' '.join(sorted(state))\n"
    )
    with Live.chat(folder, "mailer.py", "--state-renderer", "views:Keys") as live:
        for command in ("say mail boss", "break node think after", "say ada", "eval 6 * 7", "set mood='sunny'"):
            live.do(command)
        live.do("continue")
    return live.recording


@pytest.mark.parametrize("frozen", [True, False], ids=["frozen", "fresh"])
def test_a_live_session_is_kept_whole(frozen, tmp_path):
    recording = Recording(None, FROZEN.with_stem("format-1-live"), None) if frozen else debug_live(tmp_path)
    assert {event[3] for event in Reader(recording.trace).events()} >= {"pause", "eval", "edit", "chat"}
    assert [note["command"] for note in recording.info()["interventions"]] == ["eval '6 * 7'", "set {'mood': 'sunny'}"]
    with recording.replay() as replay:
        replay.do("end")
        said = [entry["text"] for entry in replay.do("chat")["chat"] if entry["kind"] in ("user", "tool")]
        assert (said[0], said[-1]) == ("mail boss", "sent to ada")
        assert (replay.value("$state['mood']"), replay.do("state")["view"]["text"]) == ("'sunny'", "messages mood")
