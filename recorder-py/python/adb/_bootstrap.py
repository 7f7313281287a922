"""Recording a whole process, for the `sitecustomize` of `adb record`."""

import atexit
import os
import sys

from adb import _children, _recording

Settings = dict[str, list[str]]


def enter_process(folder: str) -> None:
    """Records from now until the interpreter exits, as the settings in the bootstrap's folder ask."""
    _children.reach(folder)
    if _is_adb_command():
        return
    settings = _read_settings(folder)
    path = settings["path"][0]
    # After `exec`, the trace is that of the program before.
    is_first = settings["parent"] == [str(os.getppid())] and not os.path.lexists(path)
    if not is_first:
        path = f"{os.path.splitext(path)[0]}.pid{os.getpid()}.adb"
    # A command may be a mere launcher, and a child may be a helper such as pip.
    deferred = not is_first or settings["command"] == ["true"]
    is_debugged = is_first and "debugged" in settings
    if is_debugged:
        from adb._live import process as debugged

        debugged.prepare(settings)
    recording = _recording.start(path, _options(settings, folder), deferred=deferred)
    if recording is not None:
        # Exit hooks run in reverse order, so the program's own are recorded too.
        atexit.register(_leave_process, recording, folder)
    if "rerun" in settings:
        from adb._rerun import process

        process.enter(settings, lambda: _mark(folder, "stopped"), is_first=is_first)
    if "state_renderer" in settings or "memory_renderer" in settings:
        from adb import _renderers

        state, memory = (settings.get(name, [None])[0] for name in ("state_renderer", "memory_renderer"))
        _renderers.install(state=state, memory=memory, folder=settings["directory"][0])
    _mark(folder, "gave-up" if _recording.current() is None else "started")
    if is_debugged:
        debugged.await_debugger()


def _leave_process(recording: _recording.Recording, folder: str) -> None:
    if not recording.is_going_on():
        _mark(folder, "gave-up")
    recording.stop(failed=_ended_in_exception())


def _mark(folder: str, news: str) -> None:
    """Tells `adb record`, unless it has ended."""
    try:
        os.close(os.open(os.path.join(folder, news), os.O_CREAT))
    except OSError:
        return


def _is_adb_command() -> bool:
    """adb is not the program, and its handling of signals allows no thread beside it."""
    # This is the script or the module, which `sys.argv` does not have yet.
    program = sys.orig_argv[-len(sys.argv)]
    if sys.argv[0] == "-m":
        return program in ("adb", "-madb")
    return os.path.basename(program) in ("adb", "adb-timetravel") and _is_entry_point(program)


def _is_entry_point(script: str) -> bool:
    """Whether an installer wrote this script for adb. The user's own may have the same name."""
    try:
        with open(script, "rb") as file:
            return b"from adb.__main__ import" in file.read()
    except OSError:
        return False


def _read_settings(folder: str) -> Settings:
    settings: Settings = {"include": [], "exclude": [], "max_size": [], "keep_files": []}
    with open(os.path.join(folder, "settings"), "rb") as file:
        for entry in file.read().split(b"\0")[:-1]:
            name, _, value = os.fsdecode(entry).partition("=")
            settings.setdefault(name, []).append(value)
    return settings


def _options(settings: Settings, folder: str) -> _recording.Options:
    return _recording.Options(
        exact=settings["exact"] == ["true"],
        lines=settings["lines"] == ["true"],
        include=_anchored(settings["include"], settings["directory"][0]),
        # The `sitecustomize` is still running when the recording starts, and is not the user's code.
        exclude=[*_anchored(settings["exclude"], settings["directory"][0]), folder],
        redact=settings["redact"] == ["true"],
        max_size=next(map(int, settings["max_size"]), None),
        keep_files=next(map(int, settings["keep_files"]), None),
        settings_folders=settings["settings_folder"],
    )


def _anchored(patterns: list[str], directory: str) -> list[str]:
    """The patterns and, if this process is in another folder, the same as paths from where they were typed."""
    if os.path.realpath(os.curdir) == directory:
        return patterns
    literal = "".join(f"[{character}]" if character in "?*[]{}" else character for character in directory)
    return patterns + [os.path.join(literal, pattern) for pattern in patterns]


def _ended_in_exception() -> bool:
    if getattr(sys, "last_value", None) is None:
        return False
    # pytest and consoles also set these, for exceptions that they caught below the outermost frame.
    traceback = getattr(sys, "last_traceback", None)
    return traceback is None or traceback.tb_frame.f_back is None
