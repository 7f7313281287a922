"""The heap model at its edges: large values, long histories, and changes that no probe sees."""

import sys

import pytest
from driver import record

NO_SWEEPS = {"ADB_SWEEP_BUDGET": "0"}


def test_probes_alone_follow_large_containers_exactly(tmp_path):
    program = """
        def main():
            items, table = list(range(1000)), {}
            for turn in range(30_000):
                items.append(turn)
                items[turn] = -turn
                table[f"key {turn}"] = turn
                table["key 0"] += 1
                if turn % 9_999 == 0:
                    items.pop()
                    pass  # look
        main()
    """
    with record(tmp_path, program, env=NO_SWEEPS).replay() as replay:
        seen = [replay.value("turn, len(items), items[turn], len(table), table['key 0']") for _ in replay.visit("look")]
    turns = range(0, 30_000, 9_999)
    assert seen == [str((turn, 1000 + turn - pops, -turn, turn + 1, turn + 1)) for pops, turn in enumerate(turns)]


def test_probes_alone_follow_queues_and_removals_exactly(tmp_path):
    program = """
        import collections
        def main():
            table, items = dict.fromkeys(range(400), 0), list(range(400))
            queue, ring = collections.deque(range(400)), collections.deque(range(400), maxlen=400)
            for turn in range(300):
                table.pop(turn); table[-turn - 1] = turn; table[399] += 1
                items.insert(turn, items.pop(-2)); del items[0]
                queue.append(queue.popleft()); queue.appendleft(turn)
                ring.append(-turn); ring.append(turn / 2); ring.appendleft(str(turn))
            print((table, items, queue, ring), end="")  # look
        main()
    """
    recording = record(tmp_path, program, env=NO_SWEEPS)
    with recording.replay() as replay:
        replay.go_to("look")
        assert replay.value("table, items, queue, ring") == recording.result.stdout


def test_an_unseen_change_is_marked_only_within_its_interval(tmp_path):
    program = """
        def main():
            hidden, other = [], [1]
            feed = map(hidden.append, range(3))
            hidden.append("seen")
            pass  # before
            next(feed)
            pass  # during
            hidden.append("seen")
            pass  # after
        main()
    """
    with record(tmp_path, program, env=NO_SWEEPS).replay() as replay:
        replay.go_to("before")
        assert replay.value("hidden") == "['seen']"
        replay.go_to("during")
        reply = replay.do("print hidden")
        assert (reply["certain"], reply["doubt"]) == (False, "interval")
        assert replay.value("other") == "[1]"
        replay.go_to("after")
        assert replay.value("hidden") == "['seen', 0, 'seen']"


@pytest.mark.parametrize("change", ["heapq.heappush(heap, -1)", "heap[:0] = [-1]"])
def test_a_change_that_is_undone_before_any_sweep_is_still_marked(change, tmp_path):
    program = f"""
        import heapq
        def main():
            heap = [0] * 5000
            {change}
            pass  # look
            heapq.heappop(heap)
            return heap
        main()
    """
    with record(tmp_path, program, env=NO_SWEEPS).replay() as replay:
        replay.go_to("look")
        assert not replay.do("print len(heap)")["certain"]


def test_a_killed_run_does_not_vouch_for_what_it_had_not_checked(tmp_path):
    program = """
        import os, time
        def main():
            hidden, count = [], 3
            list(map(hidden.append, range(count)))
            time.sleep(2)  # look
            os._exit(0)
        main()
    """
    recording = record(tmp_path, program, env=NO_SWEEPS)
    assert recording.info()["status"] == "unfinished"
    with recording.replay() as replay:
        replay.go_to("look")
        assert replay.value("count") == "3"
        assert not replay.do("print hidden")["certain"]


def test_text_is_whole_up_to_64_mb_and_marked_past_it(tmp_path):
    program = """
        def main(size):
            whole = "a" * (size - 3) + "end"
            cut = whole + "!"
            pass  # look
        main(64 << 20)
    """
    with record(tmp_path, program).replay() as replay:
        replay.go_to("look")
        assert replay.value("len(whole), whole[-4:]") == f"({64 << 20}, 'aend')"
        assert replay.do("print cut")["doubt"] == "cut"


