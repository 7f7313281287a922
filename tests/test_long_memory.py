"""A process holds no more after much recorded work than after a little. Counts are taken after a collection."""

import platform
import sys

import pytest
from driver import PROGRAMS, json_lines, record, run

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc's allocator")


def growth(result):
    early, late = json_lines(result)
    return {key: late[key] - early[key] for key in early}


def test_runs_leave_nothing_behind_however_they_end(tmp_path):
    kinds = "sync async threaded failed interrupted cancelled abandoned abandoned-async half-read compiled"
    # Small files keep SQLite's page cache, which fills slowly, from passing for a leak.
    command = ("-m", "adb", "record", "--max-size", "200KB", PROGRAMS / "long/server.py", 200, 700, *kinds.split())
    grown = growth(run(sys.executable, *command, cwd=tmp_path))
    assert grown["blocks"] < 2 * grown["runs"]
    assert grown["malloc"] < 1_000_000


@pytest.mark.parametrize("env", [{}, {"ADB_SWEEP_BUDGET": "0"}], ids=["usual budget", "no budget"])
def test_code_classes_and_modules_that_are_made_at_run_time_die(tmp_path, env):
    program = """
        import gc, types, weakref
        references = []
        for n in range(1500):
            module = types.ModuleType("plugin")
            module.__file__ = f"plugin_{n}.py"
            source = f"class Made: pass\\ndef run_{n}(): return Made()\\nrun = run_{n}"
            exec(compile(source, module.__file__, "exec"), vars(module))
            module.run()
            if n < 100:
                references += map(weakref.ref, (module.run, module.run.__code__, module.Made))
            if n % 250 == 0:
                gc.collect()
        print(sum(reference() is not None for reference in references))
    """
    assert record(tmp_path, program, env=env).result.stdout == "0\n"


def test_values_past_the_size_limit_are_marked_as_cut(tmp_path):
    program = """
        buffer = bytearray(65 << 20)
        text = "x" * len(buffer)
        pass  # made
    """
    with record(tmp_path, program).replay() as replay:
        replay.go_to("made")
        assert replay.value("len(buffer), len(text)") == repr((65 << 20, 65 << 20))
        assert [replay.do(f"print {name}[-1]")["doubt"] for name in ("buffer", "text")] == ["cut", "cut"]


def test_a_container_past_the_size_limit_is_marked_as_cut(tmp_path):
    program = """
        born = (None,) * (17 << 20)
        grown = [1, 2, 3]
        holder = {"grown": grown, "small": 1}
        grown.extend(born)
        pass  # large
        del grown[2:]
        pass  # small
    """
    with record(tmp_path, program).replay() as replay:
        replay.go_to("large")
        assert [replay.do(f"print {name}")["doubt"] for name in ("born", "grown", "holder", "len(born)")] == ["cut"] * 4
        assert replay.value("holder['small']") == "1"
        replay.go_to("small")
        assert replay.value("holder") == "{'grown': [1, 2], 'small': 1}"
