"""What the recorder does without in hot code must cost nothing in truth."""

import pytest
from driver import record

NO_SWEEPS = {"ADB_SWEEP_BUDGET": "0"}
# Past the turns after which the probes of a loop are muted.
TURNS = 1500


@pytest.mark.parametrize(
    "line", ["total += extra", "total += extras[0]", "total += same(extra)", "total = total; total += extra"]
)
def test_a_sum_that_becomes_a_list_is_followed_again(line, tmp_path):
    program = f"""
        def same(value):
            return value
        def main():
            shared, total, extra = [], 0, 1
            for turn in range({TURNS} + 3):
                if turn == {TURNS}:
                    total, extra = shared, ["more"]
                extras = (extra,)
                {line}
                if turn >= {TURNS}:
                    pass  # look
        main()
    """
    with record(tmp_path, program, env=NO_SWEEPS).replay() as replay:
        assert [replay.value("shared") for _ in replay.visit("look")] == [str(["more"] * n) for n in (1, 2, 3)]


def test_a_helper_that_has_only_added_numbers_is_followed_when_it_gets_a_list(tmp_path):
    program = f"""
        def grow(total, extra):
            total += extra
        def main():
            shared = []
            for turn in range({TURNS}):
                grow(turn, 1)
            grow(shared, [1])
            pass  # look
        main()
    """
    with record(tmp_path, program, env=NO_SWEEPS).replay() as replay:
        replay.go_to("look")
        assert replay.value("shared") == "[1]"


@pytest.mark.parametrize(
    "rebinding",
    [
        "helper = shared.append",
        "globals().update(helper=shared.append)",
        "setattr(sys.modules[__name__], 'helper', shared.append)",
        "del helper; builtins.helper = shared.append",
    ],
)
def test_a_helper_that_becomes_a_mutator_is_followed_again(rebinding, tmp_path):
    program = f"""
        import builtins, sys
        def helper(value):
            return value
        def main():
            global helper
            shared = []
            for turn in range({TURNS} + 2):
                if turn == {TURNS}:
                    {rebinding}
                helper(turn)
                if turn >= {TURNS}:
                    pass  # look
        main()
    """
    with record(tmp_path, program, env=NO_SWEEPS).replay() as replay:
        assert [replay.value("shared") for _ in replay.visit("look")] == [str([TURNS]), str([TURNS, TURNS + 1])]


def test_a_sweep_sees_every_way_in_which_a_library_changes_a_dict(tmp_path):
    program = """
        import operator
        class Box:
            pass
        def main():
            box = Box()
            box.a = 0
            table, attributes = {"a": 0}, vars(box)
            changes = [
                (operator.setitem, table, "a", 1),
                (dict.update, table, {"b": 2}),
                (operator.ior, table, {"c": 3}),
                (dict.setdefault, table, "d"),
                (dict.__init__, table, {"a": 4}),
                (dict.pop, table, "b"),
                (dict.popitem, table),
                (dict.clear, table),
                (dict.update, table, {"e": 5}),
                *[(setattr, box, "a", n) for n in range(30)],
            ]
            for _ in map(operator.call, *zip(*[(eval, "f(*a)", {"f": f, "a": a}) for f, *a in changes])):
                print((table, attributes))  # look
        main()
    """
    recording = record(tmp_path, program, "--exact")
    with recording.replay() as replay:
        seen = [replay.value("table, attributes") for _ in replay.visit("look")]
    assert len(seen) == 39
    assert seen == recording.result.stdout.splitlines()


def test_ints_are_read_rightly_at_every_width(tmp_path):
    program = """
        edges = [sign * (2**bits + by) for bits in (0, 15, 30, 31, 60, 63, 64) for by in (-1, 0, 1) for sign in (1, -1)]
        print(edges, end="")  # look
    """
    recording = record(tmp_path, program)
    with recording.replay() as replay:
        replay.go_to("look")
        assert replay.value("edges") == recording.result.stdout


def test_last_finds_a_rare_change_among_many_chunks(tmp_path):
    crowd = ", ".join(f"v{number}" for number in range(70))
    program = f"""
        def main():
            early = 0
            {crowd} = range(70)
            late = 0
            for turn in range(120_000):
                if turn == 50_000:
                    early = 1  # early
                    late = 1  # late
            pass  # look
        main()
    """
    recording = record(tmp_path, program)
    with recording.replay() as replay:
        for name in ("early", "late"):
            replay.go_to("look")
            assert replay.move(f"last {name}")["line"] == recording.line(name)


@pytest.mark.any_backend
@pytest.mark.parametrize(
    "template", ["'Notes:\\n' + '\\n'.join(map(str, notes)) + '\\nAnswer briefly.'", "json.dumps({'notes': notes})"]
)
def test_a_prompt_that_is_made_anew_each_turn_costs_what_is_new_in_it(template, tmp_path):
    key = "sk-proj-" + "Zq7wX4mB9t" * 5
    program = f"""
        import json, random
        def main():
            notes = []
            for turn in range(600):
                notes.append({{"text": random.randbytes(100).hex() if turn % 50 else "use {key} here"}})
                prompt = {template}
                if turn % 149 == 3:
                    print(repr(prompt))  # look
        main()
    """
    recording = record(tmp_path, program)
    with recording.replay() as replay:
        seen = [replay.do("print prompt")["repr"] for _ in replay.visit("look")]
    assert len(seen) == 5
    assert seen == recording.result.stdout.replace(key, "[redacted:1]").splitlines()
    # The prompts come to 39 MB.
    assert recording.trace.stat().st_size < 800_000
