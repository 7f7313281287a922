"""The recorder and the command line, in Rust.

A function that tells or asks the recorder something does nothing while no recording is going on.
A span is known by a handle, or by the `run_id` that it was begun with. A stale or unknown one counts as
no span. `fields` are captured at once and are not kept.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from types import FrameType
from typing import Any, Literal, TypedDict, TypeVar, final
from uuid import UUID

from adb._recording import Options

_T = TypeVar("_T")

SPAN: ContextVar[int]
"""The run or task that the current context belongs to. Set it around the work, and reset it after.

The recorder sets it too, inside a coroutine that runs as an asyncio task of its own.
"""

class RecordError(Exception):
    """A recording could not be started."""

def main(arguments: list[str], python: str) -> int:
    """Runs the `adb` command; `arguments` excludes the program's name."""

def start(
    path: str, options: Options, folders: Mapping[str, object], *, deferred: bool, on_fault: Callable[[], None]
) -> None:
    """Starts recording in every thread. Raises RecordError, also if a recording is going on.

    `folders` has the lists `libraries` and `settings`, and adb's `own`. `on_fault` is called if the recorder gives up.
    """

def stop(*, failed: bool | None, packages: dict[str, str]) -> str | None:
    """Closes the trace, and returns its path, or nothing if it could not be written."""

def note_packages(packages: dict[str, str]) -> None:
    """Gives the versions that are known so far, for a trace that is never closed."""

def save() -> None:
    """Waits until all that has been recorded is in the file."""

def leave_parent(path: str | None) -> bool:
    """In the child of a fork: goes on recording to `path`, or without one stops. Returns whether it is recording."""

def file_number() -> int:
    """Changes whenever the recording goes on in a new file, which knows nothing. It is 0 without a recording."""

def unmatched_includes() -> list[str]:
    """The patterns to include that no file has matched so far."""

def begin(
    kind: Literal["run", "task", "chain", "model", "tool", "retriever", "embedding"],
    name: str,
    fields: dict[str, object],
    *,
    parent: int | UUID | None = None,
    run_id: UUID | None = None,
    step: int | None = None,
    path: str | None = None,
    handover: Handover | None = None,
) -> int:
    """Begins a span, records its start event, and returns its handle.

    The parent is by default the current span. A `UUID` is followed only if that span began under the
    same value of SPAN, so that a model call nests in its task and not in the graph's own chain.
    """

def end(
    span: int | UUID, outcome: Literal["done", "failed", "interrupted", "cancelled"], fields: dict[str, object]
) -> None:
    """Ends a span and records its end event, or for a call that is not "done" its error event."""

def event(kind: str, name: str, fields: dict[str, object], *, span: int | UUID | None = None) -> None:
    """Records an event in an open span, by default the current one."""

def gap(reason: str) -> None:
    """Notes in the trace that something is missing from here on, and warns on stderr; once for each reason."""

def hold_warnings(hold: bool) -> list[str]:
    """Sets whether warnings are kept off stderr, with or without a recording, and hands over those held so far."""

@final
class Handover:
    """The span and the line from which work was handed to another thread or task."""

def hand_over() -> Handover | None:
    """Notes where the caller is, for `adopt` or `begin` to take up elsewhere."""

def adopt(handover: Handover | None) -> None:
    """Makes this thread work for that span wherever SPAN is not set. On 3.11 a new thread is traced from here on."""

def note_task(coroutine: object) -> None:
    """Notes that the caller is making an asyncio task of a coroutine."""

def note_variable(name: object, value: object) -> None:
    """Notes that an environment variable is being set, whose value may be a secret."""

def note_secrets(settings: dict[str, Any]) -> None:
    """Notes the values that have a secret's name in some settings, without recording them."""

def redacted(text: str) -> str:
    """A text without the secrets that the recording knows or finds in it. It waits for the writer."""

def await_debugger() -> None:
    """Waits for a debugger to join, or the parent to die, and halts for it. Raises RecordError if none can join."""

