"""`adb mcp`, with the official SDK's client."""

import asyncio
import re
import shutil

import pytest
from driver import ADB, ENVIRONMENT, ROOT, adb, record

pytestmark = pytest.mark.any_backend

LONGEST = 8000


def converse(conversation, *folders):
    """Gives a coroutine the client, and a function that calls a tool and returns its text."""
    from mcp import Client, StdioServerParameters

    async def hold():
        server = StdioServerParameters(command=ADB[0], args=[*ADB[1:], "mcp", *map(str, folders)], env=ENVIRONMENT)
        async with Client(server) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                (content,) = result.content
                assert (bool(result.is_error), len(content.text) <= LONGEST) == (fails, True), content.text
                return content.text

            await conversation(client, call)

    asyncio.run(hold())


def position_of(word, text):
    return int(re.search(r"@(\d+)", next(line for line in text.splitlines() if word in line and "@" in line))[1])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my träces")
    for name in ("deep_swallowed_error", "dropped_key", "retry_loop", "summary_loses_task"):
        adb("record", "-o", f"{name}.adb", ROOT / f"fixtures/bugs/{name}.py", cwd=folder)
    (folder / "city.py").write_text("import sys\ncity = sys.argv[1]\nprint(city)")
    for city in ("Oslo", "Lima"):
        adb("record", "-o", f"{city}.adb", "city.py", city, cwd=folder)
    return folder


def test_a_few_short_calls_reach_the_cause_of_each_bug(folder):
    async def conversation(_, call):
        trace = "deep_swallowed_error.adb"
        raised = position_of("in parse_amount", await call("overview", trace=trace))
        assert "text = '1,250.00'" in await call("inspect", trace=trace, position=raised)

        trace = "dropped_key.adb"
        assert "`triage` returned `severity` = 'urgent'" in await call("overview", trace=trace)
        assert "priority, which has no value" in await call("why", trace=trace, subject="node backlog")

        trace = "retry_loop.adb"
        assert "endless-loop" in await call("overview", trace=trace)
        assert "changed nothing: still ['unknown table: order']" in await call(
            "history", trace=trace, expression="errors"
        )

        trace = "summary_loses_task.adb"
        assert "What would you like me to do" in await call("overview", trace=trace)
        assert len(re.findall(r"@\d+", await call("prompt", trace=trace))) >= 3
        assert "dropped" in await call("prompt", trace=trace, call=3, changes_only=True)

    converse(conversation, folder)


def test_every_tool_is_read_only_and_described_and_gives_positions_that_open(folder):
    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        for tool in tools:
            assert (tool.annotations.read_only_hint, len(tool.description) > 60) == (True, True)
            assert all(argument["description"] for argument in tool.input_schema["properties"].values())
        assert "retry_loop.adb" in await call("overview")
        trace = str(folder / "retry_loop.adb")
        tree = await call("run_tree", trace=trace)
        start = position_of("node validate", tree)
        assert adb("replay", trace, "--at", start, "-c", "print $node").stdout == "'validate'\n"
        assert (await call("evaluate", trace=trace, expression="$node", position=f"@{start}")).endswith("'validate'")
        hits = await call("hits", trace=trace, breakpoint="node validate", expression="$input['sql']")
        assert (position_of("validate]", hits), hits.count("FROM orders")) == (start, 4)
        assert await call("hits", trace=trace, breakpoint="node validate", expression="$input['sql']") == hits
        assert "find-next" not in await call("find", trace=trace, text="FROM orders")
        printed = position_of("output to", await call("find", trace=trace, text="FROM orders"))
        assert position_of("> ", await call("find", trace=trace, text="FROM orders", after=printed)) > printed
        assert "'Lima'" in await call("diff", a="Oslo.adb", b="Lima.adb", outside=True)
        assert len(tools) == 10

    converse(conversation, folder)


def test_a_long_answer_comes_in_pages_that_lose_nothing_and_escapes_stay_text(tmp_path):
    record(tmp_path, "numbers = list(range(5000))\nprint('\\x1b[2J')")

    async def conversation(_, call):
        asked = {"trace": "trace.adb", "expression": "numbers"}
        count = int(re.search(r"Page 1 of (\d+)", await call("evaluate", **asked))[1])
        pages = [(await call("evaluate", **asked, page=page)).rpartition("\n[Page")[0] for page in range(1, count + 1)]
        assert "".join(pages).endswith(f"\n{list(range(5000))}")
        assert f"from 1 to {count}" in await call("evaluate", **asked, page=count + 1, fails=True)
        assert "\\x1b[2J" in await call("overview", trace="trace.adb")

    converse(conversation, tmp_path)


def test_it_reads_only_under_its_folders_and_a_wrong_call_says_what_to_do(folder, tmp_path):
    given, outside = tmp_path / "given", tmp_path / "given too"
    for each in (given, outside):
        each.mkdir()
        shutil.copy(folder / "dropped_key.adb", each / "run.adb")
    (given / "link.adb").symlink_to(outside / "run.adb")
    (given / "way out").symlink_to(outside)
    (given / "notes.adb").write_text("no trace")

    async def conversation(_, call):
        for trace in ("../given too/run.adb", str(outside / "run.adb"), "link.adb", "way out/run.adb", "none.adb"):
            assert "no other folder may be read" in await call("overview", trace=trace, fails=True)
            assert "no other folder may be read" in await call("diff", a="run.adb", b=trace, fails=True)
        assert re.findall(r"(\w+)\.adb", await call("overview")) == ["notes", "run"]
        assert "notes.adb" in await call("overview", trace="notes.adb", fails=True)
        assert "`position`" in await call("inspect", trace="run.adb", fails=True)
        assert "`expression`" in await call("history", trace="run.adb", key="team", fails=True)
        assert "from 0 to" in await call("inspect", trace="run.adb", position=10**9, fails=True)
        assert "triage" in await call("hits", trace="run.adb", breakpoint="node triag", fails=True)
        assert "dropped-key" in await call("overview", trace="run.adb")

    converse(conversation, given)
    assert "give a folder" in adb("mcp", given / "run.adb").stderr
