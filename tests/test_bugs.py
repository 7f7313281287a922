"""From the start of its trace, at most three commands show the cause that each bug's docstring states."""

import pytest
from driver import ROOT, adb, record

pytestmark = pytest.mark.any_backend

BUGS = ROOT / "fixtures/bugs"

# Only a comparison with a good run shows a race.
RACE = "flaky_tool_order"

# For each bug: each command, with what it must show.
WAYS = {
    "deep_swallowed_error": {
        "findings 1": ["`total_revenue`", "`analyst`", "ValueError", "`parse_amount`", "`keep_going`", "caught it"],
        "print text": ["'1,250.00'"],
    },
    "dropped_key": {
        "findings 1": ["`triage` returned `severity` = 'urgent'", "dropped it"],
        "why node backlog": ["priority, which has no value", "priority = 'normal'"],
    },
    "goto_plus_edge": {
        "why node publish": ["step 2", "the edge from moderate (step 1) to publish"],
        "findings 1": ["chose `reject`", "does not replace edges"],
        "history verdict": ["'spam'"],
    },
    "interrupt_double_refund": {
        "findings": ["starts again from its first line", "`reserve_funds`", "gave '40', but on resume it gave '45'"],
        "findings 2": ["in refund"],
        "print amount": ["45"],
    },
    "mutating_reducer": {
        "findings 1": ["`merge_cart` changed `cart` in place", "for its router and again to commit it"],
        "history cart": ["['desk', 'lamp'] → ['desk', 'lamp', 'lamp']", "returned {'cart': ['lamp']}"],
    },
    "retry_loop": {
        "history errors": [
            "step 4 validate",
            "returned {'errors': []} changed nothing: still ['unknown table: order']",
        ],
        "why node write_sql": ["route of validate (step 4)", "open_errors = ['unknown table: order']"],
    },
    "send_uneven_join": {
        "findings 1": ["`digest` ran in step 3", "again in step 4", "through `translate`"],
        "history order": ["→ [1, 3] ", "→ [1, 3, 2]"],
    },
    "stream_bad_tool_args": {
        "findings 1": ["""'{"text": "Order the "blue" mugs"}'""", "`invalid_tool_calls`", "routed to END"],
        "why node tools": ["never ran", "tools_condition", "invalid_tool_calls=[save_note("],
    },
    "summary_loses_task": {
        "findings 1": ["`SummarizationMiddleware.before_model` removed it in step 7", "too long to summarize."],
        "prompt 3 diff": ["3 dropped", "Find out why job-42 failed."],
    },
}


@pytest.mark.parametrize("name", sorted({path.stem for path in BUGS.glob("*.py")} - {RACE}))
def test_a_few_commands_lead_to_the_cause(name, tmp_path):
    recording = record(tmp_path, BUGS / f"{name}.py", status=int(name == "retry_loop"))
    assert "adb check trace.adb" in recording.result.stderr
    way = WAYS[name]
    assert len(way) <= 3
    result = adb("replay", recording.trace, "--echo", stdin="\n".join(way))
    assert result.returncode == 0, result.stderr
    for facts, reply in zip(way.values(), result.stdout.split("(adb) ")[1:], strict=True):
        assert [fact for fact in facts if fact not in " ".join(reply.split())] == [], reply
