import pytest

from tests.tui.cli.command_lines import dag, run


@pytest.mark.parametrize(
    ("flags", "status"),
    [("@daily --strict", 0), ("'*/45 * * * *'", 0), ("'*/45 * * * *' --strict", 1), ("@daily --interval 2d", 1)],
)
def test_checks_exit_status(flags, status):
    assert [run(f"check {flags} --format {output}").status for output in ("table", "json", "csv")] == [status] * 3


def test_a_finding_has_just_these_fields():
    (finding,) = run(
        "check '0 6 * * 1' --interval 6d --from 2026-11-01 --to 2026-11-16 --now 2026-11-01 --format json"
    ).json
    assert finding | {"message": "", "fix": ""} == {
        "code": "gap",
        "severity": "error",
        "schedule": "0 6 * * 1",
        "message": "",
        "fix": "",
        "count": 2,
        "start": "2026-11-02T06:00:00+00:00",
        "end": "2026-11-03T06:00:00+00:00",
        "file": None,
        "line": None,
        "task": None,
    }


@pytest.mark.usefixtures("dags")
def test_check_takes_several_files_and_a_strict_one_fails_on_none(folder):
    folder({"empty/.keep": "", "old.py": dag("old", "schedule_interval=None")})
    assert "Checked 2 DAGs" in run("check dags/a.py dags/c.py").out
    assert [run(f"check empty {flag}").status for flag in ("", "--strict")] == [0, 1]
    assert [each["code"] for each in run("check old.py --airflow 3.1 --format json").json] == ["needs-airflow-2"]


@pytest.mark.parametrize("sources", ["dags", "dags/a.py dags/z.py", "'*/45 * * * *' dags/z.py"])
def test_an_export_has_the_worst_first_whichever_schedule_it_is_of(folder, sources):
    folder({"dags/a.py": dag("a", "schedule='*/45 * * * *'"), "dags/z.py": dag("z", "schedule='0 0 30 2 *'")})
    found = run(f"check {sources} --format json").json
    assert [each["code"] for each in found] == ["never-fires", "cron-surprise", "empty-window"]


def test_the_worst_comes_first_across_projects():
    found = run("check '*/45 * * * *' '0 0 30 2 *' --format json").json
    assert [each["severity"] for each in found] == ["error", "warning", "info"]
