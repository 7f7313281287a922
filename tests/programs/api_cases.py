"""Uses of the Python API. Each runs in a folder of its name, and asserts what a program can see."""

import asyncio
import contextlib
import functools
import inspect
import io
import json
import os
import sys
import threading
import traceback
import typing
from pathlib import Path

import adb

CASES = []
case = CASES.append


def files():
    return sorted(os.listdir())


@case
def functions():
    @adb.record
    def bare(text: str, /, times: int = 2, *, loud: bool = False) -> str:
        """Repeats."""
        print(text)
        return text * times

    @adb.record("async.adb")
    async def later(text):
        await asyncio.sleep(0)
        print(text)
        return text

    async def block():
        async with adb.record("block.adb") as trace:
            await asyncio.sleep(0)
            print("block")
        return trace.path

    assert str(inspect.signature(bare)) == "(text: str, /, times: int = 2, *, loud: bool = False) -> str"
    assert (bare.__name__, bare.__doc__, bare.__module__) == ("bare", "Repeats.", __name__)
    assert typing.get_type_hints(bare)["times"] is int
    assert inspect.iscoroutinefunction(later)
    assert files() == []
    assert (bare("first"), bare("second", 1), asyncio.run(later("async"))) == ("firstfirst", "second", "async")
    assert asyncio.run(block()) == os.path.abspath("block.adb")


@case
def methods():
    class Agent:
        @adb.record("method.adb")
        def method(self):
            return self

        @adb.record("class.adb")
        @classmethod
        def make(cls):
            return cls()

        @adb.record
        @staticmethod
        def static(number):
            return number

        async def __call__(self, text):
            print(text)

    agent = Agent.make()
    assert (agent.method(), agent.static(1)) == (agent, 1)
    asyncio.run(adb.record("object.adb")(functools.partial(agent, "object"))())


@case
def generators():
    @adb.record
    def echo():
        try:
            print((yield 1))
            yield 2
        except KeyError:
            yield "caught"
        return "done"

    assert inspect.isgeneratorfunction(echo)
    generator = echo()
    assert files() == []
    assert [next(generator), generator.send("sent"), generator.throw(KeyError())] == [1, 2, "caught"]
    try:
        next(generator)
    except StopIteration as stop:
        print(stop.value)
    closed = adb.record("closed.adb", keep="on-failure")(echo.__wrapped__)()
    next(closed)
    closed.close()


@case
def async_generators():
    async def echo(name):
        try:
            print((yield 1))
            yield 2
        except KeyError:
            yield "caught"
        finally:
            await asyncio.sleep(0)
            print(name)

    recorded = adb.record(echo)
    abandoned = adb.record("abandoned.adb")(echo)("abandoned")
    complaints = []

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: complaints.append(context))
        generator = recorded("ended")
        items = [await anext(generator), await generator.asend("sent"), await generator.athrow(KeyError())]
        assert (items, await anext(generator, "end")) == ([1, 2, "caught"], "end")
        await anext(abandoned)

    assert inspect.isasyncgenfunction(recorded)
    asyncio.run(main())
    assert complaints == []


@case
def overlapping_threads():
    entered, first_has_left = threading.Event(), threading.Event()

    @adb.record
    def handle(first):
        if first:
            thread.start()
            entered.wait()
        else:
            entered.set()
            first_has_left.wait()
            print("outlasted")

    thread = threading.Thread(target=handle, args=[False])
    handle(True)
    first_has_left.set()
    thread.join()


