"""The tutorials' commands and Python run, in order, and the commands print the rows shown."""

import re
import shlex
import subprocess

import pytest

from helpers import medsyn

pytestmark = pytest.mark.slow

BLOCK = re.compile(r"^(<!-- not run.*?-->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_shell(block):
    """Run medsyn's commands in this process, which has imported torch already."""
    script = block.replace("\\\n", " ")
    for part in filter(str.strip, re.split(r"^(medsyn .*)$", script, flags=re.MULTILINE)):
        if part.startswith("medsyn "):
            medsyn(*shlex.split(part, comments=True)[1:])
        else:
            subprocess.run(["sh", "-ec", part], check=True)


def words_by_line(text):
    return {tuple(line.split()) for line in text.splitlines()}


@pytest.mark.parametrize("page", ["first-sweep.md", "walkthrough.md"])
def test_a_tutorial_runs_as_it_is_written(page, pytestconfig, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall((pytestconfig.rootpath / "docs" / page).read_text(encoding="utf-8"))
    assert {"sh", "python"} <= {language for _, language, _ in blocks}
    names, printed = {}, None
    for is_left_out, language, block in blocks:
        if language == "text":
            assert printed is None or words_by_line(block) <= words_by_line(printed)
        elif is_left_out:
            printed = None
        else:
            exec(block, names) if language == "python" else run_shell(block)
            printed = capsys.readouterr().out