def await_input() -> None:
    """Halts for the debugger, if there is one and standard input is empty. In an `eval` it raises EOFError."""

def await_turn() -> str | None:
    """Halts until the debugger says something, and returns that; or nothing once there is no debugger."""

def untraced(function: Callable[..., _T], *arguments: object) -> _T:
    """Calls a function whose lines are neither recorded nor stopped at."""

def store_variable(frame: FrameType, name: str) -> None:
    """Gives a frame's variable the value that was put in its `f_locals`, and has the trace know of it."""

def is_a(value: object, base: type, /) -> bool:
    """Like `isinstance`, by the value's real class."""

def definer(kind: type, name: str, /) -> type | None:
    """The class from which `kind` has an attribute."""

def text(value: object, /) -> str:
    """A string, or the plain one inside a subclass's instance such as an enum's member. Empty for anything else."""

def items(sequence: object, /) -> list[Any]:
    """What a list or a tuple holds. Nothing for any other iterable, which might be used up."""

def entries(mapping: object, /) -> dict[str, Any]:
    """What a dict holds under strings. Nothing for any other mapping."""

def copy_if_plain(mapping: object) -> dict[str, Any] | None:
    """A copy of an exact `dict` whose keys are all exact strings."""

def pack_floats(vector: object) -> bytes | None:
    """An exact list of exact floats: `f` or `d`, whichever loses nothing, and then their little-endian bytes."""

def fast_paths() -> dict[str, bool]:
    """Whether each reliance on CPython's private layout passed its self-test, when the latest recording began."""

def follow_config(variable: ContextVar[Any]) -> None:
    """Names LangChain's `var_child_runnable_config`, which tells in which tool or retriever user code runs."""

TextMethod: Callable[[Callable[..., Any]], Callable[..., Any]]  # Keeps a text stream's bytes from a `BufferTee`.
BufferTee: Callable[[str, Callable[[bytes], int]], Callable[[bytes], int]]  # A `Tee` for a stream's buffer.

@final
class LastToGo:
    """When it dies, what its thread has dropped and only the recorder holds is finalized."""

    def __new__(cls, *, ends_thread: bool) -> LastToGo: ...

@final
class Tee:
    """Stands in for a text stream's `write`, and records what goes through, adding no frame."""

    def __new__(cls, name: str, write: Callable[[str], int]) -> Tee: ...
    def __call__(self, text: str, /) -> int: ...

def is_trace(path: str) -> bool: ...
def make_room(path: str) -> None: ...  # Renames a trace that is there. Raises RecordError for any other file.
def summary(path: str) -> str | None: ...  # The line that describes a closed trace, or else a warning.
def parse_size(text: str) -> int: ...  # Raises ValueError.
def visible(text: str) -> str: ...  # Escapes what a terminal would act on.

class About(TypedDict):
    id: str
    has_messages: bool

class Span(TypedDict):
    parent: int | None
    kind: str
    name: str
    path: str | None
    start: int
    end: int | None
    outcome: str | None
    micros: int

class Class(TypedDict):
    module: str
    name: str
    kind: str
    bases: list[str]
    fields: list[str]
    is_whole: bool

@final
class Reader:
    """A trace as plain data. Whatever reads it raises RecordError if it is damaged.

    A value is None, a bool, a number, a str or bytes, or else a pair: `("object", id)`, `("class", class id)`,
    `("opaque", class id)`, `("cut", the beginning of a text)` or `("unbound", 0)`.
    """

    def __new__(cls, path: str) -> Reader: ...
    def about(self) -> About: ...
    def spans(self) -> list[Span]: ...
    def events(self, kinds: list[str]) -> list[tuple[int, int, str]]:
        """The position, the span and the kind of each."""

    def event(self, position: int) -> tuple[str, list[str], list[Any]]:
        """Its name, and the names and values of its fields."""

    def object(self, id: int, position: int) -> tuple[int, list[Any], bool, int]:
        """Its class, its values, whether they are certain, and the position before which all that stays so."""

    def class_of(self, id: int) -> Class: ...
