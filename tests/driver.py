"""Drives adb from outside, as a user's script would."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROGRAMS = ROOT / "tests/programs"
ADB = (sys.executable, "-m", "adb")

# The developer's own keys and endpoints must not reach the programs under test.
FOREIGN = ("OPENAI_", "ANTHROPIC_", "LANGCHAIN_", "LANGSMITH_", "ADB_", "OTEL_", "PYTEST_")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)} | {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "no_proxy": "127.0.0.1",
}


def run(*command, cwd=None, env=None, stdin=""):
    words = [str(word) for word in command]
    environment = ENVIRONMENT | (env or {})
    return subprocess.run(
        words, cwd=cwd, env=environment, input=stdin, capture_output=True, encoding="utf-8", timeout=300
    )


def adb(*arguments, **options):
    return run(*ADB, *arguments, **options)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.split("\n") if line]


@dataclass
class Recording:
    script: Path
    trace: Path
    result: subprocess.CompletedProcess

    def line(self, marker):
        """The number of the one line that ends in `# marker`."""
        lines = self.script.read_text(encoding="utf-8").split("\n")
        (number,) = [number for number, text in enumerate(lines, 1) if text.endswith(f"# {marker}")]
        return number

    def info(self):
        (info,) = json_lines(adb("info", self.trace, "--json"))
        return info

    def events(self, *kinds):
        events = json_lines(adb("events", self.trace, "--json"))
        return [event for event in events if not kinds or event["kind"] in kinds]

    def shown(self, *commands):
        """The text that some commands print, all of which must succeed."""
        result = adb("replay", self.trace, *(word for command in commands for word in ("-c", command)))
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def replay(self):
        return Replay(self)


def record(folder, program, *flags, env=None, status=0):
    """Records a program, given as text or as a file, under the name `program.py`."""
    script, trace = folder / "program.py", folder / "trace.adb"
    script.write_bytes(program.read_bytes() if isinstance(program, Path) else textwrap.dedent(program).encode())
    result = adb("record", *flags, script.name, cwd=folder, env=env)
    assert result.returncode == status, result.stderr
    return Recording(script, trace, result)


class Replay:
    """One `adb replay --json` process."""

    def __init__(self, recording):
        self.recording = recording
        command = [*ADB, "replay", str(recording.trace), "--json"]
        self.process = subprocess.Popen(
            command, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)

    def attempt(self, command):
        print(command, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        assert reply, f"no reply to {command!r}"
        return json.loads(reply)

    def do(self, command):
        reply = self.attempt(command)
        assert reply["ok"], f"{command}: {reply['error']}"
        return reply

    def move(self, command):
        return self.do(command)["stop"]

    def value(self, expression):
        """The repr of an expression, which must be certain."""
        reply = self.do(f"print {expression}")
        assert reply["certain"], f"{expression} is uncertain: {reply}"
        return reply["repr"]

    def visit(self, marker):
        """Stops at each run of a marked line in turn."""
        number = self.do(f"break {self.recording.script.name}:{self.recording.line(marker)}")["id"]
        self.do("start")
        try:
            while (stop := self.move("continue"))["reason"] == "breakpoint":
                yield stop
        finally:
            self.do(f"delete {number}")

    def go_to(self, marker):
        """Stops at the first run of a marked line."""
        visits = self.visit(marker)
        stop = next(visits)
        visits.close()
        return stop
