"""`eval`: real Python in a stopped program."""

import signal
import time

from driver import ADB, adb
from live import PRICES, Live, is_alive, killed_afterwards, place
from processes import until
from screen import ENTER, Screen

COUNTERS = """
    import asyncio, concurrent.futures, time
    count = 0

    def bump():
        global count
        count += 1

    async def later(word):
        await asyncio.sleep(0)
        return word * 2

    async def main(pool):
        steps = 1
        def climb():
            nonlocal steps
            steps += 1
        print("steps", steps)  # printing

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        asyncio.run(main(pool))
"""


def test_eval_runs_in_the_frame_changes_it_and_is_noted(tmp_path):
    with Live.run(tmp_path, PRICES) as live:
        live.stop_at("pricing")
        assert live.result("[price(n) + doubled for n in (1, 2)]") == "[23, 25]"
        assert "ZeroDivisionError" in live.refusal("eval 1 / 0")
        live.do("eval doubled = 99")
        assert live.value("doubled") == "99"
        live.do("up")
        assert "NameError" in live.refusal("eval doubled")
        live.do("continue")
        assert "exited with status 0" in live.refusal("eval 1")
    assert "price 100" in live.printed
    assert len(live.recording.info()["interventions"]) == len(live.recording.events("eval")) == 4
    assert "a debugger may have changed this run" in adb("info", live.recording.trace).stdout


def test_what_eval_has_changed_is_laid_to_no_line(tmp_path):
    program = """
        RATE = 1
        def total(given):
            price, items = 41, [1]
            doubled = price * 2  # stopping
            price = 7
            return doubled  # returning
        total(0)
    """
    with Live.run(tmp_path, program) as live:
        live.stop_at("stopping")
        live.do("eval price = 3; items.append(4); RATE = 2; given = 5")
        for name in ("price", "items", "RATE", "given"):
            assert live.do(f"history {name}")["changes"][-1]["kind"] == "eval"
        live.stop_at("returning")
        for expression in ("doubled", "items[1]", "RATE", "given"):
            assert "`eval` put it there" in live.do(f"why {expression}")["source"]["detail"]
        assert live.do("why price")["source"]["kind"] == "literal"


def test_del_removes_a_global_and_says_why_it_keeps_a_local(tmp_path):
    with Live.run(tmp_path, COUNTERS) as live:
        live.stop_at("printing")
        assert "try `eval steps = None`" in live.refusal("eval del steps")
        assert "'nothing' is not defined" in live.refusal("eval del nothing")
        live.do("eval del count")
        assert "'count' is not defined" in live.refusal("eval bump()")
        assert live.result("steps") == "1"
        live.do("eval global count; count = 5")
        assert live.result("bump() or count") == "6"
        live.do("eval global count; del count")
        assert live.result("'count' in globals()") == "False"


def test_nothing_but_eval_runs_the_programs_code(tmp_path):
    program = """
        class Spy:
            @property
            def secret(self):
                open("spied", "w").close()
            def __repr__(self):
                return str(self.secret)
        spy = Spy()
        pass  # first
        pass  # second
    """
    with Live.run(tmp_path, program) as live:
        live.break_at("first", "if spy.secret")
        live.stop_at("second")
        for command in ("print spy", "print spy.secret", "watch spy", "locals"):
            live.attempt(command)
        assert not (tmp_path / "spied").exists()
        live.do("eval spy")
        assert (tmp_path / "spied").exists()


def test_ctrl_c_interrupts_an_eval_and_not_the_program(tmp_path):
    with Live.run(tmp_path, PRICES) as live:
        live.stop_at("pricing")
        print('eval exec(\'open("spinning", "w")\\nwhile True: pass\')', file=live.process.stdin, flush=True)
        until((tmp_path / "spinning").exists)
        live.process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in live.process.stdout.readline()
        assert "status 0" in live.do("continue")["program"]["note"]


def test_it_sees_each_change_as_it_is_made_and_can_await(tmp_path):
    with Live.run(tmp_path, COUNTERS) as live:
        live.stop_at("printing")
        assert live.result("(bump(), climb(), count, steps)[2:]") == "(1, 2)"
        live.do("eval def peek(): return count, steps")
        assert live.result("(bump(), peek())[1]") == "(2, 2)"
        assert live.result("[steps := n for n in range(8)][-1], sorted(locals())") == "(7, ['climb', 'pool', 'steps'])"
        assert live.result("await later('ha')") == "'haha'"
        assert "`input TEXT`" in live.refusal("eval input()")
        live.do("continue")
    assert "steps 7" in live.printed


