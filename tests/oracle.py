"""The truth about a program, as `sys.settrace` sees it: `oracle.py SCRIPT` prints it as JSON.

For each line that runs, it gives the line's number and the repr of every variable and global that holds data.
"""

import contextlib
import inspect
import io
import json
import runpy
import sys


def is_data(name, value):
    is_code = callable(value) or inspect.ismodule(value) or inspect.isgenerator(value) or inspect.iscoroutine(value)
    return name.isidentifier() and not name.startswith("_") and not is_code


def observe(script):
    steps = []

    def on_event(frame, event, _):
        if event == "line":
            # A global that a local hides cannot be asked for, even while the local is unbound.
            code = frame.f_code
            hidden = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
            names = {name: value for name, value in frame.f_globals.items() if name not in hidden} | dict(
                frame.f_locals
            )
            steps.append((frame.f_lineno, {name: repr(value) for name, value in names.items() if is_data(name, value)}))
        return on_event

    def on_call(frame, *_):
        # Python makes that function of annotations, and adb counts it as library code.
        return on_event if frame.f_code.co_filename == script and frame.f_code.co_name != "__annotate__" else None

    sys.settrace(on_call)
    with contextlib.redirect_stdout(io.StringIO()):
        runpy.run_path(script, run_name="__main__")
    sys.settrace(None)
    return steps


if __name__ == "__main__":
    json.dump(observe(sys.argv[1]), sys.stdout)
