"""`adb export --format html`, in a real browser."""

import json
import re

import pytest
from browser import chromium, export, opened, position, survey, tab
from comparing import differences, record_as
from driver import PROGRAMS, ROOT, adb, json_lines, record

pytestmark = pytest.mark.any_backend

MOVES = {"n": "next", "N": "reverse-next", "s": "step", "S": "reverse-step", "r": "finish", "R": "reverse-finish"}
TABS = ["Details", "Messages", "State", "Calls", "Output", "Findings", "About", "Stack", "Variables"]
HOSTILE = "</script><!--<img src=x onerror=alert(1)>\x1b[2J\u202e"
HOSTILE_SHOWN = "</script><!--<img src=x onerror=alert(1)>\\x1b[2J\\u202e"

PLAIN = """
    import asyncio, threading

    def numbers():
        for number in range(2):
            yield number

    def fail(depth):
        if depth:
            fail(depth - 1)
        raise ValueError("deep")

    async def later(log, name):
        await asyncio.sleep(0)
        log.append(name)

    async def both(log):
        await asyncio.gather(later(log, "a"), later(log, "b"))

    def main():
        inner = [1]
        outer = {"inner": inner, "text": "x"}
        for number in numbers():
            inner.append(number)
        ring = [outer]
        ring.append(ring)
        try:
            fail(1)
        except ValueError:
            outer["text"] += "y"
        thread = threading.Thread(target=lambda: inner.append("thread"))
        thread.start()
        thread.join()
        asyncio.run(both(inner))
        api_key = "sk-proj-Zq8rT2mVx4LwN7pKd3HsB6yJc9FgA1eU5oIi0tRn"
        wide = list(range(1000))
        nested = [[[[[[{"last": len(api_key)}]]]]]]
        nested[0][0][0][0][0][0]["last"] = "deep"
        return wide  # end

    main()
"""

