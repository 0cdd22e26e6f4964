import json
import re
from importlib.metadata import files
from urllib.parse import unquote

import jsonschema
import pytest

from tests.projects import dag, reads, sensor
from tests.tui.cli.command_lines import NOW, run

ODD_FILE = "dags/a b,c:d%\u202e\x1b[31m\n::error::x.py"
ODD_NAME = "{0} [x](y) 100%\\n::warning::z"


@pytest.fixture(autouse=True)
def faults(folder):
    folder(
        {
            ".git/HEAD": "",
            "dags/a.py": dag("a", body=reads("data_interval_start")),
            "dags/b.py": dag("b", body=reads("data_interval_start")),
            "dags/c.py": dag("c", body=sensor("a", 1)),
            "dags/d.py": dag("d", "'*/45 * * * *'"),
            "dags/e.py": dag("e", "'*/35 * * * *'").replace("):", "):  # dagwhen: ignore[cron-surprise]"),
            "clean/a.py": dag("a"),
            "requirements.txt": "apache-airflow==3.1.8",
        }
    )


def test_a_clean_project_gets_one_line_that_names_its_release():
    assert run(f"check clean {NOW}") == (
        0,
        "Checked 1 DAG on Airflow 3.1.8 (from requirements.txt): 0 errors, 0 warnings. --verbose adds 1 note.\n",
        "",
    )


def test_the_table_groups_by_code_and_explains_once():
    out = run(f"check dags {NOW}").out
    assert re.findall(r"(?m)^\S (\w+ [\w-]+)", out) == [
        "error sensor-misses",
        "error empty-window",
        "warning cron-surprise",
    ]
    assert (out.count("finds no rows"), out.count("use the interval reading"), out.count("This DAG reads")) == (1, 1, 2)
    assert "    dags/c.py:6  c, task wait  ×366\n" in out
    assert "3 errors, 1 warning, 1 waived." in out.splitlines()[-1]
    assert "info empty-window" in run(f"check dags {NOW} --verbose").out


def test_concise_has_one_line_a_finding():
    result = run(f"check dags {NOW} --format concise")
    assert [line.split(" ", 3)[:3] for line in result.out.splitlines()] == [
        ["dags/c.py:6:", "error", "sensor-misses"],
        ["dags/a.py:5:", "error", "empty-window"],
        ["dags/b.py:5:", "error", "empty-window"],
        ["dags/d.py:5:", "warning", "cron-surprise"],
    ]
    assert (result.status, result.err.startswith("Checked 5 DAGs")) == (1, True)
    assert run("check '*/45 * * * *' --format concise").out.startswith("*/45 * * * *: warning cron-surprise The step")


def test_annotations_start_at_the_repositorys_root(monkeypatch):
    monkeypatch.chdir("dags")
    lines = run(f"check . {NOW} --format github --verbose").out.splitlines()
    assert lines[0].startswith("::error file=dags/c.py,line=6,title=dagwhen sensor-misses::c, task wait: ")
    assert ("%0AFix: " in lines[0], {line.split()[0] for line in lines}) == (True, {"::error", "::warning", "::notice"})


@pytest.fixture
def odd_names(folder):
    folder(
        {
            ODD_FILE: dag("odd", "DAG.elsewhere()"),
            "dags/s.toml": f'[[schedule]]\nname = "{ODD_NAME}"\ncron = "0 0 30 2 *"',
        }
    )


@pytest.mark.usefixtures("odd_names")
@pytest.mark.parametrize(
    "line",
    [
        *(f"check dags -v --format {each}" for each in ("table", "json", "csv", "concise", "github", "sarif")),
        *("list dags", "list dags --format csv", "runs dags", "compare clean dags", "which dags --at now"),
        f"runs '{ODD_FILE}:absent'",
        f"runs '{ODD_FILE}c'",
    ],
)
def test_a_files_name_cannot_reach_the_terminal_or_start_a_line(line):
    result = run(line)
    assert not re.search(r"[\x1b\u202e]|^::(error::x|warning::z)", result.out + result.err, re.MULTILINE)
    assert "a b" in unquote(result.out + result.err)


@pytest.mark.usefixtures("odd_names")
def test_an_annotation_escapes_what_github_would_act_on():
    out = run(f"check dags {NOW} --format github").out
    assert ("file=dags/a b%2Cc%3Ad%25" in out, "[x](y) 100%25 ::warning::z" in out) == (True, True)


@pytest.mark.usefixtures("odd_names")
@pytest.mark.parametrize("source", ["dags --verbose", "clean", "'*/45 * * * *'"])
def test_sarif_fits_its_published_schema(source):
    (schema,) = [json.loads(each.read_text()) for each in files("sarif-kit") if each.name == "sarif-2.1.0.json"]
    log = run(f"check {source} {NOW} --format sarif").json
    assert log["$schema"] == schema["id"]
    jsonschema.validate(log, schema)
    log["runs"][0]["results"].append({"level": "info"})
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log, schema)


@pytest.mark.usefixtures("odd_names")
def test_sarif_has_locations_rules_plain_text_and_stable_fingerprints(folder):
    (before,) = run(f"check dags {NOW} --format sarif").json["runs"]
    results = {each["ruleId"]: each for each in before["results"]}
    assert all(before["tool"]["driver"]["rules"][each["ruleIndex"]]["id"] == code for code, each in results.items())
    place = results["unresolved"]["locations"][0]["physicalLocation"]
    assert (unquote(place["artifactLocation"]["uri"]), place["region"]) == (ODD_FILE, {"startLine": 5})
    assert results["never-fires"]["message"]["text"].startswith(r"{{0}} \[x\](y) 100%")
    folder({"dags/d.py": b"\n" + dag("d", "'*/45 * * * *'").encode()})
    (after,) = run("check dags --now 2027-03-01 --format sarif").json["runs"]
    prints = [
        [each["partialFingerprints"]["dagwhenIdentity/v1"] for each in side["results"]] for side in (before, after)
    ]
    assert (prints[0], len(set(prints[0]))) == (prints[1], 6)
