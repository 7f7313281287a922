"""Runs a workload under each recorder, with its defaults, on the workloads' code only. Each writes into a folder."""

import ast
import functools
import os
from pathlib import Path

CODETRACER_FILTER = """
[meta]
name = "workloads"
version = 1

[scope]
default_exec = "skip"
default_value_action = "allow"

[[scope.rules]]
selector = "file:glob:**"
exec = "skip"

[[scope.rules]]
selector = "file:glob:**/workloads/*.py"
exec = "trace"
"""


def home(workload):
    return os.path.dirname(workload.__file__)


def plain(workload, size, folder):
    return workload.main(size)


def with_adb(workload, size, folder):
    import adb

    with adb.record(f"{folder}/trace.adb"):
        return workload.main(size)


def with_codetracer(workload, size, folder):
    import codetracer_python_recorder

    rules = Path(folder).with_name("filter.toml")
    rules.write_text(CODETRACER_FILTER)
    with codetracer_python_recorder.trace(folder, trace_filter=rules):
        return workload.main(size)


def with_chronotrace(workload, size, folder):
    """What `chronotrace record` does around a script, short of indexing. There is no public call that saves."""
    from chronotrace.cli import _to_chrono
    from chronotrace.recorder import MemorySink, Recorder
    from chronotrace.recorder.scope import Scope

    sink = MemorySink()
    recorder = Recorder(sink, scope=Scope(roots=[home(workload)]))
    with recorder:
        result = workload.main(size)
    Path(folder, "trace.chrono").write_bytes(_to_chrono(recorder, sink))
    return result


def with_pyttd(workload, size, folder):
    import pyttd

    pyttd.start_recording(f"{folder}/trace.pyttd.db", include_files=[f"{home(workload)}/*"])
    result = workload.main(size)
    pyttd.stop_recording()
    return result


@functools.cache
def snooped(workload):
    """A copy of the workload with `@snoop` on every function, since snoop has no way to select files."""
    import snoop

    tree = ast.parse(Path(workload.__file__).read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.decorator_list.append(ast.copy_location(ast.Name("snoop", ast.Load()), node))
    names = {"__name__": workload.__name__, "snoop": snoop}
    exec(compile(tree, workload.__file__, "exec"), names)
    return names["main"]


def with_snoop(workload, size, folder):
    import snoop

    with open(f"{folder}/trace.txt", "w") as log:
        snoop.snoop.config.write = log.write
        return snooped(workload)(size)


def with_coverage(workload, size, folder):
    import coverage

    collector = coverage.Coverage(f"{folder}/coverage", source=[home(workload)], config_file=False)
    with collector.collect():
        result = workload.main(size)
    collector.save()
    return result


def with_sqlite_saver(workload, size, folder):
    from langgraph.checkpoint.sqlite import SqliteSaver

    with SqliteSaver.from_conn_string(f"{folder}/checkpoints.db") as saver:
        return workload.main(size, saver)


RECORDERS = {
    "plain": plain,
    "adb": with_adb,
    "codetracer-python-recorder": with_codetracer,
    "chronotrace": with_chronotrace,
    "py-tt-debug": with_pyttd,
    "snoop": with_snoop,
    "coverage": with_coverage,
    "SqliteSaver": with_sqlite_saver,
}
