"""DAG files, read without Airflow. tests/airflow has the forms that real Airflow 3 can judge."""

from pathlib import Path

import pytest

from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.reader import DagReader
from dagwhen.engine.errors import Unresolved
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.checker import schedule_notes
from dagwhen.engine.settings.fields import Reading
from dagwhen.engine.settings.kinds.simple import ManualKind
from dagwhen.engine.times.formatting import iso
from tests.engine.dagfiles.conftest import AIRFLOW_3, EITHER, crons
from tests.support import CLOCK, first_runs, sources_in

DAILY = AIRFLOW_3 + "d = DAG('d', schedule='@daily')"


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("d = DAG('d', schedule_interval='@daily', start_date=S)", "schedule_interval="),
        ("d = DAG('d', 'about', '@daily', start_date=S)", "schedule_interval="),
        ("d = DAG('d', start_date=S, concurrency=2)", "concurrency="),
        ("d = DAG('d', default_args={'start_date': S, 'schedule_interval': '@hourly'})", "schedule_interval"),
        ("from airflow.operators.dummy import DummyOperator\nd = DAG('d', start_date=S)", "operators.dummy"),
        (
            "from airflow.timetables.interval import CronDataIntervalTimetable as T\n"
            "d = DAG('d', schedule_interval=None, timetable=T('@daily', 'UTC'), start_date=S)",
            "schedule_interval=",
        ),
    ],
)
def test_airflow_2_syntax_selects_its_defaults(read, text, sign):
    (spec,) = read(f"S = datetime(2026, 1, 1)\n{text}", EITHER)
    prediction = Prediction.of(spec, CLOCK)
    assert (prediction.settings.release.major, prediction.settings.kind.reading) == (2, Reading.INTERVAL)
    assert [iso(run.run_after)[:13] for run in first_runs(prediction, 2)] == ["2026-01-02T00", "2026-01-03T00"]
    assert sign in spec.dag.airflow_2_hint


def test_a_file_that_suits_both_releases_says_which_was_taken(read):
    read("try:\n    from airflow.contrib import x\nexcept ImportError:\n    pass\nd = DAG('d')", EITHER)
    (spec,) = DagReader(Path("dags")).read(Path("dags/one.py"), Deployment())
    assert isinstance(Prediction.of(spec, CLOCK).settings.kind, ManualKind)
    assert "Airflow 3" in spec.assumptions[0].text
    assert not spec.changed({"airflow": "2"}).assumptions
    assert not read("d = DAG('d')")[0].assumptions


@pytest.mark.parametrize(
    ("text", "cron", "guess"),
    [
        ("S = '@daily' if os.getenv('ENV') == 'live' else None", "@daily", "not None"),
        ("S = None if os.getenv('ENV', 'test') == 'test' else '@daily'", "@daily", "not None"),
        ("S = None\nif os.getenv('ENV', 'test') == 'live':\n    S = '@daily'", "@daily", "not None"),
        ("S = Variable.get('when', default='@daily')", "@daily", "default of Variable.get"),
        ("S = os.getenv('WHEN') or '@daily'", "@daily", "unset"),
        ("S = {'a': '@daily', 'b': '@hourly'}[os.getenv('ENV', 'a')]", "@daily", "default of os.getenv"),
        ("S = '@daily'\nif os.getenv('ENV', 'a') == 'b':\n    S = '@hourly'", "@daily", "default of os.getenv"),
        ("A = {'s': '@daily'}\nif os.getenv('E', ''):\n    A.update(s='@hourly')\nS = A['s']", "@daily", "os.getenv"),
        (
            "def when():\n    if os.getenv('E', ''):\n        return '@hourly'\n    return '@daily'\nS = when()",
            "@daily",
            "os.getenv",
        ),
        ("try:\n    outside.check()\n    S = '@daily'\nexcept OSError:\n    S = '@hourly'", "@daily", "raise nothing"),
    ],
)
def test_each_assumption_is_listed_with_its_location(settings, text, cron, guess):
    found = settings(f"{text}\nd = DAG('d', schedule=S)")
    assert found.kind.crons[0].text == cron
    assert any(guess in each and "one.py:" in each for each in found.assumptions)


