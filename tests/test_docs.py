"""The commands in the README and the docs work, and print what the page shows."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from dagwhen.engine.rules.registry import RULES_BY_CODE
from dagwhen.engine.settings.as_text import flag_of
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.schedule_file import read_schedule_file
from dagwhen.tui.cli.group import COMMANDS as NAMES
from dagwhen.tui.cli.group import dagwhen
from dagwhen.tui.explorer.keys import KEYS
from tests.projects import dag
from tests.support import run_command

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(language):
    return [block for text in PAGES.values() for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)]


TRANSCRIPTS = [pair for block in blocks("console") for pair in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)]
COMMANDS = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("dagwhen")]
NOTE_EXAMPLES = re.findall(r"(?m)^\| `([\w-]+)` \| (\w+) \| [^|]+ \| `(.+)` \|$", PAGES["findings.md"])


def run(command):
    if "--timetable" in command and sys.platform == "win32":
        pytest.skip("It needs Airflow.")
    return run_command(*shlex.split(command, comments=True)[1:])


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize(("command", "shown"), TRANSCRIPTS, ids=[command for command, _ in TRANSCRIPTS])
@pytest.mark.slow
def test_a_transcript_is_true(command, shown):
    """A line of three dots stands for any lines."""
    result = run(command)
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in re.split(r"(?m)^\.\.\.\n", shown))
    assert re.fullmatch(pattern, " ".join((result.out + result.err).split())), result.out + result.err


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow
def test_a_command_gives_an_answer(command):
    result = run(command.partition(" | ")[0])
    if [*shlex.split(command, comments=True), "explore"][1] in set(NAMES) - {"explore"}:
        assert (result.status in (0, 1), bool(result.out), "is unresolved" in result.err) == (True, True, False), result
    else:
        assert result == (
            2,
            "",
            "dagwhen: The explorer needs a terminal. For a script or a pipe, use `dagwhen runs`.\n",
        )


@pytest.mark.parametrize(("code", "severity", "example"), NOTE_EXAMPLES)
def test_a_notes_example_has_it(code, severity, example):
    assert f" {severity} {code}" in run(f"dagwhen {example} --now 2026-01-01").out


@pytest.mark.parametrize("block", blocks("toml"), ids=lambda block: "")
def test_a_toml_file_opens(folder, block):
    if "[tool.dagwhen]" in block:
        folder({"pyproject.toml": block, "dags/a.py": dag("a"), "dags/archive/b.py": dag("b")})
        assert [(each["name"], each["airflow"]) for each in run_command("list", "--format", "json").json] == [
            ("a", "2.10")
        ]
    else:
        assert len(read_schedule_file(folder({"shown.toml": block}) / "shown.toml")) == block.count("[[schedule]]")
        assert run_command("runs", "shown.toml").status == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Some of them need Airflow.")
@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: "")
def test_the_python_makes_a_dag_or_prints_runs_and_findings(code, capsys):
    from airflow.sdk import DAG

    exec(code, namespace := {})
    if "dagwhen.engine import" in code:
        assert re.match(r"(scheduled__\S+ .+\n){3}.+\.py \d+ error sensor-misses\n", capsys.readouterr().out)
    else:
        (made,) = [each for each in namespace.values() if isinstance(each, DAG)]
        assert type(made.timetable).__module__ == "dagwhen.engine.plugin"


def test_the_hook_and_the_workflow_run_commands_that_work():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    workflow, hooks = map(yaml.safe_load, blocks("yaml"))
    (used,) = hooks["repos"][0]["hooks"]
    assert (used["id"], hook["pass_filenames"]) == (hook["id"], False)
    for command in (
        workflow["jobs"]["schedules"]["steps"][-1]["run"],
        shlex.join([*hook["entry"].split(), *used["args"]]),
    ):
        assert run(command).err == "dagwhen: There is no file or folder 'dags'.\n"


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"(?m)^.*/pytest$", PAGES["README.md"])
    assert f"\n{command}\n" in (ROOT / ".ci/run").read_text()


def test_every_note_flag_command_and_key_is_documented():
    assert [code for code in RULES_BY_CODE if not re.search(rf"(?m)^\| [^|]*`{code}`", PAGES["findings.md"])] == []
    flags = {
        flag
        for name in NAMES
        for param in dagwhen.get_command(None, name).params
        for flag in param.opts
        if flag[0] == "-"
    }
    names = {*flags, *NAMES, *(flag_of(key) for key in FIELDS)}
    assert [name for name in names if name not in PAGES["commands.md"]] == []
    assert [key.label for key in KEYS if f"`{key.label}`" not in PAGES["explorer.md"]] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", PAGES[name]):
        assert (folder / target).exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"\]\(.*?\)", "", PAGES[Path(target).name or name]))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
