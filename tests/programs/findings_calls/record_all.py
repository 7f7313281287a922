"""Records every case of the modules that are named to MODULE.CASE.adb, and prints what each should be found to have."""

import importlib
import json
import sys

import adb
from kit import CASES

for module in sys.argv[1:]:
    importlib.import_module(module)

for case, lines, expected in CASES:
    trace = f"{case.__module__}.{case.__name__}{'' if lines else '.no-lines'}.adb"
    with adb.record(trace, lines=lines):
        case()
    print(json.dumps({"module": case.__module__, "trace": trace, "expected": expected}))
