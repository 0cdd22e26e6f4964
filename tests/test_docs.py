"""The commands in the README and the docs work, and print what the page shows."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from dagwhen.engine.notes.codes import Code
from dagwhen.engine.readers.schedule_file import read_schedule_file
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.tui.commands.group import COMMANDS as NAMES
from dagwhen.tui.commands.group import dagwhen
from dagwhen.tui.explorer.keys import KEYS
from dagwhen.tui.flags import flag_of
from tests.support import run_command

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(language):
    return [block for text in PAGES.values() for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)]


TRANSCRIPTS = [pair for block in blocks("console") for pair in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)]
COMMANDS = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("dagwhen")]


def run(command):
    if "--timetable" in command and sys.platform == "win32":
        pytest.skip("It needs Airflow.")
    return run_command(*shlex.split(command, comments=True)[1:])


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize(("command", "shown"), TRANSCRIPTS, ids=[command for command, _ in TRANSCRIPTS])
def test_a_transcript_is_true(command, shown):
    """A line of three dots stands for any lines."""
    result = run(command)
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in re.split(r"(?m)^\.\.\.\n", shown))
    assert re.fullmatch(pattern, " ".join((result.out + result.err).split())), result.out + result.err


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_accepted(command):
    result = run(command)
    assert result.status in (0, 1) or "needs a terminal" in result.err, result.err


def test_the_schedule_files_open(tmp_path):
    for block in blocks("toml"):
        (tmp_path / "shown.toml").write_text(block)
        assert len(read_schedule_file(tmp_path / "shown.toml")) == block.count("[[schedule]]")
        assert run_command("runs", tmp_path / "shown.toml").status == 0


@pytest.mark.skipif(sys.platform == "win32", reason="One of them needs Airflow.")
@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: "")
def test_the_python_runs(code):
    exec(code, namespace := {})
    assert len(namespace) > 1


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"(?m)^.*/pytest$", PAGES["README.md"])
    assert f"\n{command}\n" in (ROOT / ".ci/run").read_text()


def test_every_note_flag_command_and_key_is_documented():
    assert [code for code in Code if f"### `{code}`" not in PAGES["notes.md"]] == []
    flags = {
        flag
        for name in NAMES
        for param in dagwhen.get_command(None, name).params
        for flag in param.opts
        if flag[0] == "-"
    }
    names = {*flags, *NAMES, *(flag_of(key) for key in FIELDS)}
    assert [name for name in names if name not in PAGES["commands.md"]] == []
    assert [key.shown for key in KEYS if f"`{key.shown}`" not in PAGES["explorer.md"]] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    assert [link for link in re.findall(r"\]\(([^)#:]+)[)#]", PAGES[name]) if not (folder / link).exists()] == []
