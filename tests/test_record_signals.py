"""Signals, terminals and descriptors reach the program as if `adb record` did not stand in between."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import sys
import termios
import tty

import pytest
from driver import ADB, adb, run
from processes import WAIT, default_signals, info, running, until, write

RECORD = (*ADB, "record")

# Python merges signals that come close together, but the wake-up descriptor gets a byte for each.
# adb relays in order of number, and SIGWINCH is the highest, so a second copy of any other would come before it.
COUNTER = """
import os, signal, sys
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
for name in sys.argv[1:]:
    signal.signal(signal.Signals[name], lambda *_: None)
print("ready", flush=True)
while True:
    print(signal.Signals(os.read(reader, 1)[0]).name, flush=True)
"""

RELAYED = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGTSTP", "SIGCONT"]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_exactly_once(tmp_path, send):
    write(tmp_path, counter=COUNTER)
    with running(*RECORD, "counter.py", *RELAYED, "SIGWINCH", cwd=tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        for name in RELAYED * 3:
            send(process.pid, signal.Signals[name])
            assert process.stdout.readline() == f"{name}\n"
            os.kill(process.pid, signal.SIGWINCH)
            assert process.stdout.readline() == "SIGWINCH\n"


def test_a_program_that_leaves_the_group_still_gets_its_signals(tmp_path):
    write(tmp_path, program=f"import os, time\nos.setpgrp()\nprint('ready', flush=True)\n{WAIT}")
    with running(*RECORD, "program.py", cwd=tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGTERM)
        assert process.wait(60) == -signal.SIGTERM


@pytest.mark.parametrize(
    ("number", "send", "ending"),
    [
        (signal.SIGINT, os.killpg, "failed"),
        (signal.SIGINT, os.kill, "failed"),
        (signal.SIGTERM, os.kill, "unfinished"),
        (signal.SIGHUP, os.kill, "unfinished"),
        (signal.SIGUSR1, os.killpg, "unfinished"),
    ],
)
def test_a_signal_ends_the_program_and_then_adb_in_the_same_way(tmp_path, number, send, ending):
    write(tmp_path, program=f"import time\nprint('ready', flush=True)\n{WAIT}")
    with running(*RECORD, "program.py", cwd=tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, number)
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == -number
    assert "Open it with: adb replay trace.adb" in stderr
    found = info(tmp_path / "trace.adb")
    assert (found["status"], found["exit_code"]) == (ending, -number)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["program.py", "trace.adb"]


def test_the_program_does_not_outlive_a_killed_adb(tmp_path):
    write(tmp_path, counter=COUNTER)
    with running(*RECORD, "counter.py", "SIGUSR1", cwd=tmp_path) as process:
        process.stdout.readline()
        # Once adb relays, it has finished starting up.
        process.send_signal(signal.SIGUSR1)
        process.stdout.readline()
        process.kill()
        assert process.communicate(timeout=60) == ("", "")
    assert info(tmp_path / "trace.adb")["status"] == "unfinished"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("ignored", [[], [signal.SIGHUP, signal.SIGINT, signal.SIGTSTP]])
def test_ignored_and_blocked_signals_are_inherited(tmp_path, ignored):
    def prepare():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGTERM] if ignored else [])

    def masks(*prefix):
        command = ("grep", "-E", "Sig(Blk|Ign)", "/proc/self/status")
        with running(*prefix, *command, cwd=tmp_path, preexec_fn=prepare) as process:
            lines = process.communicate(timeout=60)[0].splitlines()
        # The C library keeps the signals from 32 up for itself.
        return process.returncode, [int(line.split()[1], 16) % 2**31 for line in lines]

    assert masks(*RECORD, "--") == masks()


def test_descriptors_are_inherited_and_adb_adds_none(tmp_path):
    reader, writer = os.pipe()
    command = (sys.executable, "-I", "-c", f"import os; os.write({writer}, b'!'); print(os.listdir('/dev/fd'))")
    outputs = []
    for prefix in ((), (*RECORD, "--")):
        with running(*prefix, *command, cwd=tmp_path, pass_fds=[writer]) as process:
            outputs.append(process.communicate(timeout=60)[0])
    os.close(writer)
    with open(reader, "rb") as pipe:
        assert pipe.read() == b"!!"
    assert outputs[0] == outputs[1]


def test_a_reader_sees_the_end_when_the_program_closes_its_output(tmp_path):
    write(tmp_path, program="import os, sys\nos.close(1)\nos._exit(int(sys.stdin.read()))")
    with running(*RECORD, "program.py", cwd=tmp_path) as process:
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.read() == ""
        process.stdin.write("5")
        process.stdin.close()
        assert process.wait(60) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="adb reads its first environment from /proc")
def test_the_c_locale_reaches_the_program(tmp_path):
    write(tmp_path, program="import sys\nprint(sys.flags.utf8_mode)")
    options = {"cwd": tmp_path, "env": {"LC_ALL": "", "LC_CTYPE": "C", "PYTHONUTF8": ""}}
    assert adb("record", "program.py", **options).stdout == run(sys.executable, "program.py", **options).stdout == "1\n"


class Terminal:
    """An interactive shell on a real pseudo-terminal."""

    def __init__(self, screen):
        self.screen = screen
        self.text = ""
        self.read_to = 0

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def expect(self, text):
        def has_come():
            if select.select([self.screen], [], [], 0)[0]:
                self.text += os.read(self.screen, 65536).decode()
            return text in self.text[self.read_to :]

        until(has_come)
        self.read_to = self.text.index(text, self.read_to) + len(text)


@contextlib.contextmanager
def terminal(folder, runner):
    def prepare():
        default_signals()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    screen, keyboard = pty.openpty()
    # An echo would race with the program's own output.
    modes = termios.tcgetattr(keyboard)
    modes[tty.LFLAG] = modes[tty.LFLAG] & ~termios.ECHO | termios.NOFLSH
    termios.tcsetattr(keyboard, termios.TCSANOW, modes)
    (folder / "run").write_text(f'#!/bin/sh\nexec {" ".join(map(repr, runner))} "$@"')
    (folder / "run").chmod(0o755)
    streams = {"stdin": keyboard, "stdout": keyboard, "stderr": keyboard}
    shell = ("bash", "--norc", "--noprofile", "--noediting", "+o", "history", "-i")
    session = {"process_group": None, "start_new_session": True, "preexec_fn": prepare}
    environment = {"PS1": "[status $?] ", "TERM": "dumb", "PYTHONUNBUFFERED": ""}
    with running(*shell, cwd=folder, env=environment, **streams, **session):
        os.close(keyboard)
        try:
            yield Terminal(screen)
        finally:
            os.close(screen)


# Python acts on a signal that comes just before a blocking call only after it, so the program waits in short sleeps.
CONVERSATION = """
import _signal, functools, operator, os, signal, sys, time