def test_growing_texts_and_lists_are_not_stored_again(tmp_path):
    program = """
        import random
        def main():
            chance, text, history = random.Random(0), "", []
            for turn in range(2000):
                piece = chance.randbytes(8).hex()
                text += piece
                history = history + [piece]
            print(text[-20:], history[1000], end="")  # look
        main()
    """
    recording = record(tmp_path, program)
    assert recording.trace.stat().st_size < 400_000
    with recording.replay() as replay:
        replay.go_to("look")
        assert replay.value("text[-20:] + ' ' + history[1000]") == repr(recording.result.stdout)
        assert replay.value("len(text), len(history)") == "(32000, 2000)"


def test_data_can_be_nested_deeper_than_any_stack(tmp_path):
    program = """
        import functools
        def main():
            chain = functools.reduce(eval("lambda inner, _: [inner]"), range(100_000), [])
            pass  # look
            chain = None
        main()
    """
    with record(tmp_path, program).replay() as replay:
        replay.go_to("look")
        assert replay.value("len(chain[0][0][0])") == "1"


def test_an_address_that_is_used_again_is_not_mistaken_for_its_old_object(tmp_path):
    program = """
        def main():
            holder = [None]
            for make in (iter, reversed, iter):
                holder[0] = None; holder[0] = make([1])
                pass  # look
        main()
    """
    with record(tmp_path, program).replay() as replay:
        replies = [replay.do("print holder[0]") for _ in replay.visit("look")]
    assert ["reverse" in reply["repr"] for reply in replies] == [False, True, False]
    assert {reply["doubt"] for reply in replies} == {"opaque"}


def test_arrays_show_their_contents_if_small_and_their_shape_if_large(tmp_path):
    program = """
        import numpy
        def main():
            small, large = numpy.arange(6).reshape(2, 3).T, numpy.zeros((1000, 100), dtype="float32")
            small[2, 1] = 50
            pass  # look
        main()
    """
    with record(tmp_path, program).replay() as replay:
        replay.go_to("look")
        assert replay.value("small") == "array([[0, 3], [1, 4], [2, 50]])"
        assert replay.value("large.shape") == "(1000, 100)"
        reply = replay.do("print large")
        assert "float32" in reply["repr"]
        assert reply["doubt"] == "cut"


def test_class_attributes_and_other_modules_globals_are_followed(tmp_path):
    (tmp_path / "settings.py").write_text("LIMIT = 1\n")
    program = """
        import settings
        class Counter:
            made = 0
        def main():
            counter = Counter()
            Counter.made += 1
            settings.LIMIT = 5
            pass  # look
        main()
    """
    with record(tmp_path, program, env=NO_SWEEPS).replay() as replay:
        replay.go_to("look")
        assert replay.value("counter.made, Counter.made, settings.LIMIT") == "(1, 1, 5)"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="3.11 itself adds a reference to a traced method call")
def test_an_array_can_be_resized_in_place(tmp_path):
    program = """
        import numpy
        def main():
            grown = numpy.arange(2)
            grown.resize(4)
            pass  # look
        main()
    """
    with record(tmp_path, program).replay() as replay:
        replay.go_to("look")
        assert replay.value("grown") == "array([0, 1, 0, 0])"


def test_state_that_no_field_shows_is_fetched_or_marked(tmp_path):
    program = """
        import numpy, pathlib, pydantic, re, threading
        class Order(pydantic.BaseModel):
            count: int
        class Local(threading.local): pass
        class Tagged(pathlib.PurePosixPath): pass
        local, path, masked = Local(), Tagged("a"), numpy.ma.array([1, 2], mask=[0, 1])
        local.tag = path.tag = [1]
        match = re.search("b+", "abbc")
        try:
            Order(count="many")
        except ValueError as error:
            pass  # look
    """
    with record(tmp_path, program).replay() as replay:
        replay.go_to("look")
        assert replay.value("path.tag, match") == "([1], <re.Match object; span=(1, 3), match='bb'>)"
        assert "'loc': ('count',)" in replay.do("print error")["repr"]
        assert replay.value("error.errors[0]['input']") == "'many'"
        assert [replay.do(f"print {name}")["doubt"] for name in ("error", "masked", "local.tag")] == ["opaque"] * 3
