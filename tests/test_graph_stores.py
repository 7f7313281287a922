"""Stores: each call once, and what they held at first."""

import pytest
from driver import record
from scenarios import Trace, play

NOTES = ("notes",)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    return play(tmp_path_factory.mktemp("stores"), "stores.py")


@pytest.mark.parametrize("scenario", ["used", "awaited", "queued", "threaded", "in_sqlite", "in_sqlite_awaited"])
def test_each_call_is_recorded_once_in_its_task(traces, scenario):
    events = traces[scenario].events("store_read", "store_write")
    assert [event.name for event in events] == ["put", "get", "search", "list_namespaces", "get", "put", "delete"]
    assert all(event.span.lineage == ["graph", "node"] for event in events)
    writes = [(event["namespace"], event["key"], event["value"]) for event in events if event.kind == "store_write"]
    assert writes == [(NOTES, "a", {"n": 1}), (NOTES, "b", {"n": 2}), (NOTES, "a", None)]


@pytest.mark.parametrize("scenario", ["used", "awaited", "threaded"])
def test_a_read_has_its_request_and_its_answer(traces, scenario):
    hit, search, namespaces, miss = traces[scenario].events("store_read")
    assert (hit["namespace"], hit["key"]) == (NOTES, "a")
    assert "{'n': 1}" in hit.reprs["output"]
    assert (search["namespace"], search["filter"]) == (NOTES, {"n": 1})
    assert namespaces["output"] == [NOTES]
    assert (miss["key"], miss["output"]) == ("missing", None)


def test_a_runs_store_is_recorded_even_if_it_is_never_used(traces):
    trace = traces["untouched"]
    snapshot = trace.one("store_snapshot")
    assert snapshot["items"] == [(NOTES, str(number), {"n": number}) for number in range(10_000)]
    assert (snapshot["complete"], snapshot["store"]) == (True, trace.one("run_start")["store"])


@pytest.mark.parametrize("scenario", ["in_sqlite", "in_sqlite_awaited"])
def test_a_database_is_asked_for_its_contents_before_its_first_call(traces, scenario):
    snapshot, *_ = traces[scenario].events("store_snapshot", "store_write")
    assert (snapshot["items"], snapshot["complete"]) == ([(("archive",), "old", {"text": "kept"})], True)


def test_looking_at_a_store_embeds_nothing(traces):
    trace = traces["indexed"]
    assert trace.returned == [{"text": "kept"}, 1]
    assert trace.one("store_snapshot")["items"] == [(NOTES, "old", {"text": "kept"})]


def test_a_store_of_the_programs_own_is_not_asked_for_its_contents(traces):
    trace = traces["threaded"]
    assert trace.returned == 6
    assert (trace.one("store_snapshot")["items"], trace.one("store_snapshot")["complete"]) == ([], False)


def test_a_write_that_fails_is_not_recorded(traces):
    assert traces["rejected"].returned == "rejected"
    assert traces["rejected"].events("store_write") == []


def test_a_batch_that_cannot_be_read_is_admitted_and_made_up_for(tmp_path):
    program = """
        from langgraph.store.base import PutOp
        from langgraph.store.memory import InMemoryStore

        InMemoryStore().batch(PutOp(("notes",), key, {}) for key in "ab")
    """
    recording = record(tmp_path, program)
    assert "pass it a list" in recording.result.stderr
    before, after = Trace(recording.trace).events("store_snapshot")
    assert (before["items"], after["items"]) == ([], [(NOTES, "a", {}), (NOTES, "b", {})])


def test_a_store_in_memory_is_shown_as_it_is_whichever_object_is_changed(tmp_path):
    program = """
        import enum, uuid
        from langgraph.store.base import PutOp
        from langgraph.store.memory import InMemoryStore

        store, given = InMemoryStore(), {"all": []}
        for number in range(2):
            given["last"] = number
            given["all"].append(number)
            store.put((enum.StrEnum("Shelf", "notes").notes,), [0, uuid.UUID(int=1 << 124)][number], given)
        given["last"] = "too late"
        store.batch([PutOp(("notes",), "twice", {"last": last}) for last in "ab"])
        for key in ("0", "twice"):
            store.get(("notes",), key).value["seen"] = True
        print({item.key: item.value for item in store.search(("notes",))})
    """
    recording = record(tmp_path, program)
    with recording.replay() as replay:
        replay.do("end")
        assert replay.value("$store[('notes',)]") == recording.result.stdout.strip()
    assert [event["value"]["last"] for event in Trace(recording.trace).events("store_write")] == [0, 1, "a", "b"]


def test_each_write_of_a_batch_keeps_its_own_value_whatever_the_mapping(tmp_path):
    program = """
        from collections import UserDict
        from langgraph.store.base import PutOp
        from langgraph.store.memory import InMemoryStore

        InMemoryStore().batch([PutOp(("notes",), "twice", UserDict(last=last)) for last in ("early", "late")])
    """
    recording = record(tmp_path, program)
    with recording.replay() as replay:
        for event, last in zip(recording.events("store_write"), ("early", "late"), strict=True):
            replay.do(f"goto {event['position']}")
            assert last in replay.value("$store[('notes',)]['twice']")


def test_a_store_is_incomplete_once_two_of_its_keys_may_have_one_text(tmp_path):
    program = """
        import enum
        from langgraph.store.base import PutOp
        from langgraph.store.memory import InMemoryStore

        store = InMemoryStore()
        store.put(("notes",), 7, {"by": "text"})
        store.batch([PutOp(("notes",), enum.StrEnum("Key", "named").named, {})])
        store.batch([PutOp(("notes",), 7, {"by": "number"})])
        assert len(store.search(("notes",))) == 3
    """
    with record(tmp_path, program).replay() as replay:
        for line, is_complete in (9, True), (10, False):
            replay.do(f"break program.py:{line}")
            replay.move("continue")
            assert [store["complete"] for store in replay.do("store")["stores"]] == [is_complete]