print(sys.stdin.isatty(), sys.stdout.isatty(), sys.stdout.line_buffering, os.tcgetpgrp(0) == os.getpgrp())
print("hello", input("name? "))
print("hello", input("again? "))
os.kill(os.getpid(), signal.SIGTSTP)

resized = []
signal.signal(signal.SIGWINCH, lambda *_: resized.append(os.get_terminal_size().columns))
print("resize me")
while not resized:
    time.sleep(0.01)

# All in one call, so that the traceback is the same wherever Ctrl-C finds it. pthread_sigmask looks for signals.
pause = [functools.partial(time.sleep, 0.01), functools.partial(_signal.pthread_sigmask, signal.SIG_BLOCK, [])]
any(map(operator.call, [functools.partial(print, resized, "wide", flush=True), *pause * 6000]))
"""


def converse(folder, *runner):
    with terminal(folder, runner) as shell:
        shell.expect("[status 0] ")
        for keys, answer in [
            ("./run program.py\n", "name? "),
            ("Ada\n", "again? "),
            ("\x1a", "[status 148] "),
            ("fg\n", "./run program.py\r\n"),
            ("Bob\n", "[status 148] "),
            ("fg\n", "resize me\r\n"),
        ]:
            shell.type(keys)
            shell.expect(answer)
        termios.tcsetwinsize(shell.screen, (24, 61))
        shell.expect("[61] wide\r\n")
        shell.type("\x03")
        shell.expect("[status 130] ")
        return shell.text


def test_a_conversation_on_a_terminal_goes_as_it_does_under_plain_python(tmp_path):
    write(tmp_path, program=CONVERSATION)
    plain, recorded = converse(tmp_path, sys.executable), converse(tmp_path, *RECORD)
    assert "True True True True" in plain
    assert "KeyboardInterrupt" in plain
    assert re.subn(r"adb: recorded trace.adb .*\n", "", recorded) == (plain, 1)


def test_ctrl_c_on_a_terminal_arrives_once(tmp_path):
    write(tmp_path, counter=COUNTER)
    with terminal(tmp_path, RECORD) as shell:
        shell.type("./run counter.py SIGINT SIGWINCH\n")
        shell.expect("ready\r\n")
        for _ in range(5):
            shell.type("\x03")
            shell.expect("SIGINT\r\n")
            os.kill(os.tcgetpgrp(shell.screen), signal.SIGWINCH)
            shell.expect("SIGWINCH\r\n")
        assert shell.text.partition("ready")[2].count("SIGINT") == 5
