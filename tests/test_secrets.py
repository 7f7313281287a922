"""Secrets stay out of a trace, by whatever route and however late they show themselves."""

import json
import os
import sqlite3
import stat
import sys
import textwrap

import pytest
import zstandard
from driver import PROGRAMS, Recording, adb, record, run

MARK = b"hushmark"
KEY = "hushmark-Zq81xKw07Lp3Vn5T"
ENVIRONMENT = {"SEARCH_API_KEY": KEY}


def everything_in(trace):
    """The file's bytes, and all that is compressed in it."""
    database = sqlite3.connect(trace)
    queries = ("select heap, events from chunks", "select summary from summaries", "select data from blobs")
    frames = [cell for query in queries for row in database.execute(query) for cell in row]
    database.close()
    return b"\0".join([trace.read_bytes(), *map(zstandard.decompress, frames)])


def shown(replay, expression):
    reply = replay.do(f"print {expression}")
    return reply["repr"], reply.get("doubt")


def is_redacted(replay, expression):
    text, doubt = shown(replay, expression)
    return "[redacted:" in text and doubt == "redacted"


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("routes")
    script = folder / "program.py"
    script.write_bytes((PROGRAMS / "secret_routes.py").read_bytes())
    (folder / "late.env").write_text("LATE_TOKEN=hushmark-dotenv\n")
    arguments = ("--api-key", "hushmark-option", "--password=hushmark-joined", "--token", "hush7")
    result = adb("record", script.name, *arguments, cwd=folder, env=ENVIRONMENT)
    assert result.returncode == 0, result.stderr
    return Recording(script, folder / "trace.adb", result)


def test_no_route_leads_into_the_trace(routes):
    assert KEY in routes.result.stdout
    content = everything_in(routes.trace)
    assert b"ordinary-key-1ordinary-token-1" in content
    leaks = {part[:30] for part in content.split(MARK)[1:]}
    assert not leaks
    assert b"hush7" not in content
    assert stat.S_IMODE(routes.trace.stat().st_mode) == 0o600


def test_a_redaction_marks_the_values_that_contain_it_and_no_others(routes):
    with routes.replay() as replay:
        replay.go_to("named")
        hidden = ("db_password", "settings", "account", "login", "api_keys", "secrets", "signing_key", "unwrapped")
        assert [name for name in (*hidden, "pairs", "from_client") if not is_redacted(replay, name)] == []
        assert shown(replay, "settings['Authorization']")[0].startswith("'Bearer [redacted:")
        plain = {"settings['max_tokens']": "512", "account.user": "'ann'", "len(api_keys)": "2"}
        plain |= {"key": "'ordinary-key-1'", "token": "'ordinary-token-1'"}
        assert {expression: replay.value(expression) for expression in plain} == plain

        replay.go_to("short")
        assert shown(replay, "password") == shown(replay, "options['passwd']")
        assert is_redacted(replay, "password")

        replay.go_to("fetched")
        for question in ("len(url)", "url[-3:]", "url == ''", "'x' in url", f"'{KEY}' in by_url", "len(document)"):
            assert shown(replay, question)[1] == "redacted", question
        assert replay.value("by_url['plain']") == "False"
        assert [row["doubt"] for row in replay.do("output")["output"]] == ["redacted"] * 3


def test_info_counts_the_secrets(routes):
    assert routes.info()["redactions"] == 19
    assert "19 redactions" in adb("info", routes.trace).stdout


def test_source_keeps_its_lines(tmp_path):
    body = "\n".join(f"hushmark{letter * 56}" for letter in "ABC")
    kind = "PRIVATE KEY"
    program = f'PEM = """-----BEGIN {kind}-----\n{body}\n-----END {kind}-----"""\nanswer = 42  # after\n'
    recording = record(tmp_path, program + 'if not answer:\n    password = "hushmark never ran"\n')
    assert MARK not in everything_in(recording.trace)
    with recording.replay() as replay:
        replay.go_to("after")
        lines = {line["line"]: line["source"] for line in replay.do("list")["lines"]}
        assert lines[recording.line("after")] == "answer = 42  # after"


STREAMING = """
    import os, time
    from typing import TypedDict
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessageChunk
    from langchain_core.outputs import ChatGenerationChunk
    from langgraph.graph import START, StateGraph

    class Model(BaseChatModel):
        size: int
        _llm_type = "pieces"

        def _generate(self, *args, **kwargs):
            raise NotImplementedError

        def _stream(self, *args, **kwargs):
            for start in range(0, len(REPLY), self.size):
                if start == 24 // self.size * self.size + self.size:
                    time.sleep(1)  # so that the secret lies in two commits
                yield ChatGenerationChunk(message=AIMessageChunk(REPLY[start : start + self.size]))

    class State(TypedDict):
        text: str

    def ask(state):
        text, pieces = "a start that is long enough to be stored by itself: ", []
        for chunk in Model(size=int(os.environ["SIZE"])).stream("?"):
            piece = chunk.content
            text += piece
            pieces.append(piece)
            print(piece, end="", flush=True)
        return {"text": text}  # streamed

    REPLY = "the value is this one: " + SECRET + " and no other"
    graph = StateGraph(State).add_node(ask).add_edge(START, "ask").compile()
    heard = ""
    for message, _ in graph.stream({"text": ""}, stream_mode="messages"):
        heard += message.content  # heard
"""


