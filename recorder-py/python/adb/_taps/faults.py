"""What happens when a tap fails: the trace gets a gap, the user one warning, and the program goes on."""

from __future__ import annotations

from adb import _native
from adb._taps import quiet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

_CO_VARARGS = 0x04


def lack(subject: str, cause: str) -> None:
    _native.gap(f"cannot record {subject}: {cause}; try a newer adb")


def report(subject: str, error: Exception) -> None:
    """Notes the exception that a tap has caught, or raises it again if it is the program's.

    Its message is left out, since making it could run the program's code.
    """
    raise_if_the_programs(error)
    if type(error) is RecursionError:
        _native.gap(f"cannot record {subject} so near to Python's recursion limit")
    elif type(error) is AttributeError and type(error.name) is str:
        # Several taps may need the one attribute.
        lack(f"what depends on {error.name}", "this version of its library has no such attribute")
    else:
        lack(subject, f"adb met an unexpected {quiet.name_of(type(error))}")


def raise_if_the_programs(error: Exception) -> None:
    """Lets through what a signal handler has raised, such as a timeout.

    A handler runs wherever the main thread happens to be, and is known by being given that frame.
    """
    traceback = vars(BaseException)["__traceback__"].__get__(error)
    while traceback is not None and traceback.tb_next is not None:
        caller, traceback = traceback.tb_frame, traceback.tb_next
        if any(argument is caller for argument in _arguments(traceback.tb_frame)):
            raise error


def _arguments(frame: FrameType) -> list[object]:
    code = frame.f_code
    named = code.co_argcount + code.co_kwonlyargcount
    arguments = [frame.f_locals.get(name) for name in code.co_varnames[:named]]
    if code.co_flags & _CO_VARARGS:
        arguments += quiet.items(frame.f_locals.get(code.co_varnames[named]))
    return arguments