ATTACK = f"""
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langgraph.graph import START, MessagesState, StateGraph

    TEXT = {HOSTILE!r}  # </script><script>alert(1)</script> \u202e
    model = GenericFakeChatModel(messages=iter([AIMessage(TEXT)]), name=TEXT)

    def node(state):
        keyed = {{TEXT: TEXT}}
        print(TEXT)
        model.invoke([{{"role": "user", "content": TEXT}}])
        raise ValueError(TEXT)

    graph = StateGraph(MessagesState).add_node(TEXT, node).add_edge(START, TEXT).compile(name="__proto__")
    graph.invoke({{"messages": [TEXT]}})
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def exported(factory, program, *flags, status=0):
    recording = record(factory.mktemp("é page"), program, *flags, status=status)
    recording.page = recording.trace.with_suffix(".html")
    recording.stderr = export(recording.trace, to=recording.page).stderr
    return recording


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    return exported(tmp_path_factory, ROOT / "fixtures/agents/desk.py")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return exported(tmp_path_factory, PLAIN)


def replies(recording, commands):
    result = adb("replay", recording.trace, "--json", stdin="".join(f"{command}\n" for command in commands))
    return json_lines(result)


def assert_moves_agree(page, recording, positions):
    commands = [command for at in positions for move in MOVES.values() for command in (f"goto {at}", move)]
    stops = iter(reply["stop"] for reply in replies(recording, commands))
    for seen in survey(page, positions, "".join(MOVES)):
        pairs = [(next(stops), next(stops)) for _ in MOVES]
        assert seen["targets"] == [after["position"] for _, after in pairs], seen
        assert pairs[0][0]["line"] in (None, seen["line"]), seen


def assert_locals_agree(page, recording, positions):
    """Gives the doubts that it met."""
    answers = iter(replies(recording, [command for at in positions for command in (f"goto {at}", "locals")]))
    doubts = []
    for seen in survey(page, positions):
        stop, variables = next(answers)["stop"], next(answers).get("variables")
        assert seen["position"] == stop["position"]
        for variable in variables if stop["kind"] == "line" else []:
            if variable["type"] not in ("function", "module", "type"):
                shown, doubt = seen["variables"][variable["name"]]
                assert doubt or variable["certain"], (seen, variable)
                # The page shortens what is long, and each message to what it says.
                if "Message(" not in shown:
                    assert shown == variable["repr"] or (variable["repr"].startswith(shown[:-1]) and shown[-1] == "…")
                doubts.append(doubt)
    return doubts


@pytest.mark.parametrize(("name", "stride"), [("plain", 1), ("desk", 5)])
def test_positions_step_and_read_as_in_the_debugger(browser, name, stride, request):
    recording = request.getfixturevalue(name)
    positions = range(recording.info()["end"] + 1)
    with opened(browser, recording.page) as page:
        assert_moves_agree(page, recording, positions[::stride])
        assert len(assert_locals_agree(page, recording, positions)) > 50
    assert recording.stderr == ""


def test_values_unfold_and_say_what_is_missing(browser, plain):
    with plain.replay() as replay:
        end = replay.go_to("end")["position"]
    with opened(browser, plain.page, f"#at={end - 1}") as page:
        variables = tab(page, "Variables")
        for label in ["nested", *["[0]"] * 6]:
            variables.locator("button[aria-expanded=false]", has=page.get_by_text(label, exact=True)).first.click()
        last = variables.locator(".row", has=page.get_by_text("'last'", exact=True))
        assert last.locator(".repr").inner_text() == "48"
        page.keyboard.press("n")
        assert last.locator(".repr").inner_text() == "'deep'"
        assert "changed" in last.get_attribute("class")
        variables.get_by_role("button", name="wide").click()
        assert "500 parts left out" in variables.inner_text()
        assert variables.locator(".row", has_text="[999]").locator(".repr").inner_text() == "999"
        assert "■ redacted" in variables.locator(".row", has_text="api_key").inner_text()
    assert "Zq8rT2mV" not in plain.page.read_text(encoding="utf-8")


def test_a_value_is_uncertain_just_where_the_debugger_says(browser, tmp_path_factory):
    program = """
        import operator, functools
        def main():
            hidden = {"inner": [[1]] * 2, "pad": [[n] for n in range(3000)]}
            change = functools.partial(operator.iadd, hidden["pad"][2999], [5])
            before = 1
            change()
            after = 2
            return before + after
        main()
    """
    recording = exported(tmp_path_factory, program)
    end = recording.info()["end"]
    with opened(browser, recording.page) as page:
        doubts = assert_locals_agree(page, recording, range(end - 12, end))
    assert {"interval", None} <= set(doubts)


def test_it_opens_at_the_first_problem_and_tells_the_story(browser, desk):
    (found,) = replies(desk, ["findings"])
    problem = found["findings"][0]
    with opened(browser, desk.page) as page:
        assert (position(page), page.url.partition("#")[2]) == (problem["position"], f"at={problem['position']}")
        assert problem["message"].replace("`", "") in page.locator(".banner").inner_text()
        assert page.locator(".line.current code").inner_text() == problem["source"]
        assert page.locator(".line .k").first.inner_text() == "import"

        name = page.locator(".work .brief").first
        assert name.evaluate("(it) => it.clientWidth >= Math.min(it.scrollWidth, 90)")
        page.locator(".work", has_text="It is in 東京.").click()
        details = tab(page, "Details")
        assert details.locator(".message .text").first.inner_text() == "It is in 東京."
        assert "2 items, in 東京" in details.locator(".message", has=page.get_by_text("new")).last.inner_text()
        assert "90 tokens in, 10 out" in details.inner_text()
        assert "KeyError('B-2')" in tab(page, "Calls").inner_text()

        page.keyboard.press(">")
        (said,) = replies(desk, ["end", "messages"])[1:]
        texts = tab(page, "Messages").locator(".message .text").all_inner_texts()
        assert texts == [message["text"] for message in said["messages"] if message["text"]]
        assert re.search(r"messages\[\d+\]", tab(page, "State").locator(".changes").first.inner_text())


def test_the_graph_follows_the_cursor(browser, desk):
    first = next(task for task in replies(desk, ["tasks"])[0]["tasks"] if task["name"] == "tools")
    with opened(browser, desk.page, f"#at={first['position']}") as page:
        tools = page.locator("[data-node=tools]")
        assert "running" in tools.get_attribute("class")
        assert page.locator("figure").count() == 2
        assert page.locator(".edge.latest[data-edge$=' tools']").count() == 1
        page.keyboard.press(".")
        assert "done" in tools.get_attribute("class")
        assert page.locator(".edge.latest[data-edge^='tools ']").count() == 1
        tools.click()
        assert position(page) == first["position"]


def test_the_address_has_the_position(browser, desk):
    with opened(browser, desk.page, "#at=40") as page:
        visited = [position(page)]
        page.get_by_role("button", name="Step into").click()
        visited.append(position(page))
        box = page.locator(".track").bounding_box()
        page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + 30)
        page.mouse.down()
        pressed = position(page)
        page.mouse.move(box["x"] + box["width"] * 0.8, box["y"] + 30, steps=5)
        page.mouse.up()
        dragged = position(page)
        assert visited[0] == 40 < visited[1] < pressed < dragged
        page.wait_for_url(f"**#at={dragged}")
        for expected, move in [(visited[1], page.go_back), (40, page.go_back), (visited[1], page.go_forward)]:
            move()
            page.locator(f"[aria-valuenow='{expected}']").wait_for()
        page.goto(desk.page.as_uri() + "#at=99999")
        page.get_by_text("past the end of the trace").wait_for()


def test_it_is_light_or_dark_and_fits_a_narrow_window(browser, desk):
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    with opened(browser, desk.page, color_scheme="dark", viewport={"width": 380, "height": 760}) as page:
        assert page.evaluate(brightness) < 40
        page.get_by_role("button", name="Light or dark").click()
        assert page.evaluate(brightness) > 200
        for view, pane in [("Code", ".source"), ("Inspect", ".inspector"), ("Run", ".graph")]:
            page.get_by_role("tab", name=view).click()
            assert page.locator(pane).bounding_box()["width"] > 340
            assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_recorded_text_is_inert_and_the_policy_holds(browser, tmp_path_factory):
    recording = exported(tmp_path_factory, ATTACK, status=1)
    source = recording.page.read_text(encoding="utf-8")
    assert (source.count("</script"), source.count("<!--"), re.findall("[\x1b\u202e]", source)) == (2, 0, [])
    with opened(browser, recording.page) as page:
        assert HOSTILE_SHOWN in page.locator(".tree").inner_text()
        assert "alert(1)</script> \\u202e" in page.locator(".source").inner_text()
        for name in TABS:
            text = tab(page, name).text_content()
            assert HOSTILE_SHOWN in text or (name in ("About", "Variables") and text), name
        assert (page.locator("img, a, iframe").count(), page.locator("script").count()) == (0, 2)

    # The same page with one byte more in its script must not run at all.
    recording.page.write_text(source.replace("new App();", "new App(); "), encoding="utf-8")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(recording.page.as_uri())
        assert "needs JavaScript" in page.locator("body").inner_text()
    policy = re.search('Content-Security-Policy" content="([^"]+)"', source)[1]
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy


def test_the_whole_chat_workload_fits(browser, tmp_path_factory):
    chat = exported(tmp_path_factory, ROOT / "fixtures/workloads/chat.py")
    source, end = chat.page.read_text(encoding="utf-8"), chat.info()["end"]
    contents, items = json.loads(re.search('id="data">(.*?)</script>', source)[1])
    assert (chat.stderr, len(contents["traces"][0]["moments"])) == ("", end + 1)
    assert len(source) < 5_000_000
    texts = [message["text"] for message in replies(chat, ["end", "messages"])[1]["messages"]]
    # Each stands once by itself, and once in the text that the workload joins from them all.
    assert [items.count(text) for text in texts[::20]] == [1] * 10
    assert max(source.count(text[500:600]) for text in texts[::20]) == 2
    with opened(browser, chat.page) as page:
        assert page.locator(".budget").count() == 0
        assert_moves_agree(page, chat, range(end - 300, end, 29))
        assert_locals_agree(page, chat, range(end - 300, end, 29))
        page.keyboard.press(">")
        messages = tab(page, "Messages")
        while messages.locator(".more").count():
            messages.locator(".more").click()
        assert messages.locator(".text").all_text_contents() == texts


def test_past_its_budget_a_page_keeps_what_matters_and_says_so(browser, tmp_path):
    program = (ROOT / "fixtures/workloads/hotloop.py").read_text().replace("1_000_000", "100_000")
    program = program.replace("        y = x % 97", "        y = x % 97 // (9_000 - i)")
    recording, file = record(tmp_path, program, status=1), tmp_path / "page.html"
    result = export(recording.trace, "--max-size", "500kB", to=file)
    assert file.stat().st_size <= 500_000
    assert re.search(r"within 500 kB.* [\d,]+ of [\d,]+ positions; --max-size", result.stderr)
    with opened(browser, file) as page:
        assert "ZeroDivisionError" in page.locator(".banner").inner_text()
        assert re.search(r"leaves out [\d,]+ of [\d,]+ positions", page.locator(".budget").inner_text())
        crash, start = position(page), replies(recording, ["next-node"])[0]["stop"]["position"]
        assert assert_locals_agree(page, recording, [*range(crash - 60, crash), *range(start, start + 20)])
        page.goto(f"{file.as_uri()}#at={crash // 2}")
        page.get_by_text(f"Position {crash // 2} is left out of this page").wait_for()


def test_large_values_give_way_to_positions(browser, tmp_path):
    program = """
        import random
        def main():
            texts = [random.randbytes(10_000).hex() for _ in range(60)]
            table = [list(map(random.getrandbits, [200] * 200)) for _ in range(60)]
            print("".join(texts))
            return len(texts) / 0
        main()
    """
    recording, file = record(tmp_path, program, status=1), tmp_path / "page.html"
    result = export(recording.trace, "--max-size", "400kB", to=file)
    assert "all but the first 160 characters of each text; most parts of large containers" in result.stderr
    with opened(browser, file) as page:
        assert "ZeroDivisionError" in page.locator(".banner").inner_text()
        assert "/ 0" in page.locator(".line.current code").inner_text()
        assert "… cut" in tab(page, "Variables").locator(".row", has_text="texts").first.inner_text()
        assert "left out" in tab(page, "Output").inner_text()


def test_what_is_left_out_is_hatched_and_never_called_absent(browser, desk, tmp_path):
    def keeping(moments):
        source = desk.page.read_text(encoding="utf-8")
        listed = re.search(r'"moments":(\[.*?\])', source)
        kept = source.replace(listed[0], f'"moments":{json.loads(listed[1])[moments]}')
        (file := tmp_path / "page.html").write_text(kept, encoding="utf-8")
        return opened(browser, file)

    with keeping(slice(50, 60)) as page:
        assert page.locator(".hole").count() == 2
    with keeping(slice(0)) as page:
        panes = [tab(page, name).inner_text() for name in ("Details", "Messages", "State", "Stack", "Variables")]
        panes += [page.locator(f"{pane} .scroll").inner_text() for pane in (".graph", ".source")]
        assert set(panes) == {"This position is left out of this page."}


def test_a_killed_run_opens_where_it_hung_and_a_bookmark_is_on_the_timeline(browser, tmp_path):
    program = """
        import asyncio, os
        from langgraph.graph import START, StateGraph
        async def fast(state):
            await asyncio.sleep(0.05)
        async def slow(state):
            asyncio.get_running_loop().call_later(1.5, os.kill, os.getpid(), 9)
            await asyncio.sleep(60)
        graph = StateGraph(dict).add_node(fast).add_node(slow).add_edge(START, "fast").add_edge(START, "slow")
        asyncio.run(graph.compile().ainvoke({}))
    """
    trace, copy = record(tmp_path, program, status=-9).trace, tmp_path / "copy.zip"
    report = adb("share", trace, "--bookmark", "3=look here", "-o", copy).stdout
    export(copy, to=(file := tmp_path / "page.html"))
    with opened(browser, file) as page:
        assert f"breaks off at position {position(page)}, `program.py:8`, in node `slow`" in report
        page.get_by_title("look here").click()
        assert position(page) == 3


def test_traces_of_every_sort_open(browser, tmp_path):
    (tmp_path / "lineless").mkdir()
    lineless = record(tmp_path / "lineless", ROOT / "fixtures/bugs/send_uneven_join.py", "--no-lines")
    killed = record(tmp_path, "import os, time\nx = [1]\ntime.sleep(1.3)\nos.kill(os.getpid(), 9)", status=-9)
    for trace in [killed.trace, *sorted((ROOT / "fixtures/traces").glob("*.adb")), lineless.trace]:
        export(trace, "--max-size", "400kB", to=(file := tmp_path / f"{trace.parent.name}-{trace.stem}.html"))
        with opened(browser, file) as page:
            assert page.get_by_role("heading", name=trace.name).is_visible()
            assert ("is unfinished" in page.locator("body").inner_text()) == (trace == killed.trace)
            page.evaluate("document.querySelectorAll('.work, [role=tab]').forEach((it) => it.click())")
            if trace == lineless.trace:
                assert "graph-only" in page.locator(".source").inner_text()
                assert_moves_agree(page, lineless, range(0, lineless.info()["end"], 3))


def test_a_diff_leads_with_its_cause_and_opens_both_runs(browser, tmp_path):
    a = record_as(tmp_path, "a", PROGRAMS / "refunds.py")
    b = record_as(
        tmp_path,
        "b",
        PROGRAMS / "refunds.py",
        RULES=f"You handle refunds. Be {HOSTILE} and never promise a date.",
        LIMIT="9",
    )
    (cause, *rest), file = differences(a, b), tmp_path / "diff.html"
    export(a, b, to=file)
    assert adb("diff", a, b, "--html", tmp_path / "same.html").returncode == 1
    assert file.read_bytes() == (tmp_path / "same.html").read_bytes()
    with opened(browser, file) as page:
        assert page.locator(".cause .kind").inner_text() == "prompt"
        assert (page.locator(".cause del").first.inner_text(), page.locator("img").count()) == ("brief", 0)
        assert HOSTILE_SHOWN in page.locator(".cause ins").first.inner_text()
        assert page.locator(".consequences .kind").all_inner_texts() == [row["kind"] for row in rest]
        assert page.locator("tr", has_text="review").locator("td").first.inner_text() == "0 → 1"
        for index, side in enumerate("ab"):
            page.locator(".cause").get_by_role("button", name="Open at").nth(index).click()
            assert page.url.endswith(f"#{side}={position(page)}")
            assert position(page) == cause[f"position_{side}"]
            page.go_back()
    assert adb("diff", a, a, "--html", file).returncode == 0
    with opened(browser, file) as page:
        assert page.get_by_role("heading", name="The runs do not differ.").is_visible()


def test_a_diff_keeps_to_its_budget(browser, tmp_path):
    program = (ROOT / "fixtures/workloads/rounds.py").read_text().replace("1_000", "100").replace("200", "2")
    a, b = (record_as(tmp_path, step, program.replace("sys.argv[1]", step)) for step in ("0", "100"))
    result = export(a, b, "--max-size", "300kB", to=(file := tmp_path / "diff.html"))
    assert file.stat().st_size <= 300_000
    left_out, total = map(int, re.search(r"leaves out (\d+) of (\d+) differences", result.stderr).groups())
    with opened(browser, file) as page:
        assert f"leaves out {left_out} differences" in page.locator(".budget").inner_text()
        assert page.locator(".kind").count() == total - left_out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--format", "html", "--max-size", "10kB"], "from 250 kB to 400.0 MB"),
        (["other.adb", "--format", "report"], "only --format html takes two traces"),
        (["--format", "report", "--max-size", "1MB"], "--max-size is for a page"),
    ],
)
def test_a_refusal_leaves_no_file(tmp_path, flags, message):
    result = adb("export", ROOT / "fixtures/traces/format-1-desk.adb", *flags, "-o", tmp_path / "page.html")
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr
