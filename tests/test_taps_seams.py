"""A part of LangGraph or LangChain that has changed costs one gap and one warning, and the rest is recorded."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from driver import PROGRAMS, run

LOOP = "langgraph.pregel._loop"
WITH_ARGUMENTS = [
    f"{LOOP}.SyncPregelLoop.__exit__",
    f"{LOOP}.AsyncPregelLoop.__aexit__",
    f"{LOOP}.PregelLoop._put_checkpoint",
    f"{LOOP}.PregelLoop._emit",
    f"{LOOP}.PregelLoop.put_writes",
    f"{LOOP}.PregelLoop.output_writes",
    "langgraph.pregel.Pregel.bulk_update_state",
    "langgraph.pregel.Pregel.abulk_update_state",
    "langgraph.pregel._runner.run_with_retry",
    "langgraph.pregel._runner.arun_with_retry",
    "langgraph.pregel._write.ChannelWrite.invoke",
    "langgraph.pregel._write.ChannelWrite.ainvoke",
    "langgraph.pregel._retry.patch_configurable",
    "langchain_core.language_models.chat_models._format_for_tracing",
]
OTHERS = [
    LOOP,
    f"{LOOP}.PregelLoop",
    f"{LOOP}.SyncPregelLoop",
    f"{LOOP}.AsyncPregelLoop",
    f"{LOOP}.SyncPregelLoop.__enter__",
    f"{LOOP}.AsyncPregelLoop.__aenter__",
    f"{LOOP}.PregelLoop.tick",
    f"{LOOP}.PregelLoop.after_tick",
    f"{LOOP}.PregelLoop.accept_push",
    "langgraph.pregel.Pregel",
    "langgraph.pregel._runner",
    "langgraph.pregel._runner._acall",
    "langgraph.pregel._write",
    "langgraph.pregel._write.ChannelWrite",
    "langgraph.pregel._retry",
    "langchain_core.runnables.config.var_child_runnable_config",
    "langchain_core.tracers.context._configure_hooks",
    "langchain_core.tracers.context.register_configure_hook",
]
ATTRIBUTES = """
    channels checkpoint_config checkpoint_metadata checkpoint_ns checkpoint_pending_writes checkpointer config
    durability ends input nodes output_keys prev_checkpoint_config specs status step store stream_keys stream_writer
    subgraphs triggers writers
"""
CHANGES = [
    *(f"removed {path}" for path in WITH_ARGUMENTS + OTHERS),
    *(f"reordered {path}" for path in WITH_ARGUMENTS),
    *(f"renamed {name}" for name in ATTRIBUTES.split()),
]
# The kinds of span that a change takes away altogether.
LOST = {
    f"removed {LOOP}": {"run", "task"},
    "removed langgraph.pregel._runner": {"task"},
    **{f"renamed {name}": {"task"} for name in ("input", "step", "triggers")},
    "removed langchain_core.tracers.context._configure_hooks": {"chain", "model"},
    "removed langchain_core.tracers.context.register_configure_hook": {"chain", "model"},
}


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seams")
    result = run(sys.executable, PROGRAMS / "changed_seams.py", *CHANGES, cwd=folder)
    assert result.returncode == 0, result.stderr
    sections = (section.splitlines() for section in result.stderr.split("== ")[1:])
    return folder, {label: warnings for label, *warnings, _summary in sections}


def read(trace):
    """A trace's gaps, and its kinds of span."""
    with closing(sqlite3.connect(trace)) as database:
        ((_, metadata),) = database.execute("SELECT * FROM metadata")
        kinds = {kind for (kind,) in database.execute("SELECT kind FROM spans")}
    return [f"adb: {gap['reason']}" for gap in json.loads(metadata)["gaps"]], kinds


def test_each_change_costs_one_gap_and_one_warning(changed):
    folder, warnings = changed
    assert warnings["unchanged"] == []
    faults = {}
    for change in CHANGES:
        gaps, kinds = read(folder / f"{change}.adb")
        lost = {"run", "task", "chain", "model"} - kinds
        if len(gaps) != 1 or warnings[change] != gaps or lost != LOST.get(change, set()):
            faults[change] = (warnings[change], lost)
    assert faults == {}