@pytest.mark.parametrize(
    "text",
    [
        "if outside.live():\n    d = DAG('d', schedule='@daily')",
        "if os.getenv('ENV', 'test') == 'live':\n    d = DAG('d', schedule='@daily')",
        "if outside.live():\n    d = DAG('d', schedule='@daily')\nelse:\n    d = DAG('d', schedule=None)",
        "def make():\n    if outside.off():\n        return\n    with DAG('d', schedule='@daily'): ...\nmake()",
        "for n in 'd',:\n    if outside.off(n):\n        continue\n    with DAG(n, schedule='@daily'): ...",
        "@dag(schedule='@daily')\ndef d(): ...\nd() if outside.live() else None",
    ],
)
def test_a_dag_that_may_not_be_made_says_so(read, text):
    (spec,) = read(text)
    assert crons([spec]) == {"d": "@daily"}
    assert "Took this DAG to be made" in spec.assumptions[0].text


def test_an_assumption_goes_when_its_setting_is_overridden_and_affects_no_other_dag(read):
    guessed, plain = read("""
        if not os.getenv('KEY', ''):
            raise RuntimeError
        a = DAG('a', schedule=os.getenv('WHEN', '@daily'))
        b = DAG('b', schedule='@daily')
    """)
    assert guessed.assumptions
    assert not guessed.changed({"cron": "@hourly"}).assumptions
    assert not plain.assumptions


def test_an_end_date_is_not_preferred_to_none(settings):
    end = "datetime(2026, 1, 1) if os.getenv('ENV', 'live') != 'live' else None"
    found = settings(f"d = DAG('d', schedule='@daily', end_date={end})")
    assert found.restriction.latest is None
    assert found.assumptions


def test_airflow_cfg_gives_defaults_and_variables_override_it(folder, settings, monkeypatch):
    scheduler = "[scheduler]\ncreate_cron_data_intervals = True\ncatchup_by_default = True"
    folder({"airflow.cfg": f"[core]\ndefault_timezone = Europe/Oslo\n{scheduler}"})
    text = "d = DAG('d', schedule='@daily', start_date=datetime(2026, 1, 1))"
    found = settings(text)
    assert (found.kind.reading, found.zone.name, found.restriction.catchup) == (Reading.INTERVAL, "Europe/Oslo", True)
    assert iso(found.restriction.earliest) == "2025-12-31T23:00:00+00:00"
    assert ["airflow.cfg" in each for each in found.assumptions] == [True] * 3
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT", "false")
    assert not settings(text).restriction.catchup
    assert any("AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT" in each for each in settings(text).assumptions)


@pytest.mark.parametrize("config", ["no section", "[core]\ndefault_timezone = system"])
def test_an_unusable_config_is_ignored_with_a_message(folder, settings, config):
    folder({"airflow.cfg": config})
    found = settings("d = DAG('d', schedule='@daily')")
    assert found.zone.name == "UTC"
    assert found.assumptions[0].startswith("Left")


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("datetime.now()", "2026-12-25T12:00"),
        ("datetime.utcnow() - timedelta(hours=30)", "2026-12-24T06:00"),
        ("days_ago(2)", "2026-12-23T00:00"),
        ("days_ago(0, hour=3)", "2026-12-25T03:00"),
        ("pendulum.today('Pacific/Auckland').add(days=-1)", "2026-12-24T11:00"),
        ("pendulum.now('UTC').subtract(days=1).start_of('day')", "2026-12-24T00:00"),
        ("datetime.combine(date.today() - timedelta(7), time(6))", "2026-12-18T06:00"),
    ],
)
def test_a_start_date_that_moves_follows_the_clock_and_is_warned_of(read, start, expected):
    (spec,) = read(f"from airflow.utils.dates import days_ago\nd = DAG('d', schedule='@daily', start_date={start})")
    prediction = Prediction.of(spec, CLOCK)
    assert iso(prediction.settings.restriction.earliest)[:16] == expected
    assert any(spec.dag.moving_start in note.message for note in schedule_notes(prediction))
    assert spec.dag.moving_start
    assert not spec.changed({"start": "2026-01-01"}).dag.moving_start


def test_a_pytz_zone_has_its_mean_time_unless_it_localizes(settings):
    text = "Z = pytz.timezone('America/New_York')\nd = DAG('d', schedule='@daily', start_date={})"
    given, localized = (
        settings(text.format(start)) for start in ("datetime(2026, 1, 1, tzinfo=Z)", "Z.localize(datetime(2026, 1, 1))")
    )
    assert given.zone.name == localized.zone.name == "America/New_York"
    assert [iso(each.restriction.earliest)[11:16] for each in (given, localized)] == ["04:56", "05:00"]


