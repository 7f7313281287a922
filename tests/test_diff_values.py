"""Which values `adb diff` takes for different, and where it says that they became so."""

import textwrap

import pytest
from comparing import brief, differences, kinds, one_node, record_as
from driver import PROGRAMS, ROOT, adb, json_lines


def pair(folder, source, **options):
    """The program with `B` false, and with it true."""
    program = one_node(source).join(["import os\nB = bool(os.getenv('B'))\n", ""])
    return record_as(folder, "a", program), record_as(folder, "b", program, B="1", **options)


def test_what_differs_on_every_run_counts_only_when_strict(tmp_path):
    a, b = (record_as(tmp_path, seed, PROGRAMS / "noisy.py", PYTHONHASHSEED=seed) for seed in "12")
    assert differences(a, b) == []
    assert {"as_object", "epoch", "gap", "port", "call_id"} <= {row["name"] for row in differences(a, b, "--strict")}


def test_a_race_that_only_a_local_reveals(tmp_path):
    source = (ROOT / "fixtures/bugs/flaky_tool_order.py").read_text()
    bad, good = record_as(tmp_path, "bad", source), record_as(tmp_path, "good", source.replace("else 1.0", "else 0.0"))
    (row,) = differences(bad, good)
    assert brief([row]) == [("local", "price", "25", "19")]
    assert row["because"][0]["path"] == "PRICES['mug']"
    for trace, side in (bad, "a"), (good, "b"):
        (reply,) = json_lines(adb("replay", trace, "--at", row[f"position_{side}"], "--json", "-c", "print price"))
        assert reply["repr"] == row[side]


def test_data_that_only_looks_like_noise_is_compared(tmp_path):
    a, b = pair(
        tmp_path,
        """
        import datetime, time

        def work(state):
            start = time.time()
            departure = f"2019-05-0{6 + B}T10:00:00"
            birthday = datetime.datetime(1990, 1, 1 + B)
            booking = {"id": 7 + B, "duration": 30, "took": time.time() - start}
            duration = 30 + B
            score = 1 / (3 + 4 * B)
            advice = f"wait {5 + B} seconds"
            one = 1.0 if B else 1
            stored = {"id": 7 + B, "role": "admin", "content": "", "duration_ms": 180_000 + B}
            deployed = f"20{19 + B}-03-01T10:00:00.123Z"
            report = {"rows": 3 + B, "lasted": round(time.time() - start, 2)}
            line = f"{B} at {time.time()}"
            ignored = f"ticket T-{B}"
        """,
    )
    names = [
        "departure",
        "birthday",
        "booking",
        "duration",
        "score",
        "advice",
        "one",
        "stored",
        "deployed",
        "report",
        "line",
    ]
    rows = differences(a, b, "--ignore", r"T-\w+")
    assert kinds(rows) == [("local", name) for name in names]
    paths = [[part["path"] for part in rows[index]["parts"]] for index in (2, 7, 9)]
    assert paths == [["['id']"], ["['id']", "['duration_ms']"], ["['rows']"]]
    assert [row["name"] for row in differences(a, b, "--ignore", "ignored|score|id")] == [
        *names[:2],
        names[3],
        *names[5:],
    ]


def test_a_branch_a_longer_loop_and_a_change_in_place_are_found_at_their_lines(tmp_path):
    a, b = pair(
        tmp_path,
        """
        def work(state):
            rows = [0]
            rows.append(1)
            rows.append(2 + B)
            rows.append(4)
            if B:
                pass
            for _ in "xyz"[B:]:
                pass
            same = 5
        """,
    )
    found = [(row["kind"], row["locations"][0]["source"].strip()) for row in differences(a, b, "--ignore", "_")]
    assert found == [("local", "rows.append(2 + B)"), ("branch", "if B:"), ("branch", 'for _ in "xyz"[B:]:')]


@pytest.mark.any_backend
def test_each_thing_that_a_node_does_is_told_as_what_it_is(tmp_path):
    a, b = pair(
        tmp_path,
        """
        from langchain_core.language_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage
        from langchain_core.tools import StructuredTool
        from langgraph.config import get_stream_writer

        STEPS = [StructuredTool.from_function(lambda: "ok", name=it, description=it) for it in ("charge", "ship")]
        CUT = AIMessage("So", response_metadata={"finish_reason": "length" if B else "stop", "created": B})
        MODEL = GenericFakeChatModel(messages=iter(["It rains" if B else "It snows", CUT]))

        def work(state):
            for chunk in MODEL.stream("Weather?"):
                pass
            MODEL.invoke("And?")
            STEPS[B].invoke({})
            STEPS[1 - B].invoke({})
            get_stream_writer()({"sent": B})
        """,
    )
    streamed, chunk, cut, order, written = differences(a, b)
    assert [row["kind"] for row in (streamed, chunk, cut, order, written)] == [
        "reply",
        "local",
        "reply",
        "branch",
        "output",
    ]
    assert [part["path"] for part in cut["parts"]] == [".response_metadata['finish_reason']"]
    assert order["message"].endswith("`charge` is number 3 in A and 4 in B.")


