"""Objects die when they would have without adb, although the recorder holds what it tracks."""

import sys
import textwrap

import pytest
from driver import record, run

PRELUDE = """
import gc, weakref
class Noisy:
    def __init__(self, name="noisy"):
        self.name = name
    def __del__(self):
        print("finalized", self.name)  # finalizer
"""

PROGRAMS = {
    "rebinding": """
        holder = {"items": [Noisy()]}
        holder = None
        print("after")
    """,
    "a function's locals": """
        def work(box):
            box = {"inner": [Noisy()]}
        work(None); print("same line")
    """,
    "a discarded result": """
        def make():
            return [Noisy()]
        make()
        print("after")
    """,
    "a temporary in a print": """
        def make():
            return [Noisy()]
        print("one", len(make()), "two")
    """,
    "clearing a container": """
        items = [Noisy(str(number)) for number in range(3)]
        items.clear()
        print("after")
    """,
    "the end of a loop": """
        for item in [Noisy("first"), Noisy("second")]:
            for turn in range(9):
                pass
        print("after")
    """,
    "a handled exception": """
        def fail():
            local = Noisy()
            raise ValueError
        try:
            fail()
        except ValueError:
            print("handling")
        print("after")
    """,
    "a long handler": """
        def fail():
            local = Noisy()
            raise ValueError
        try:
            fail()
        except ValueError:
            for turn in range(200):
                pass
        print("after")
    """,
    "the parts of one object": """
        holder = {"a": [Noisy(1), Noisy(2)], "b": (Noisy(3), {"c": Noisy(4)}), "d": Noisy(5)}
        holder = None
        print("after")
    """,
    "weak containers": """
        thing = Noisy()
        values, keys = weakref.WeakValueDictionary(a=thing), weakref.WeakKeyDictionary({thing: [Noisy("value")]})
        del thing
        print(len(values), len(keys))
    """,
    "a ResourceWarning": """
        import warnings
        with warnings.catch_warnings(record=True, action="always") as caught:
            files = [open(__file__)]
            files = None
            print([warning.category for warning in caught])
    """,
    "a task whose exception is never retrieved": """
        import asyncio
        async def fail():
            local = Noisy()
            raise ValueError
        async def main():
            asyncio.get_running_loop().set_exception_handler(lambda loop, context: print(context["message"]))
            asyncio.create_task(fail())
            await asyncio.sleep(0)
            print("after")
        asyncio.run(main())
    """,
    "a cycle": """
        def make():
            first = Noisy()
            first.peers = [first, lambda: first]
            return weakref.ref(first)
        gc.disable()
        reference = make()
        gc.collect()
        print(reference() is None)
    """,
    "a class": """
        def make():
            class Local:
                def method(self):
                    return __class__
            instance = Local()
            return weakref.ref(Local)
        reference = make()
        gc.collect()
        print(reference() is None)
    """,
    "a file": """
        def write():
            files = {"note": open("note.txt", "w")}
            files["note"].write("flushed")
        print(write(), open("note.txt").read())
    """,
    "the middle of a line": """
        def work():
            thing = Noisy()
            reference = weakref.ref(thing)
            del thing; print(reference() is None)
            data = bytearray(b"abc")
            views = [memoryview(data)]
            views = None; data.extend(b"d")
            things = [Noisy("listed")]
            reference = weakref.ref(things[0])
            print(things.clear() or reference() is None)
        work()
    """,
    "a young cycle": """
        gc.collect()
        for generation in (0, 1):
            thing = Noisy()
            thing.itself = thing
            del thing
            gc.collect(generation)
            print("after")
    """,
    "an abandoned generator": """
        def produce():
            local = Noisy()
            yield
        generator = produce()
        next(generator)
        del generator
        print("after")
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_output_is_as_without_adb(name, tmp_path, request):
    is_known = name == "a cycle" and sys.version_info >= (3, 15)
    request.applymarker(pytest.mark.xfail(is_known, reason="see Python 3.15 in docs/limits.md", strict=True))
    recording = record(tmp_path, PRELUDE + textwrap.dedent(PROGRAMS[name]))
    plain = run(sys.executable, recording.script, cwd=tmp_path)
    assert plain.stdout
    assert recording.result.stdout == plain.stdout


THREAD_BOUND = """
import concurrent.futures, threading, time
local, verdicts = threading.local(), []
class Bound:
    def __init__(self):
        self.thread = threading.get_ident()
    def __del__(self):
        verdicts.append(self.thread == threading.get_ident())
def run_threads(*targets):
    threads = [threading.Thread(target=target) for target in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
def keep():
    local.things = [Bound()]
    things = local.things
    del things
    for turn in range(50):
        pass
"""

THREADED = {
    "a thread's locals": "run_threads(keep, keep)",
    "a thread's result": "run_threads(Bound)",
    "a pool's locals": """
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(keep).result()
    """,
    "a pool's unwanted result": """
        gate = threading.Event()
        pool = concurrent.futures.ThreadPoolExecutor(1)
        pool.submit(gate.wait)
        pool.submit(Bound)
        last = pool.submit(int)
        gate.set()
        last.result()
    """,
    "threads that take turns": """
        def work():
            for turn in range(50):
                box = [Bound()]
                time.sleep(box.clear() or 0.001)
        run_threads(work, work)
    """,
    "a library that drops it and then waits": """
        dropped, seen = threading.Event(), threading.Event()
        drop_and_wait = eval("lambda box: (box.clear(), dropped.set(), seen.wait())")
        def work():
            drop_and_wait([Bound()])
        def watch():
            dropped.wait()
            for turn in range(50):
                str(turn)
            seen.set()
        run_threads(work, watch)
    """,
}


@pytest.mark.parametrize("name", THREADED)
def test_an_object_is_finalized_on_the_thread_that_dropped_it(name, tmp_path):
    recording = record(tmp_path, THREAD_BOUND + textwrap.dedent(THREADED[name]) + "\nprint(verdicts)")
    plain = run(sys.executable, recording.script, cwd=tmp_path)
    assert "True" in plain.stdout
    assert recording.result.stdout == plain.stdout


def test_what_a_library_drops_is_finalized_without_a_sweep(tmp_path):
    program = """
        import queue
        waiting = queue.SimpleQueue()
        thing = Noisy()
        waiting.put(thing)
        del thing
        for turn in range(200):
            pass
        waiting.get()
        print("after")
    """
    recording = record(tmp_path, PRELUDE + textwrap.dedent(program), env={"ADB_SWEEP_BUDGET": "0"})
    assert recording.result.stdout == "finalized noisy\nafter\n"


def test_a_cycle_that_a_library_closed_unseen_is_collected(tmp_path):
    program = """
        link = eval("lambda box: box.append([box]) or box[-1].append(box[-1])")
        gc.disable()
        boxes = [[Noisy()]]
        eval("link(boxes.pop())")
        gc.collect()
        print("after")
    """
    recording = record(tmp_path, PRELUDE + textwrap.dedent(program), env={"ADB_SWEEP_BUDGET": "0"})
    assert recording.result.stdout == "finalized noisy\nafter\n"


def test_a_finalizer_that_the_recorder_sets_off_is_recorded(tmp_path):
    with record(tmp_path, PRELUDE + textwrap.dedent(PROGRAMS["rebinding"])).replay() as replay:
        assert [replay.value("self.name") for _ in replay.visit("finalizer")] == ["'noisy'"]


def test_no_method_of_the_programs_is_called(tmp_path):
    program = """
        import collections, datetime, enum, pathlib
        CALLS = []
        def spy(base, *arguments):
            def make(name):
                def method(self, *rest):
                    CALLS.append((base.__name__, name))
                    return getattr(base, name)(self, *rest)
                return method
            names = ["__repr__", "__str__", "__len__", "__iter__", "__eq__", "__hash__", "__getitem__", "__index__",
                     "__getattribute__", "__buffer__", "keys", "items"]
            return type("Spy", (base,), {name: make(name) for name in names})(*arguments)
        key = spy(object)
        things = [spy(list, [1] * 50), spy(dict, {"a": 1}), spy(set, [1]), spy(tuple, [1]), spy(str, "s" * 99),
                  spy(int, 2 ** 80), spy(bytearray, b"x"), spy(collections.deque, [1] * 50), spy(ValueError, key),
                  spy(datetime.date, 2020, 1, 2), collections.OrderedDict.fromkeys([key, *range(50)]), {key}]
        CALLS.clear()
        list.append(things[0], key)
        things[-2][3] = 4
        things[-2][99] = 4
        print(CALLS)
    """
    assert record(tmp_path, program, "--exact").result.stdout == "[]\n"


def test_a_value_whose_repr_would_call_the_programs_is_left_out(tmp_path):
    program = """
        import datetime, re
        def loud(base):
            return type("Loud", (base,), {"__repr__": lambda self: print("called") or "loud"})
        hour = datetime.timedelta(hours=1)
        pattern = re.compile(loud(str)("a"))
        match = re.match("b", loud(str)("b"))
        named = datetime.timezone(hour, loud(str)("x"))
        shifted = datetime.timezone(loud(datetime.timedelta)(hours=1))
        moment = datetime.datetime(2020, 1, 2, tzinfo=named)
        plain = re.compile("c"), datetime.timezone(hour, "y")
        print("end")  # end
    """
    recording = record(tmp_path, program, "--exact")
    assert recording.result.stdout == "end\n"
    with recording.replay() as replay:
        replay.go_to("end")
        for name in ("pattern", "match", "named", "shifted", "moment"):
            assert not replay.do(f"print {name}")["certain"], name
        assert replay.value("plain") == "(re.compile('c'), datetime.timezone(datetime.timedelta(seconds=3600), 'y'))"
