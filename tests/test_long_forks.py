"""Forked children, signals, and processes that end abruptly."""

import os
import sys

import pytest
from driver import Recording, record, run
from parts import children_of, seen, warnings

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def test_a_child_records_to_its_own_file_with_the_parents_secrets(tmp_path):
    program = """
        import os, sys, warnings
        warnings.simplefilter("always")
        def split(depth):
            if depth < 3 and os.fork() == 0:
                split(depth + 1)
                sys.exit(depth)
            if depth < 3:
                os.wait()
            print(depth, flush=True)  # printing
        held = ["visible", os.environ.pop("SHOP_API_KEY")]
        split(1)
    """
    recording = record(tmp_path, program, env={"SHOP_API_KEY": "hunter2-2retnuh"})
    assert (recording.result.stdout, warnings(recording.result)) == ("3\n2\n1\n", [])
    files = [recording, *children_of(recording)]
    assert sorted(seen(file, "printing", "depth") for file in files) == [[1], [2], [3]]
    for file in files:
        assert file.trace.name.count("pid") <= 1
        assert file.info()["status"] != "unfinished"
        with file.replay() as replay:
            replay.go_to("printing")
            held = replay.do("print held")["repr"]
        assert ("visible" in held, "hunter2" in held) == (True, False)


def test_forks_from_a_busy_process_neither_hang_nor_harm_its_trace(tmp_path):
    program = """
        import os, random, threading, warnings
        warnings.filterwarnings("ignore", ".*multi-threaded")  # This program has threads of its own.
        def churn():
            while forker.is_alive():
                noise = random.randbytes(1000)
        def fork_often():
            for n in range(12):
                if os.fork() == 0:
                    os._exit(n)  # child
                print(os.waitstatus_to_exitcode(os.wait()[1]))  # parent
        forker = threading.Thread(target=fork_often)
        forker.start()
        churn()
    """
    recording = record(tmp_path, program)
    numbers = list(range(12))
    assert list(map(int, recording.result.stdout.split())) == seen(recording, "parent", "n") == numbers
    assert sorted(n for child in children_of(recording) for n in seen(child, "child", "n")) == numbers


def test_workers_keep_every_job_and_idle_children_leave_no_file(tmp_path):
    program = """
        import multiprocessing, subprocess, time
        def square(n):
            return n * n  # squaring
        def ready():
            pass
        fork = multiprocessing.get_context("fork")
        with fork.Pool(2) as pool:
            print(pool.map(square, range(6)))
        for target, argument in (square, 6), (square, None), (time.sleep, 0):
            child = fork.Process(target=target, args=(argument,))
            child.start()
            child.join()
        subprocess.run(["true"], preexec_fn=ready)
    """
    recording = record(tmp_path, program)
    assert recording.result.stdout == "[0, 1, 4, 9, 16, 25]\n"
    jobs = [(seen(child, "squaring", "n"), child.info()["status"]) for child in children_of(recording)]
    assert sorted((n for done, _ in jobs for n in done), key=str) == [*range(7), None]
    assert ([6], "finished") in jobs
    assert ([None], "failed") in jobs
    assert all(done for done, _ in jobs)


def test_a_fork_inside_a_node_runs_a_graph_of_its_own(tmp_path):
    program = """
        import multiprocessing
        from langgraph.graph import START, StateGraph
        def work(state):
            if state["forks"]:
                child = multiprocessing.get_context("fork").Process(target=graph.invoke, args=({"forks": False},))
                child.start()
                child.join()
            return state  # working
        graph = StateGraph(dict).add_node(work).add_edge(START, "work").compile()
        graph.invoke({"forks": True})
    """
    recording = record(tmp_path, program)
    (child,) = children_of(recording)
    assert warnings(recording.result) == []
    for file, forks in (recording, True), (child, False):
        assert seen(file, "working", "$node, state['forks']") == [("work", forks)]
        assert [event["kind"] for event in file.events("topology", "run_end")] == ["topology", "run_end"]


@pytest.mark.parametrize("ending", ["os._exit(4)", "os.execvp('sh', ['sh', '-c', 'exit 4'])"])
def test_an_abrupt_end_loses_nothing(tmp_path, ending):
    program = f"""
        import contextlib, os
        with contextlib.suppress(OSError):
            os.execv("/no/such/program", ["it"])
        with contextlib.suppress(TypeError):
            os._exit("no number")
        items = [1]
        items.append(2)
        {ending}  # ending
    """
    recording = record(tmp_path, program, status=4)
    assert recording.info()["status"] == "unfinished"
    with recording.replay() as replay:
        replay.go_to("ending")
        assert replay.value("items") == "[1, 2]"


def test_the_recorders_threads_take_no_signal(tmp_path):
    program = """
        import os, signal, time
        def blocked():
            masks = [open(f"/proc/self/task/{task}/status").read() for task in os.listdir("/proc/self/task")]
            return [int(mask.split("SigBlk:")[1].split()[0], 16) >> signal.SIGUSR1 - 1 & 1 for mask in masks]
        if os.fork() == 0:
            os._exit(0)
        os.wait()
        while len(blocked()) < 3:
            time.sleep(0.01)
        print(blocked())
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.kill(os.getpid(), signal.SIGUSR1)
        print(signal.sigwait([signal.SIGUSR1]).name)
    """
    assert record(tmp_path, program).result.stdout == "[0, 1, 1]\nSIGUSR1\n"


def test_threads_that_outlive_the_main_one_behave_as_usual(tmp_path):
    program = """
        import sys, threading, time
        arrived = threading.Semaphore(0)
        def stay():
            arrived.release()
            while True:
                time.sleep(0.001)
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.005)
        class Stuck:
            def __del__(self):
                stay()
        class Stream:
            def write(self, text):
                stay()
            def flush(self):
                pass
        def finalize():
            stuck = Stuck()
            stuck = None
            raise AssertionError("the finalizer returned")
        def late():
            threading.main_thread().join()
            print("late", file=sys.__stdout__)  # late
        import adb
        sys.stdout = Stream()
        adb.start()
        threading.Thread(target=late).start()
        threading.Thread(target=finalize, daemon=True).start()
        threading.Thread(target=sys.stdout.write, args=("more",), daemon=True).start()
        arrived.acquire()
        arrived.acquire()
        # The two threads wake while these hold up the interpreter's shutdown.
        sys.lingering = [Slow() for _ in range(20)]
    """
    script = tmp_path / "program.py"
    script.write_text("if True:" + program)
    result = run(sys.executable, script, cwd=tmp_path)
    assert (result.returncode, result.stdout, warnings(result)) == (0, "late\n", [])
    assert seen(Recording(script, tmp_path / "trace.adb", result), "late", "1") == [1]