@pytest.mark.parametrize(
    ("size", "secret"),
    [(1, "os.environ['SEARCH_API_KEY']"), (5, "os.environ['SEARCH_API_KEY']"), (3, "'sk-' + os.environ['PLAIN']")],
)
def test_a_streamed_secret_cannot_be_put_together_again(tmp_path, size, secret):
    environment = {"SIZE": str(size)} | ({"PLAIN": KEY} if "PLAIN" in secret else ENVIRONMENT)
    recording = record(tmp_path, STREAMING.replace("SECRET", secret), env=environment)
    assert KEY in recording.result.stdout
    assert KEY[:7].encode() not in everything_in(recording.trace)

    def without_placeholders(texts):
        return "".join(part.split("]")[-1] for part in "".join(texts).split("[redacted:"))

    rest = "the value is this one:  and no other"
    with recording.replay() as replay:
        tokens = []
        for event in recording.events("llm_token"):
            replay.do(f"goto {event['position']}")
            tokens.append(json.dumps(replay.do("event")["event"]["fields"]))
        assert not any(piece in "".join(tokens) for piece in ("'Zq", "q81", "Kw0", "'Z'", "'K'", "'V'"))
        heard = [shown(replay, "message.content")[0][1:-1] for _ in replay.visit("heard")]
        assert without_placeholders(heard) == rest
        replay.go_to("streamed")
        assert without_placeholders(shown(replay, "pieces")[0][2:-2].split("', '")) == rest
        assert without_placeholders(row["text"] for row in replay.do("output")["output"]) == rest
        text, doubt = shown(replay, "text")
        assert (text.count("[redacted:"), doubt) == (1, "redacted")


def test_secrets_that_only_libraries_see_are_known_without_lines(tmp_path):
    program = """
        from langchain_openai import ChatOpenAI
        from langgraph.graph import START, StateGraph

        model, config, header = ("HUSH".lower() + f"mark-{name}" for name in ("model", "config", "header"))
        chat = ChatOpenAI(api_key=model, base_url="http://127.0.0.1:0", max_retries=0)

        def ask(state):
            try:
                chat.invoke("ordinary question", extra_headers={"X-Api-Key": header})
            except Exception:
                print(model, config, header)

        graph = StateGraph(dict).add_node(ask).add_edge(START, "ask").compile()
        graph.invoke({}, {"configurable": {"search": {"api_key": config}}})
    """
    recording = record(tmp_path, program, "--no-lines")
    content = everything_in(recording.trace)
    assert recording.result.stdout.count("hushmark") == 3
    assert b"ordinary question" in content
    assert MARK not in content


@pytest.mark.parametrize("line", ['print(piece, end="|")', 'print(f"data: {piece}")', 'line = f"<{piece}>"'])
def test_a_frame_around_each_piece_hides_nothing(tmp_path, line):
    program = f"""
        import os
        reply = "it is " + os.environ["SEARCH_API_KEY"] + " now."
        for start in range(0, len(reply), 3):
            piece = reply[start : start + 3]
            {line}
    """
    content = everything_in(record(tmp_path, program, env=ENVIRONMENT).trace)
    assert b"now" in content or b"ow." in content
    assert not [piece for piece in (b"Zq8", b"1xK", b"w07", b"Lp3") if piece in content]


def test_a_secret_is_scrubbed_from_earlier_parts_and_known_to_later_recordings(tmp_path):
    program = """
        import adb, os
        plain = "HUSH".lower() + "mark-rolled"
        with adb.record("first.adb", max_size="100KB", keep_files=100):
            for _ in range(300):
                filler = os.urandom(1000).hex()
            headers = {"Authorization": plain}
            del headers
        with adb.record("second.adb"):
            print(plain)
    """
    (tmp_path / "program.py").write_text(textwrap.dedent(program))
    assert run(sys.executable, "program.py", cwd=tmp_path).stdout == "hushmark-rolled\n"
    traces = sorted(tmp_path.glob("*.adb"))
    assert len(traces) > 3
    for trace in traces:
        assert MARK not in everything_in(trace), trace.name
        assert Recording(None, trace, None).info()["redactions"] == 1


