"""A program on a real terminal, with an emulator to read its screen."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time

import pyte
from driver import ADB, ENVIRONMENT

END_OF_FRAME = b"\x1b[?2026l"
PATIENCE = 120

ENTER, ESCAPE, TAB, BACKSPACE, CTRL_F, CTRL_Z = "\r", "\x1b", "\t", "\x7f", "\x06", "\x1a"
UP, DOWN, RIGHT, LEFT, HOME, END = (f"\x1b[{letter}" for letter in "ABCDHF")
F5, F9, F10, F11, SHIFT_F11, CTRL_F10 = (f"\x1b[{code}~" for code in ("15", "20", "21", "23", "23;2", "21;5"))


def mouse(button, column, row, ending="M"):
    """Button 0 is the left one, 32 a drag with it, and 64 and 65 the wheel. `m` ends a press."""
    return f"\x1b[<{button};{column + 1};{row + 1}{ending}"


class Screen:
    def __init__(self, command, home, size=(120, 36), cwd=None, **variables):
        self.ours, self.theirs = pty.openpty()
        self.modes = termios.tcgetattr(self.theirs)
        self.emulator = pyte.Screen(*size)
        self.stream, self.raw = pyte.ByteStream(self.emulator), b""
        self.resize(*size)
        environment = {name: value for name, value in ENVIRONMENT.items() if name != "NO_COLOR"}
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=environment | {"TERM": "xterm-256color", "XDG_STATE_HOME": str(home)} | variables,
            cwd=cwd,
            stdin=self.theirs,
            stdout=self.theirs,
            stderr=self.theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    @classmethod
    def replay(cls, trace, home, *flags, **options):
        screen = cls([*ADB, "replay", trace, *flags], home, **options)
        screen.wait_until(lambda: "% │" in screen.text and "Looking for problems" not in screen.text)
        return screen

    @classmethod
    def diff(cls, a, b, home, **options):
        return cls([*ADB, "diff", a, b, "--tui"], home, **options)

    def resize(self, columns, rows):
        self.emulator.resize(rows, columns)
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    @property
    def rows(self):
        cells, columns = self.emulator.buffer, range(self.emulator.columns)
        return ["".join(cells[row][column].data for column in columns) for row in range(self.emulator.lines)]

    @property
    def text(self):
        return "\n".join(row.rstrip() for row in self.rows)

    @property
    def is_restored(self):
        """Whether the terminal is as it was found: its modes, its screen, its mouse and its cursor."""
        switches = [(b"?1049h", b"?1049l"), (b"?1000h", b"?1000l"), (b"?2004h", b"?2004l"), (b"?25l", b"?25h")]
        is_undone = all(self.raw.rfind(on) < self.raw.rfind(off) for on, off in switches)
        return is_undone and termios.tcgetattr(self.theirs) == self.modes

    def find(self, text):
        """The column and the row at which a text first stands."""
        return next((row.index(text), number) for number, row in enumerate(self.rows) if text in row)

    def read(self, timeout):
        """Takes in what has been written, and says whether there was anything."""
        if not select.select([self.ours], [], [], timeout)[0]:
            return False
        received = os.read(self.ours, 1 << 20)
        self.raw += received
        self.stream.feed(received)
        return True

    def wait_until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while self.raw.rfind(b"\x1b[?2026h") > self.raw.rfind(END_OF_FRAME) or not holds():
            assert time.monotonic() < deadline, f"it never came:\n{self.text}"
            self.read(0.05)

    def wait_for(self, *texts):
        self.wait_until(lambda: all(text in self.text for text in texts))

    def press(self, keys, *texts):
        """Presses keys, and waits until the screen has some texts, which it must not all have had before."""
        assert not (texts and all(text in self.text for text in texts)), f"{texts} are there already:\n{self.text}"
        os.write(self.ours, keys.encode())
        self.wait_for(*texts)

    def wait_for_exit(self):
        self.wait_until(lambda: self.process.poll() is not None and not self.read(0))
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)
