import pytest

from dagwhen.engine.errors import InputError
from tests.projects import dag, project


def test_the_context_shares_the_clock_and_no_other_setting(folder):
    folder({"dags/a.py": dag("a"), "dags/b.py": dag("b")})
    read = project(name="a", now="2027-01-01", end="2027-02-01")
    assert [("now" in each.stated, "end" in each.stated) for each in read.specs] == [(True, True), (True, False)]
    assert (read.is_folder, project().is_folder, project("dags/a.py").is_folder) == (False, True, False)


@pytest.mark.parametrize(("name", "kept"), [("a", [True]), (None, [False, False])])
def test_a_setting_that_does_not_apply_is_set_aside_only_for_several_schedules(folder, name, kept):
    folder({"dags/a.py": dag("a"), "dags/b.py": dag("b")})
    assert ["close" in each.stated for each in project(name=name, close="18:00").selected] == kept


def test_schedule_files_alone_have_no_release_and_other_toml_is_passed_over(folder):
    folder({"dags/s.toml": '[[schedule]]\ncron = "@daily"', "dags/other.toml": 'schedule = "often"'})
    folder({"requirements.txt": "apache-airflow==2.9.3"})
    read = project()
    assert (len(read.specs), read.release, read.remarks) == (1, None, [])


@pytest.mark.parametrize(("count", "ending"), [(0, "'zzz'."), (8, "d6 and d7."), (9, "d7 and others.")])
def test_a_name_that_is_not_there_is_answered_with_those_that_are(folder, count, ending):
    folder({"dags/.keep": "", **{f"dags/d{at}.py": dag(f"d{at}") for at in range(count)}})
    with pytest.raises(InputError) as refusal:
        project(name="zzz")
    assert str(refusal.value).endswith(ending)


@pytest.mark.parametrize(("syntax", "names"), [("regexp", ["b"]), ("glob", ["a", "b"]), ("neither", ["a", "b"])])
def test_the_deployment_says_how_airflowignore_is_read(folder, monkeypatch, syntax, names):
    monkeypatch.setenv("AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX", syntax)
    folder({"dags/a.py": dag("a"), "dags/b.py": dag("b"), "dags/.airflowignore": r"^a\.p."})
    assert [each.name for each in project().specs] == names
