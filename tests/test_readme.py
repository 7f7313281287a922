"""The README's commands, run in order as they stand, and the links of all the docs."""

import re
import shlex
import shutil

import pytest
from driver import ROOT, adb, run

pytestmark = pytest.mark.any_backend

README = (ROOT / "README.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```", README, re.M | re.S)
COMMANDS = [shlex.split(line, comments=True) for kind, text in BLOCKS if kind == "sh" for line in text.splitlines()]


def test_each_command_of_adbs_works(tmp_path):
    shutil.copy(ROOT / "fixtures/agents/shop.py", tmp_path / "agent.py")
    typed = {"replay": "step", "run": "continue", "attach": "say hello"}
    commands = [words[1:] for words in COMMANDS if words[:1] == ["adb"]]
    for words in commands:
        result = adb(*words, cwd=tmp_path, stdin=typed.get(words[0], ""))
        # A chat is another run than the script's, which `diff` says with its status.
        assert result.returncode == (words[0] == "diff"), result
    assert (len(commands) >= 10, len([*tmp_path.glob("*.zip"), *tmp_path.glob("*.html")])) == (True, 2)


def test_make_has_each_target():
    targets = [words[1] for words in COMMANDS if words[:1] == ["make"]]
    assert [run("make", "--dry-run", target, cwd=ROOT).returncode for target in targets] == [0, 0]


def test_the_example_is_what_adb_prints(tmp_path):
    ((command, shown),) = [text.split("\n", 1) for kind, text in BLOCKS if not kind]
    adb("record", ROOT / "fixtures/bugs/retry_loop.py", cwd=tmp_path)
    printed = adb("replay", "trace.adb", "-c", command.removeprefix("(adb) "), cwd=tmp_path).stdout
    assert re.sub(r"@\d+ *", "", shown) in re.sub(r"@\d+ *", "", printed)


def test_every_page_is_in_the_table_and_every_link_leads_somewhere():
    pages, broken = sorted((ROOT / "docs").glob("*.md")), []
    assert [page.name for page in pages if f"](docs/{page.name}) |" not in README] == []
    for page in [ROOT / "README.md", ROOT / "ARCHITECTURE.md", *pages]:
        prose = re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if target.is_file() else []
            if not target.exists() or anchor not in [
                "",
                *(re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings),
            ]:
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