@case
def overlapping_tasks():
    @adb.record(keep="on-failure")
    async def handle(turns):
        for _ in range(turns):
            await asyncio.sleep(0)
        print(1 // (turns - 1))

    async def main():
        await asyncio.gather(*map(handle, (1, 2, 3)), return_exceptions=True)

    asyncio.run(main())


@case
def nesting():
    with adb.record("outer.adb", keep="on-failure") as outer:
        for name in "abc":
            with adb.record(f"{name}.adb") as inner:
                print(name)
        print("after")
    assert inner.path == outer.path == os.path.abspath("outer.adb")


@case
def on_failure():
    with adb.record():
        print("earlier")
    earlier = Path("trace.adb").read_bytes(), os.stat("trace.adb").st_ino
    block = adb.record(keep="on-failure")
    with block as trace, contextlib.suppress(KeyError):
        raise KeyError
    with contextlib.suppress(SystemExit), block:
        raise SystemExit(0)
    assert (trace.path, files()) == (None, ["trace.adb"])
    assert (Path("trace.adb").read_bytes(), os.stat("trace.adb").st_ino) == earlier
    os.mkdir("elsewhere")
    with contextlib.suppress(KeyboardInterrupt), block as trace:
        os.chdir("elsewhere")
        print("failing")
        raise KeyboardInterrupt
    os.chdir("..")
    os.rmdir("elsewhere")
    assert trace.path == os.path.abspath("trace.adb")


@case
def a_path_that_is_taken():
    Path("notes.txt").write_text("mine")
    try:
        adb.start("notes.txt", keep="on-failure")
    except adb.RecordError as error:
        print(error, file=sys.stderr)
    with contextlib.suppress(KeyError), adb.record("late.adb", keep="on-failure") as trace:
        Path("late.adb").write_text("mine")
        raise KeyError
    assert Path("notes.txt").read_text() == Path("late.adb").read_text() == "mine"
    assert files() == ["late.adb", os.path.basename(trace.path), "notes.txt"]


@case
def starting_and_stopping():
    assert adb.stop() is None
    thread = threading.Thread(target=adb.start, args=["service.adb"])
    thread.start()
    thread.join()
    assert adb.start("second.adb").path == os.path.abspath("service.adb")
    print("between")
    assert adb.stop() == os.path.abspath("service.adb")
    assert adb.stop() is None


@case
def stopping_on_failure():
    adb.start("passed.adb", keep="on-failure")
    assert adb.stop() is None
    adb.start("told.adb", keep="on-failure")
    assert adb.stop(failed=True)
    for name, options in (("raised.adb", {}), ("excused.adb", {"failed": False})):
        with contextlib.suppress(KeyError):
            adb.start(name, keep="on-failure")
            try:
                raise KeyError
            finally:
                adb.stop(**options)


@case
def wrong_arguments():
    wrong = [
        (TypeError, "path", {"path": None}),
        (ValueError, "path", {"path": ""}),
        (ValueError, "path", {"path": "a\0b"}),
        (ValueError, "'on-failure'", {"keep": "on_failure"}),
        (TypeError, "keep_files", {"keep": 3}),
        (TypeError, "redact", {"redact": "no"}),
        (TypeError, "include", {"include": [1]}),
        (ValueError, "max_size", {"max_size": "plenty"}),
        (ValueError, "max_size", {"max_size": -1}),
        (TypeError, "max_size", {"max_size": 1.5}),
        (ValueError, "keep_files", {"keep_files": 0}),
        (TypeError, "keep_files", {"keep_files": True}),
    ]
    calls = [
        (kind, word, functools.partial(f, **given)) for kind, word, given in wrong for f in (adb.record, adb.start)
    ]
    calls += [
        (TypeError, "a class", lambda: adb.record(Path)),
        (TypeError, "property", lambda: adb.record()(property())),
    ]
    for kind, word, call in [*calls, (TypeError, "failed", lambda: adb.stop(failed="yes"))]:
        try:
            call()
        except kind as error:
            message = str(error)
        else:
            message = ""
        assert word in message, call
    assert all(map(typing.get_type_hints, (adb.record, adb.start, adb.stop)))


@case
def graphs():
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt

    def build(name, node):
        return StateGraph(dict).add_node("node", node).add_edge(START, "node").compile(InMemorySaver(), name=name)

    config = {"configurable": {"thread_id": "1"}}
    before = build("before", lambda state: state)
    adb.start()
    before.invoke({}, config)
    build("after", lambda state: state).invoke({}, config)
    adb.stop()

    @adb.record("paused.adb", keep="on-failure")
    def ask(state):
        interrupt("?")

    build("pausing", ask).invoke({}, config)


def main():
    outcomes, home = {}, Path.cwd()
    for function in CASES:
        (folder := home / function.__name__).mkdir()
        error = None
        with contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()) as said:
            try:
                function()
            except Exception:
                error = traceback.format_exc()
        outcomes[function.__name__] = {"error": error, "said": said.getvalue().splitlines()}
    Path("outcomes.json").write_text(json.dumps(outcomes))


main()