def test_one_that_waits_for_a_held_thread_ends_at_the_timeout_and_says_what_that_took(tmp_path):
    with Live.run(tmp_path, COUNTERS, "--timeout", "2") as live:
        live.stop_at("printing")
        # As on any thread but the main one, no signal then ends the wait.
        live.do("eval import signal; signal.signal(signal.SIGURG, signal.SIG_IGN)")
        assert "the other threads were let run" in live.refusal("eval pool.submit(bump).result()")
        assert (live.value("count"), live.move("continue")["reason"]) == ("1", "end")


def test_the_program_goes_on_when_its_debugger_dies_during_one(tmp_path):
    with Live.run(tmp_path, COUNTERS) as live:
        live.stop_at("printing")
        with killed_afterwards(live.pid) as pid:
            print("eval while open('spinning', 'w'): time.sleep(0.01)", file=live.process.stdin, flush=True)
            until((tmp_path / "spinning").exists)
            live.process.kill()
            until(lambda: not is_alive(pid))
    assert "steps 1" in live.printed


def test_ctrl_c_at_the_prompt_pauses_the_program_and_then_gives_up_on_a_call_that_never_ends(tmp_path):
    deaf = "import signal, time\nsignal.signal(signal.SIGURG, signal.SIG_IGN)\n"
    place(tmp_path, deaf + "print('running', flush=True)\nwhile True:\n    time.sleep(0.01)")
    with Screen([*ADB, "run", "--plain", "program.py"], tmp_path, cwd=tmp_path) as screen:
        screen.wait_for("(adb)")
        screen.press("continue" + ENTER, "running")
        screen.press("\x03", "Paused.")
        screen.wait_until(lambda: screen.text.count("(adb)") == 2)
        screen.press("eval print('asleep'.upper(), flush=True), time.sleep(600)" + ENTER, "ASLEEP")
        screen.press("\x03")
        # Two signals that come together are one.
        time.sleep(2)
        screen.press("\x03", "cannot be interrupted")
        screen.wait_until(lambda: screen.text.count("(adb)") >= 3)
        screen.press("stop" + ENTER, "ended by `stop`")


def test_in_a_chat_it_has_the_graphs_module_and_after_a_failed_attempt_its_frame(tmp_path):
    program = """
        import sys
        from langgraph.graph import START, MessagesState, StateGraph
        from langgraph.types import RetryPolicy
        FAILURES = [SystemExit(2), ConnectionError()]

        def flaky(state):
            left = len(FAILURES)
            raise FAILURES.pop()

        builder = StateGraph(MessagesState).add_node(flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
        graph = builder.add_edge(START, "flaky").compile()
    """
    with Live.chat(tmp_path, program, "--no-break-on-error") as live:
        live.do("break node flaky")
        live.do("break node flaky error hit 1")
        live.do("say hello")
        assert live.result("len(FAILURES)") == "2"
        live.do("continue")
        assert [live.result("left") for _ in range(2)] == ["2", "2"]
        assert live.said("continue")[-1] == ("error", "SystemExit(2)")


def test_one_that_waits_for_a_lock_that_the_program_has_is_interrupted(tmp_path):
    program = """
        import signal, threading
        with (lock := threading.Lock()):
            pass  # holding
        print(signal.getsignal(signal.SIGURG).name)
    """
    with Live.run(tmp_path, program, "--timeout", "2") as live:
        live.stop_at("holding")
        assert "KeyboardInterrupt" in live.refusal("eval lock.acquire()")
        assert live.result("'lock' in vars(), 'len' in vars()") == "(True, False)"
        assert live.move("continue")["reason"] == "end"
    assert "SIG_DFL" in live.printed


def test_without_a_frame_it_has_the_module_that_ran_last(tmp_path):
    (tmp_path / "service.py").write_text("ROUTES = ['/']")
    (tmp_path / "server.py").write_text("import service\ninput()")
    with Live(place(tmp_path, ""), "run", "--exclude", "server", "server.py") as live:
        assert (live.move("continue")["reason"], live.result("ROUTES")) == ("input", "['/']")