@pytest.mark.parametrize(
    ("before", "arguments", "key", "reason"),
    [
        ("", "schedule=outside.when()", "schedule", "outside.when() (one.py:3)"),
        ("", "schedule=outside.WHEN", "schedule", "imported from outside"),
        ("", "schedule=os.environ['WHEN']", "schedule", "environment"),
        ("", "schedule=Variable.get('when')", "schedule", "set in the deployment"),
        ("", "schedule='@daily' if outside.live() else '@hourly'", "schedule", "depends on"),
        ("", "schedule=outside.ShiftTimetable()", "timetable", "not one of Airflow"),
        ("", "schedule='0 0 R * *'", "schedule", "at random"),
        ("", "schedule='daily'", "schedule", "Airflow would reject"),
        ("", "schedule='0\\xa00 * * *'", "schedule", "Airflow would reject"),
        ("", "schedule='@daily', schedule_interval='@daily', catchup=False", "schedule", "Airflow would reject"),
        ("", "schedule='@daily', catchup='no'", "catchup", "True or False"),
        ("", "schedule='@daily', start_date=min([datetime.now()])", "start", "without running"),
        ("", "schedule='@daily', start_date=datetime(date.today().year, 1, 1)", "start", "without running"),
        ("", "schedule='@daily', start_date=pendulum.now().subtract(hours=5).start_of('day')", "start", "running"),
        ("", "schedule='@daily', start_date=pendulum.datetime(2026, 1, 1, tz='local')", "start", "without running"),
        ("", "schedule='@daily', default_args={'start_date': 'March 2026'}", "start", "not a whole date"),
        ("", "schedule='@daily', default_args={'start_date': '2026-01-01', **outside.ARGS}", "start", "outside"),
        ("A = {'start_date': '2026-01-01'}; outside.tune(A)", "schedule='@daily', default_args=A", "start", "change"),
    ],
)
def test_an_unresolved_dag_has_a_location_and_a_reason_and_can_be_completed(read, before, arguments, key, reason):
    (spec,) = read(f"pass; {before}\nd = DAG('d', {arguments})")
    assert (spec.name, spec.file.name, spec.line, spec.problems[0].key) == ("d", "one.py", 3, key)
    with pytest.raises(Unresolved) as refusal:
        Prediction.of(spec, CLOCK)
    assert reason in str(refusal.value)
    completed = spec.changed({"cron": "@daily", "start": "2026-01-01", "end": "2027-01-01", "catchup": "true"})
    assert len(first_runs(Prediction.of(completed, CLOCK), 3)) == 3


def test_completing_a_schedule_keeps_what_the_file_did_state(read):
    (spec,) = read("d = DAG('d', schedule=outside.WHEN, start_date=pendulum.datetime(2026, 1, 1, tz='Asia/Tokyo'))")
    assert Prediction.of(spec.changed({"cron": "@daily"}), CLOCK).zone.name == "Asia/Tokyo"


@pytest.mark.parametrize(
    "text",
    [
        "from outside import CronTriggerTimetable as T\nd = DAG('d', schedule=T('@daily', timezone='UTC'))",
        "class CronTriggerTimetable: ...\nd = DAG('d', schedule=CronTriggerTimetable('@daily', timezone='UTC'))",
        "from outside import datetime\nd = DAG('d', schedule='@daily', start_date=datetime(2026, 1, 1))",
        "from outside import DAG\nd = DAG('d', schedule='@daily')",
        "from airflow.dags.shared import DAG\nd = DAG('d', schedule='@daily')",
        "@outside.team_dag(schedule='@daily')\ndef d(): ...\nd()",
        "d = outside.build_dag('config.yaml')",
        "d = DAG('d', schedule='@daily')\nd.start_date = datetime(2026, 1, 1)",
        "with DAG('d', schedule='@daily'): ...\nwith DAG('d', schedule=None): ...",
        "S = '@daily'\nwhile outside.more():\n    S = '@hourly'\nd = DAG('d', schedule=S)",
        "for S in '@daily', '@hourly':\n    if outside.fits(S):\n        break\nd = DAG('d', schedule=S)",
        "for s in '@daily', '@hourly':\n    if outside.no(s):\n        continue\n    S = s\nd = DAG('d', schedule=S)",
        """
        def args():
            made = {'schedule': '@daily'}
            if outside.test():
                return made
            made['schedule'] = '@hourly'
            return made
        d = DAG('d', **args())
        """,
    ],
)
def test_a_dag_that_only_looks_simple_is_listed_as_unresolved(read, text):
    assert [bool(spec.problems) for spec in read(text)] == [True]