LATE = """
    import http.client, os, time, urllib.request

    def main():
        plain = "HUSH".lower() + "mark-late-1"
        document = "filler " * 10_000 + plain
        print(plain)
        total = 0
        for number in range(20_000):
            total += number
            copy = plain + str(number % 3)
        time.sleep(1.5)  # early
        USE
        time.sleep(1.5)
        END

    main()
"""


@pytest.mark.parametrize(
    ("use", "end", "status"),
    [
        ("headers = {'Authorization': f'Bearer {plain}'}", "pass", 0),
        ("urllib.request.Request('http://127.0.0.1', headers={'X-Api-Key': plain})", "pass", 0),
        ("urllib.request.HTTPPasswordMgr().add_password('', 'http://127.0.0.1', user='ann', passwd=plain)", "pass", 0),
        ("headers = http.client.HTTPMessage(); headers['Authorization'] = 'ApiKey ' + plain", "pass", 0),
        ("cookies = {'Cookie': 'session=' + plain}", "pass", 0),
        ("os.environ['SERVICE_TOKEN'] = plain", "time.sleep(1); os.kill(os.getpid(), 9)", -9),
    ],
)
def test_a_secret_that_is_recognised_late_is_scrubbed(tmp_path, use, end, status):
    recording = record(tmp_path, LATE.replace("USE", use).replace("END", end), status=status)
    assert MARK not in everything_in(recording.trace)
    assert sorted(os.listdir(tmp_path)) == ["program.py", "trace.adb"]
    info = recording.info()
    assert (info["redactions"], info["unscrubbed"]) == (1, False)
    with recording.replay() as replay:
        replay.go_to("early")
        assert shown(replay, "copy") == ("'[redacted:1]1'", "redacted")
        assert shown(replay, "document[-19:]") == ("'filler [redacted:1]'", "redacted")
        assert replay.value("total") == str(sum(range(20_000)))


def test_headers_that_contain_themselves_do_no_harm(tmp_path):
    program = """
        import argparse
        pairs = []
        pairs.append(("headers", pairs))
        print(len(argparse.Namespace(headers=pairs).headers))
    """
    assert record(tmp_path, program).result.stdout == "1\n"


OWN = """
    customer = {"cardNumber": "4000" + "-0000" * 3, "name": "Ann"}
    note = "see case-" + str(2**20)
    api_key = "hush" + note[:3]
    done = True  # end
"""


def test_a_project_adds_names_and_patterns(tmp_path):
    settings = "[tool.adb]\r\nredact-names = ['card_number']\r\nredact-patterns = ['case-(\\d+)']\r\n"
    (tmp_path / "pyproject.toml").write_bytes(settings.encode("utf-8-sig"))
    (tmp_path / "inner").mkdir()
    with record(tmp_path / "inner", OWN).replay() as replay:
        replay.go_to("end")
        assert all(is_redacted(replay, name) for name in ("customer['cardNumber']", "note", "api_key"))
        assert shown(replay, "note")[0].startswith("'see case-[")
        assert replay.value("customer['name']") == "'Ann'"


def test_a_projects_rules_reach_a_child_that_runs_elsewhere(tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "pyproject.toml").write_text("[tool.adb]\nredact-names = ['pin']\n")
    (tmp_path / "child.py").write_text("pin = 'HUSH'.lower() + 'mark'\nother = 'ORDINARY'.lower()\n")
    record(project, "import subprocess, sys\nsubprocess.run([sys.executable, 'child.py'], cwd='..')")
    (content,) = map(everything_in, project.glob("trace.pid*.adb"))
    assert b"ordinary" in content
    assert MARK not in content


def test_redaction_can_be_switched_off(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.adb]\nredact = false\n")
    recording = record(tmp_path, OWN)
    assert recording.info()["redactions"] is None
    assert "not redacted" in adb("info", recording.trace).stdout
    with recording.replay() as replay:
        replay.go_to("end")
        assert replay.value("api_key") == "'hushsee'"


def test_a_programs_own_text_is_no_placeholder(tmp_path):
    with record(tmp_path, "text = '[redacted:1]'\ndone = True  # end\n").replay() as replay:
        replay.go_to("end")
        assert replay.value("text") == "'[redacted:1]'"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("redact-name = ['a']", "pyproject.toml:2: unknown field `redact-name`"),
        ("redact-names = 'a'", "pyproject.toml:2: invalid type"),
        ("redact-patterns = ['(']", "unclosed group"),
    ],
)
def test_a_bad_setting_is_refused_before_the_program_runs(tmp_path, line, complaint):
    (tmp_path / "pyproject.toml").write_text(f"[tool.adb]\n{line}\n")
    result = record(tmp_path, "print('ran')", status=2).result
    assert complaint in result.stderr
    assert result.stdout == ""
