"""Helpers for tests that record several processes, or that talk to a program while it runs."""

import contextlib
import os
import signal
import subprocess
import textwrap
import time

from driver import ENVIRONMENT, Recording

# Python notices a signal that comes just before a sleep only after it, so the sleeps are short.
WAIT = "for _ in range(1200): time.sleep(0.1)"


def write(folder, **programs):
    for name, text in programs.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(text))


def traces(folder):
    return sorted(path.name for path in folder.glob("*.adb*"))


def value_at(script, trace, marker, expression):
    with Recording(script, trace, None).replay() as replay:
        replay.go_to(marker)
        return replay.value(expression)


def info(trace):
    return Recording(None, trace, None).info()


def until(condition):
    """Waits for a condition, and returns its value."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return value


def default_signals():
    """A test run in the background, or under nohup, would hand some down ignored."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def running(*command, cwd, env=None, **options):
    """A command in a process group of its own, of which nothing is left afterwards."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    options = pipes | {"process_group": 0, "preexec_fn": default_signals} | options
    environment = ENVIRONMENT | {"TMPDIR": str(cwd)} | (env or {})
    with subprocess.Popen(command, cwd=cwd, env=environment, text=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
