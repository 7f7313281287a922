"""Drives a live session from outside."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import textwrap

from driver import ADB, ENVIRONMENT, PROGRAMS, Recording, Replay, adb, json_lines

# Such a Python cannot chat with a script's graph once the script has ended, if that takes a thread.
EXITS_WITHOUT_THREADS = (3, 12) <= sys.version_info < (3, 12, 3)

PRICES = """
    RATE = 2

    def price(amount):
        doubled = amount * RATE
        return doubled + 1  # pricing

    try:
        print("price", price(10))
    finally:
        print("cleaned up")
"""


def place(folder, program):
    """Writes `program.py`, from a text or from a file of `programs/live`."""
    script = folder / "program.py"
    if program.endswith(".py"):
        shutil.copy(PROGRAMS / "live" / program, script)
    else:
        script.write_text(textwrap.dedent(program), encoding="utf-8")
    return Recording(script, folder / "trace.adb", None)


def is_alive(pid):
    """A process that has ended and that nobody has reaped is not."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Live(Replay):
    """One `adb run --json` or `adb attach --json` process. What it and its program print goes to `printed`."""

    def __init__(self, recording, command, *words, env=None):
        self.recording, self.folder = recording, recording.script.parent
        self.log = self.folder / f"{command}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*ADB, command, "--json", *map(str, words)],
                cwd=self.folder,
                env=ENVIRONMENT | (env or {}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )

    @classmethod
    def run(cls, folder, program, *flags, **options):
        return cls(place(folder, program), "run", *flags, "program.py", **options)

    @classmethod
    def chat(cls, folder, program, *flags, target="program.py:graph", **options):
        return cls(place(folder, program), "attach", *flags, target, **options)

    def __exit__(self, *_):
        try:
            super().__exit__()
        finally:
            self.process.kill()

    @property
    def printed(self):
        return self.log.read_text(encoding="utf-8")

    @property
    def pid(self):
        return self.do("pause")["program"]["pid"]

    def break_at(self, marker, rest=""):
        return self.do(f"break program.py:{self.recording.line(marker)} {rest}")["id"]

    def stop_at(self, marker):
        number = self.break_at(marker)
        stop = self.move("continue")
        assert (stop["reason"], stop["line"]) == ("breakpoint", self.recording.line(marker))
        self.do(f"delete {number}")
        return stop

    def result(self, python):
        return self.do(f"eval {python}")["result"]

    def refusal(self, command):
        reply = self.attempt(command)
        assert not reply["ok"], reply
        return reply["error"]

    def said(self, command):
        """The kinds and the texts of what a command adds to the chat."""
        return [(entry["kind"], entry["text"]) for entry in self.do(command).get("chat", [])]


@contextlib.contextmanager
def killed_afterwards(pid):
    try:
        yield pid
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def sessions(env):
    return json_lines(adb("sessions", "--json", env=env))
