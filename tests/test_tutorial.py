"""docs/tutorial.md, followed to the letter."""

import re
import shlex
import shutil

import pytest
from driver import ROOT, adb

pytestmark = pytest.mark.any_backend

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return [text for named, text in re.findall(r"^```(\w*)\n(.*?)^```", PAGE, re.M | re.S) if named == language]


def without_positions(text):
    return re.sub(r"@\d+ *", "@ ", text)


def is_shown(printed, shown):
    pattern = r"(?:.*\n)*?".join(map(re.escape, without_positions(shown).split("…\n")))
    return re.fullmatch(pattern, without_positions(printed))


def test_the_tutorial_shows_what_adb_prints_and_its_fix_works(tmp_path):
    shutil.copytree(ROOT / "fixtures/bugs", tmp_path / "fixtures/bugs")
    (_, *record), (_, *replay) = map(shlex.split, blocks("sh")[0].splitlines())
    assert "GraphRecursionError" in adb(*record, cwd=tmp_path).stderr

    shown = "".join(blocks(""))
    commands = re.findall(r"^\(adb\) (.*)", shown, re.M)
    printed = adb(*replay, "--echo", cwd=tmp_path, stdin="\n".join(commands)).stdout
    assert is_shown(printed, shown), printed

    script = tmp_path / record[-1]
    for change in blocks("diff"):
        old, new = (line[1:] for line in change.splitlines())
        script.write_text(script.read_text().replace(old, new))
    rerun, check = re.findall(r"^\$ adb (.*)\n([^$]*)", blocks("console")[0], re.M)
    for command, shown in (rerun, check):
        result = adb(*shlex.split(command), cwd=tmp_path)
        assert (result.returncode, bool(is_shown(result.stdout + result.stderr, shown))) == (0, True), result
