"""Ending the wait of an `eval`. An interrupt is noticed only between two instructions, but a signal ends a wait."""

import contextlib
import signal
from collections.abc import Iterator

# Its default is to be ignored, so one that comes late does nothing.
_SIGNAL = signal.SIGURG


def _notice(*_: object) -> None:
    """Python raises the interrupt as this begins."""


@contextlib.contextmanager
def wakeable() -> Iterator[None]:
    try:
        if signal.getsignal(_SIGNAL) is signal.SIG_DFL:
            # Any thread but the main one is refused, and would not run the handler.
            with contextlib.suppress(ValueError):
                signal.signal(_SIGNAL, _notice)
        yield
    finally:
        if signal.getsignal(_SIGNAL) is _notice:
            signal.signal(_SIGNAL, signal.SIG_DFL)


def wake(thread: int) -> None:
    if signal.getsignal(_SIGNAL) is _notice:
        signal.pthread_kill(thread, _SIGNAL)
