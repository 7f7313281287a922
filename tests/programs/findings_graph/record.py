"""Records each case of the named modules, and prints its name and then what `adb check --json` says of it.

A case is a function with a docstring. One whose name begins with `newest` needs what the oldest LangGraph lacks.
"""

import asyncio
import importlib
import inspect
import json
import sys
from importlib.metadata import version

from adb import _native, record


def cases(module):
    for name, case in inspect.getmembers(module, inspect.isfunction):
        is_possible = not (name.startswith("newest") and version("langgraph").startswith("0."))
        if case.__module__ == module.__name__ and case.__doc__ and is_possible:
            yield f"{module.__name__}.{name}", case


for module in map(importlib.import_module, sys.argv[1:]):
    for name, case in cases(module):
        raised = None
        try:
            with record(f"{name}.adb", lines=not name.endswith("without_lines")):
                asyncio.run(case()) if inspect.iscoroutinefunction(case) else case()
        except Exception as error:
            raised = type(error).__name__
        print(json.dumps({"case": name, "raised": raised}), flush=True)
        # A process for each check would take longer than all the rest.
        assert _native.main(["check", f"{name}.adb", "--json"], sys.executable) in (0, 1)
