"""The prompt on a real terminal."""

import os
import pty
import re
import select
import subprocess

from driver import ADB, ENVIRONMENT

PROMPT = "(adb) "
UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


class Terminal:
    """`adb replay --plain` on a pseudo-terminal, with a home of its own."""

    def __init__(self, recording, home, **variables):
        self.screen, theirs = pty.openpty()
        environment = {name: value for name, value in ENVIRONMENT.items() if name != "NO_COLOR"}
        self.process = subprocess.Popen(
            [*ADB, "replay", "--plain", recording.trace],
            env=environment | {"TERM": "xterm", "XDG_STATE_HOME": str(home)} | variables,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)
        self.raw = ""
        self.greeting = self.type("")

    def type(self, keys):
        """Presses keys, and returns what is shown up to the next empty prompt on a new line."""
        os.write(self.screen, keys.encode())
        received = b""
        while not re.search(
            rf"\n\r*{re.escape(PROMPT)}\r*$", text := ESCAPES.sub("", received.decode(errors="replace"))
        ):
            assert select.select([self.screen], [], [], 30)[0], f"no prompt after {keys!r}: {text!r}"
            received += os.read(self.screen, 65536)
        self.raw += received.decode()
        return text

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.write(self.screen, CTRL_D.encode())
        try:
            assert self.process.wait(timeout=30) == 0
        finally:
            self.process.kill()
            os.close(self.screen)