@pytest.mark.any_backend
def test_what_the_caller_does_is_input(tmp_path):
    program = """
        import os
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, MessagesState, StateGraph

        def answer(state, config):
            return {}

        B = bool(os.getenv("B"))
        graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile(InMemorySaver())
        for text in sorted(["hello", "who am I"], reverse=B):
            graph.invoke({"messages": [text]}, {"configurable": {"thread_id": "chat"}})
        edited = {"configurable": {"thread_id": "edited", "rate": 1 + B}}
        graph.update_state(edited, {"messages": [str(B)]}, START)
        graph.invoke(None, edited)
    """
    a, b = (record_as(tmp_path, f"run{it}", textwrap.dedent(program), B=it) for it in ("", "1"))
    rows = [row for row in differences(a, b) if row["kind"] == "input"]
    assert [(row["parts"][0]["a"]["repr"], row["parts"][0]["b"]["repr"]) for row in rows] == [
        ("'hello'", "'who am I'"),
        ("'who am I'", "'hello'"),
        ("'False'", "'True'"),
        ("1", "2"),
    ]
    assert rows[0] == differences(a, b)[0]


@pytest.mark.any_backend
def test_what_a_task_returns_is_a_result(tmp_path):
    program = """
        import os
        from langgraph.func import entrypoint, task

        @task
        def price(item):
            return int(os.environ["PRICE"])

        @entrypoint()
        def flow(item):
            price(item).result()

        flow.invoke("mug")
    """
    a, b = (record_as(tmp_path, it, textwrap.dedent(program), PRICE=it) for it in "23")
    assert brief(differences(a, b)) == [("result", "price", "2", "3")]


def test_what_a_formatter_does_is_no_difference(tmp_path):
    compact = """
        def clean(text):
            return text.strip()

        def work(state):
            texts = [clean(text) for text in ("a ", "b") if text]
            if len(texts) > 1 and texts[0]:
                return {"said": f"one and {texts}"}
    """
    wrapped = """
        def clean(text):
            return text.strip()

        def work(state):
            texts = [
                clean(text)
                for text in ("a ", "b")
                if text
            ]
            if (
                len(texts) > 1
                and texts[0]
            ):
                return {
                    'said': (
                        'one '
                        f'and {texts}'
                    ),
                }
    """
    assert differences(record_as(tmp_path, "a", one_node(compact)), record_as(tmp_path, "b", one_node(wrapped))) == []


def test_what_is_redacted_or_not_recorded_is_counted_and_never_told(tmp_path):
    a, b = pair(
        tmp_path,
        """
        import io

        def work(state):
            api_key = f"sk-{'ab'[B] * 30}"
            header = f"Bearer {api_key} {B}"
            stream = io.StringIO(str(B))
            either = api_key if B else "plain"
            settings = {"auth": api_key, "retries": 2 + B}
        """,
    )
    result = adb("diff", a, b, "--json")
    assert [(*row, it["path"]) for it in json_lines(result) for row in brief([it])] == [
        ("local", "settings", "2", "3", "['retries']")
    ]
    # The stream is met where it is made, and again as the call ends.
    assert "could not be compared: 2 not recorded, 3 redacted." in " ".join(result.stderr.split())


def test_an_uncertain_value_is_never_told(tmp_path):
    trace = ROOT / "fixtures/traces/format-1-heap.adb"
    result = adb("diff", trace, trace, "--outside")
    assert (result.returncode, " uncertain" in result.stdout) == (0, True), result.stdout


def test_cycles_and_depth_cost_little_and_recorded_text_stays_text(tmp_path):
    a, b = pair(
        tmp_path,
        r"""
        def down(depth):
            return down(depth - 1) if depth else 0

        def work(state):
            shared = [0]
            for _ in range(60):
                shared = [shared, shared]
            down(500)
            ring = {"text": f"\x1b[2J \u202e {B}"}
            ring["self"] = ring
        """,
    )
    assert kinds(differences(a, b)) == [("local", "ring")]
    assert not {"\x1b", "\u202e"} & set(adb("diff", a, b, "--all").stdout)


@pytest.mark.any_backend
def test_a_killed_run_differs_in_its_ending_alone(tmp_path):
    source = """
        import time

        def work(state):
            time.sleep(1.5 * B)
            os.kill(os.getpid(), 9 * B)
            later = 1
        """
    (row,) = differences(*pair(tmp_path, source, status=-9))
    assert (*kinds([row]), row["node"]) == (("error", "exit"), "work")
    assert [location["source"].strip() for location in row["locations"]] == ["time.sleep(1.5 * B)"] * 2
