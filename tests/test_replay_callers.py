"""Where `where`, `finish` and `reverse-finish` say that a frame was started from."""

import pytest
from driver import record

PROGRAM = """
    import asyncio, time
    from concurrent.futures import ThreadPoolExecutor
    from langgraph.func import entrypoint, task

    def work(name):
        time.sleep(0.01)
        return name  # work

    async def wait(name):
        await asyncio.sleep(0)
        return name  # wait

    @entrypoint()
    def flow(_):
        first = task(work)("task 1")  # task 1
        second = task(work)("task 2")  # task 2
        return first.result() + second.result()

    @entrypoint()
    async def async_flow(_):
        future = task(wait)("async task")  # async task
        created = asyncio.create_task(wait("created"))  # created
        gathered = asyncio.gather(*map(wait, ["gathered"]))  # gathered
        await wait("awaited")  # awaited
        await asyncio.gather(future, created, gathered)

    def numbers():
        yield 1
        name = "resumed"
        yield 2  # yield
        yield 3

    flow.invoke(0)
    asyncio.run(async_flow.ainvoke(0))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work, "item 1")  # item 1
        pool.submit(work, "item 2")  # item 2
    generator = numbers()
    next(generator)
    next(generator)  # resumed
    pass  # after
    next(generator)
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("callers"), PROGRAM)


@pytest.mark.parametrize(("marker", "count"), [("work", 4), ("wait", 4), ("yield", 1)])
def test_reverse_finish_goes_to_the_line_that_started_the_frame(recording, marker, count):
    with recording.replay() as replay:
        stops = list(replay.visit(marker))
        assert len(stops) == count
        for stop in stops:
            replay.do(f"goto {stop['position']}")
            name = replay.value("name").strip("'")
            assert replay.move("reverse-finish")["line"] == recording.line(name), name


def test_finish_leaves_a_generator_at_its_yield(recording):
    with recording.replay() as replay:
        replay.go_to("yield")
        finished = replay.do("finish")
    assert (finished["stop"]["line"], finished["returned"]["repr"]) == (recording.line("after"), "2")


def test_asyncio_tasks_outside_a_graph_do_not_interleave(tmp_path):
    program = """
        import asyncio
        async def work(name):
            await asyncio.sleep(0)  # first
            await asyncio.sleep(0)
            return name
        async def main():
            await asyncio.gather(work("a"), work("b"))
        asyncio.run(main())
    """
    with record(tmp_path, program).replay() as replay:
        first = replay.go_to("first")["line"]
        steps = [(replay.move("step")["line"], replay.value("name")) for _ in range(2)]
    assert steps == [(first + 1, "'a'"), (first + 2, "'a'")]