def test_code_that_is_not_a_scheduled_dag_is_not_listed(read):
    assert not read("""
        class Config: ...
        Config(dag_id='a', schedule='@daily')
        outside.SubDagOperator(task_id='t', subdag=DAG('parent.child', schedule='@daily'))
        def test_it():
            with DAG('b', schedule='@daily'): ...
    """)


@pytest.mark.parametrize("over", ["outside.tenants()", "Variable.get('tenants', default=[])"])
def test_dags_with_unknown_names_are_listed_as_one(read, over):
    (spec,) = read(f"for name in {over}:\n    globals()[name] = DAG(name, schedule='@daily')")
    assert crons([spec]) == {"one@3": "@daily"}
    assert len(spec.assumptions) == 2


def test_a_name_assigned_in_a_loop_keeps_only_the_last_dag(read):
    assert crons(read("for n in 'a', 'b':\n    d = DAG(n, schedule='@daily')")) == {"a": None, "b": "@daily"}


def test_imports_are_found_in_the_folder_tree_whichever_part_is_opened(folder):
    folder(
        {
            "times.py": "NIGHT = 'wrong'",
            "dags/team/times.py": "NIGHT = 'wrong'",
            "dags/times.py": "from team.near import HOUR\nNIGHT = f'0 {HOUR} * * *'",
            "dags/team/near.py": "import times\nHOUR = 2\nBIG = 2 ** 200",
            "plugins/making.py": AIRFLOW_3 + "def make(name, when):\n    return DAG(name, schedule=when)",
            "dags/team/one.py": "# airflow dags\nimport times, making\n\nd = making.make('d', times.NIGHT)",
        }
    )
    for opened in (".", "dags", "dags/team", "dags/team/one.py"):
        specs = sources_in(Path(opened))
        assert (crons(specs), specs[0].line) == ({"d": "0 2 * * *"}, 4)


def test_one_files_change_to_shared_arguments_does_not_reach_another(folder):
    text = AIRFLOW_3 + "from shared import ARGS\n{}\nd = DAG('d', schedule='@daily', default_args=ARGS)"
    files = {"a.py": text.format("ARGS['start_date'] = '2026-02-02'"), "b.py": text.format("print(ARGS)")}
    specs = sources_in(folder({**files, "shared.py": "ARGS = {'start_date': '2026-01-01'}"}))
    assert [spec.stated["start"][:10] for spec in specs] == ["2026-02-02", "2026-01-01"]


def test_broken_files_hide_no_other(folder, read):
    files = {
        "a.py": "from airflow import DAG\n\nwith DAG(:",
        "b.py": b"airflow dag \x00\xff",
        "c.py": DAILY,
        "d.py": AIRFLOW_3 + "if outside.x:\n    import e",
        "e.py": "for a in range(2000):\n    for b in range(2000): ...",
        "f.py": "def broken(:",
    }
    specs = sources_in(folder(files))
    assert crons(specs) == {"a": None, "b": None, "d": "@daily"}
    assert specs[0].line == 3


def test_airflowignore_hides_files_and_folders(folder):
    hidden = ["old/a.py", "x/a_draft.py", "top.py", "x/y.py", "deep/z.py", "deep/1/2/z.py", "x/own.py"]
    shown = ["keep_draft.py", "x/top.py", "x/under/y.py", "own.py"]
    rules = "old/  # retired\n*_draft.py\n!keep_draft.py\n/top.py\nx/y*.py\nx/u*.py\ndeep/**/z.py"
    root = folder({**dict.fromkeys(hidden + shown, DAILY), ".airflowignore": rules, "x/.airflowignore": "own.py"})
    assert {spec.file.relative_to(root).as_posix() for spec in sources_in(root)} == set(shown)
