"""Runs one shape's cells after another, without adb and then with it, and writes down what each gave.

Takes the names of the shapes to leave out.
"""

import asyncio
import json
import sys
from pathlib import Path

import adb
from entries import ENTRIES, THREAD
from shapes import SHAPES, VERSION, Kit

ENDINGS = (Exception, KeyboardInterrupt, asyncio.CancelledError)


def run(shape, name):
    kit = Kit(is_async=name.startswith("a"))
    case, got = shape(kit), []

    def keep(chunk):
        got.append(repr(chunk))
        if name.endswith("debug subgraphs") or (name.endswith("all subgraphs") and chunk[1] == "debug"):
            debug.append([chunk[-1]["type"], chunk[-1]["step"], repr(chunk[-1]["payload"])])

    async def consume(chunks):
        async for chunk in chunks:
            keep(chunk)

    debug = []
    for given in case.inputs[:1] if name.endswith(("abandoned", "cancelled")) else case.inputs:
        try:
            chunks = ENTRIES[name](case.graph, given, kit)
            if kit.is_async:
                asyncio.run(consume(chunks))
            else:
                for chunk in chunks:
                    keep(chunk)
        except ENDINGS as error:
            got.append(f"raised {error!r}")
    if case.graph.checkpointer:
        got += [repr((state.values, state.next)) for state in case.graph.get_state_history(THREAD)]
    return {"got": got, "debug": debug, "written": kit.written, "is_racy": case.is_racy}


results = {}
for shape in SHAPES:
    if shape.__name__ in sys.argv:
        continue
    cells = results[shape.__name__] = {name: {"plain": run(shape, name)} for name in ENTRIES}
    with adb.record(f"{shape.__name__}.adb"):
        for name, cell in cells.items():
            sys.stdout.write(f"{name}\n")
            cell["recorded"] = run(shape, name)
Path("cells.json").write_text(json.dumps({"version": VERSION, "shapes": results}))
