import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadRequest
from dagwhen.engine.project.source_argument import read_project, request_for, requests_for
from dagwhen.engine.rules.waivers import Waivers
from tests.projects import CLOCK, dag, project


@pytest.fixture(autouse=True)
def three_dags(folder):
    folder({".git/HEAD": "", "dags/a.py": dag("a"), "dags/archive/b.py": dag("b"), "more/c.py": dag("c")})


def names(read):
    return [spec.name for spec in read.selected]


@pytest.mark.parametrize(("file", "head"), [("pyproject.toml", "[tool.dagwhen]\n"), (".dagwhen.toml", "")])
def test_dags_is_the_source_where_none_is_given_less_what_is_excluded(folder, file, head):
    folder({file: f'{head}dags = ["dags", "more"]\nexclude = ["dags/archive/**"]'})
    assert names(read_project(request_for(None, LoadRequest(CLOCK)))) == ["a", "c"]
    assert request_for(None, LoadRequest(CLOCK, settings={"every": "1h"})).paths == ()
    assert names(project("dags/archive/b.py")) == ["b"]


def test_its_paths_start_at_its_own_folder(folder, monkeypatch):
    monkeypatch.chdir(folder({".dagwhen.toml": 'dags = "dags"\nexclude = ["/dags/a.py"]'}) / "more")
    assert names(read_project(request_for(None, LoadRequest(CLOCK)))) == ["b"]


def test_the_nearest_wins_and_a_pyproject_without_the_table_is_passed_over(folder):
    folder({".dagwhen.toml": 'airflow = "2.9"', "dags/pyproject.toml": "[broken", "more/.dagwhen.toml": "airflow = 3"})
    assert [str(project(path).release) for path in ("dags", "more")] == ["2.9", "3"]


def test_a_pyproject_that_only_mentions_the_name_has_no_configuration(folder):
    folder({"pyproject.toml": '[project.scripts]\ndagwhen = "ours:main"'})
    assert project().config.file is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("exlude = []", "Did you mean exclude"),
        ('timetable = "mine.py:Class"', "is not a key"),
        ("per-dag-ignore = []", "must be a table"),
        ("ignore = [1]", "must be a list of strings"),
        ('airflow = "7"', "not a known Airflow release"),
        ("[tool.dagwhen]", "keys go at the top"),
        ("airflow =", "not valid TOML"),
        ('dags = ["gone"]', "no such file or folder"),
    ],
)
def test_a_fault_is_refused_with_its_file(folder, text, said):
    folder({".dagwhen.toml": text})
    with pytest.raises(InputError, match=rf"^\.dagwhen\.toml: .*{said}"):
        read_project(request_for(None, LoadRequest(CLOCK)))


@pytest.mark.parametrize(
    ("text", "meant"), [('ignore = ["moving-strat"]', "moving-start"), ('per-dag-ignore = { a = ["gaps"] }', "gap")]
)
def test_an_unknown_code_is_refused_with_its_file(folder, text, meant):
    folder({".dagwhen.toml": text})
    with pytest.raises(InputError, match=rf"^\.dagwhen\.toml: .*Did you mean {meant}"):
        Waivers(project().config)


def test_only_narrows_and_leaves_the_rest_as_context():
    read = project(".", only=("[ab]", "a*"), cron="@weekly")
    assert (names(read), [each.stated["cron"] for each in read.specs]) == (["a", "b"], ["@weekly"] * 2 + ["@daily"])
    with pytest.raises(InputError, match="No schedule's name matches 'z"):
        project(".", only=("a", "z*"))


def test_places_are_one_project_unless_their_pins_differ(folder):
    typed = ["dags", "dags/a.py", "more", "@daily"]
    assert [len(each.paths) for each in requests_for(typed, LoadRequest(CLOCK))] == [3, 0]
    assert names(read_project(requests_for(typed, LoadRequest(CLOCK))[0])) == ["a", "b", "c"]
    folder({"more/requirements.txt": "apache-airflow==2.9.3"})
    assert [len(each.paths) for each in requests_for(typed, LoadRequest(CLOCK))] == [2, 1, 0]
