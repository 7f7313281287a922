"""What a newcomer meets first: the help, completions, `adb doctor`, and Android's tool of the same name."""

import os
import re
import sys

import pytest
from driver import ADB, adb, json_lines, run
from screen import Screen


def commands():
    return re.findall(r"^  ([a-z]+)  ", adb("--help").stdout, re.MULTILINE)


@pytest.fixture
def android(tmp_path):
    """A stand-in for its file, which must be recognised and never run."""
    path = tmp_path / "platform-tools/adb"
    path.parent.mkdir()
    path.write_text(f"#!/bin/sh\n# Android Debug Bridge version 1.0.41\ntouch '{tmp_path}/ran'\n")
    path.chmod(0o755)
    yield path
    assert not (tmp_path / "ran").exists()


@pytest.mark.any_backend
def test_the_help_fits_a_screen_and_starts_with_an_example():
    lines = adb("--help").stdout.splitlines()
    assert (lines[0].split()[:2], len(lines) <= 24, max(map(len, lines)) <= 80) == (["adb", "record"], True, True)


@pytest.mark.any_backend
def test_bash_completes_commands_and_options_and_the_other_shells_get_scripts():
    def completed(name, *words):
        script = adb("completions", "bash", "--name", name).stdout
        typed = f"COMP_WORDS=({name} {' '.join(words)}); COMP_CWORD={len(words)}"
        call = f"$(complete -p {name} | grep -o '_adb[^ ]*') {name} {words[-1]} {[name, *words][-2]}"
        return run("bash", "-c", f"{script}\n{typed}; {call}; echo ${{COMPREPLY[*]}}").stdout.split()

    for name in ("adb", "adb-timetravel"):
        assert (completed(name, "rep"), completed(name, "record", "--no-l")) == (["replay"], ["--no-lines"])
    for shell in ("zsh", "fish"):
        script = adb("completions", shell).stdout
        assert [command for command in commands() if command not in script] == []


def test_the_doctor_finds_everything_working():
    result = adb("doctor", "--json", env={"PATH": os.path.dirname(sys.executable)})
    checks = json_lines(result)
    assert (result.returncode, [check for check in checks if check["verdict"] != "ok"]) == (0, [])
    texts = {check["subject"]: check["text"] for check in checks}
    assert texts["Python"].startswith(f"{sys.version.split()[0]} at {sys.executable}")
    assert (bool(re.match(r"\d+\.\d+", texts["LangGraph"])), "routers" in texts["seams"]) == (True, True)


@pytest.mark.any_backend
def test_the_doctor_names_a_broken_seam_a_slow_path_and_a_shadow(tmp_path, android):
    (tmp_path / "sitecustomize.py").write_text("import langgraph.pregel._retry as it\ndel it.patch_configurable")
    env = {"PYTHONPATH": str(tmp_path), "ADB_PORTABLE_FRAMES": "1", "PATH": str(android.parent)}
    result = adb("doctor", env=env)
    shown = " ".join(result.stdout.split())
    wanted = ["cannot record retries", "no direct reads of frames", f"Android's {android} shadows this one"]
    assert (result.returncode, [text for text in wanted if text not in shown]) == (1, []), shown


@pytest.mark.any_backend
def test_the_doctor_says_when_an_interpreter_has_no_adb(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare").check_returncode()
    result = adb("doctor", "--python", tmp_path / "bare")
    assert (result.returncode, "give --python one that has this adb" in " ".join(result.stdout.split())) == (1, True)


@pytest.mark.any_backend
def test_a_command_of_androids_gets_a_pointer_to_it(android):
    assert f"run it as {android}" in adb("devices", env={"PATH": str(android.parent)}).stderr
    result = adb("shell", "ls", env={"PATH": ""})
    assert (result.returncode, "Platform-Tools" in result.stderr) == (2, True)


@pytest.mark.any_backend
@pytest.mark.parametrize("words", [["--help"], ["doctor", "--python", "none"], ["check", "--help"]])
def test_colour_is_only_for_a_terminal_that_wants_it(tmp_path, words):
    def is_coloured(**variables):
        with Screen([*ADB, *words], tmp_path, **variables) as screen:
            screen.wait_for_exit()
        return b"\x1b[" in screen.raw

    assert (is_coloured(), is_coloured(NO_COLOR="1"), "\x1b" in adb(*words).stdout) == (True, False, False)
