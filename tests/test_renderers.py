"""Custom views of the store and the state."""

import pytest
from driver import adb, record
from live import Live, place

pytestmark = pytest.mark.any_backend

VIEWS = """
class Letters:
    def render(self, items):
        text = "; ".join(f"{item.key} has {item.value['stamps']} stamps" for item in items)
        for item in items:
            item.value.clear()
        return text + "\\x1b[2J"

class Mood:
    def render(self, state):
        return f"feeling {state.pop('mood')}"
"""


def test_views_are_made_of_copies_and_kept_for_a_replay_that_has_no_renderer(tmp_path):
    recording, views = place(tmp_path, "mailer.py"), tmp_path / "views.py"
    views.write_text(VIEWS)
    flags = ["--memory-renderer", "views:Letters", "--state-renderer", "views.py:Mood"]
    result = adb("record", *flags, "program.py", "mail ada", "mail carol", cwd=tmp_path)
    assert result.stdout.splitlines() == ["calm Message 3 was: sent to ada", "calm Message 3 was: sent to carol"]
    views.unlink()
    shown = recording.shown("end", "store", "state")
    assert ("ada has 3 stamps; carol has 5 stamps" in shown, "feeling calm" in shown) == (True, True)
    assert "\x1b" not in shown
    with recording.replay() as replay:
        replay.do("until node think")
        failed = replay.do("state")
        assert (failed["view"]["text"], "KeyError: 'mood'" in failed["view"]["error"]) == (None, True)
        assert "messages" in str(failed["state"])
        replay.do("end")
        assert replay.value("$store[('letters',)]['ada']") == "{'stamps': 3}"


def test_a_renderer_that_cannot_be_loaded_leaves_the_tree_and_says_why(tmp_path):
    (tmp_path / "views.py").write_text(VIEWS)
    with Live.chat(tmp_path, "mailer.py", "--memory-renderer", "views:Leters") as live:
        live.do("say mail ada")
    shown = live.recording.shown("end", "store")
    assert [word for word in ("Leters", "Letters", "'stamps': 3") if word not in shown] == []


def test_a_view_has_what_was_changed_in_place_and_no_error_of_its_own_reaches_the_program(tmp_path):
    program = """
        import asyncio
        from langgraph.store.memory import InMemoryStore
        class Cancelled:
            def render(self, items):
                raise asyncio.CancelledError([item.value for item in items])
        store = InMemoryStore()
        store.put(("a",), "first", {"n": 1})
        store.get(("a",), "first").value["n"] = 2
        store.put(("a",), "second", {"n": 3})
    """
    recording = record(tmp_path, program, "--memory-renderer", "program:Cancelled")
    assert "CancelledError: [{'n': 2}, {'n': 3}]" in recording.shown("end", "store")
