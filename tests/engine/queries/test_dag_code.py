import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.dag_code import dag_file, schedule_argument
from tests.linked_dags import dag
from tests.support import CLOCK, first_runs, prediction


@pytest.mark.parametrize(
    ("stated", "last_without", "first_with"),
    [({"every": "1h", "reading": "trigger"}, "2.10", "2.11"), ({"cron": "@daily; 0 6 * * *"}, "2.11", "3.0")],
)
def test_a_release_that_cannot_run_it_is_named(stated, last_without, first_with):
    with pytest.raises(InputError, match=f"Airflow {last_without} "):
        dag_file(prediction(**stated, catchup=False, airflow=last_without).settings)
    assert "Timetable(" in dag_file(prediction(**stated, catchup=False, airflow=first_with).settings)


@pytest.mark.parametrize(
    ("stated", "start"),
    [
        ({"cron": "@monthly"}, "2026-11-01"),
        ({"cron": "0 6 * * *", "interval": "2d", "run_immediately": True}, "2026-12-23"),
        ({"every": "7h"}, "2026-12-25"),
        ({"cron": "@once"}, "2026-12-25T12:00"),
    ],
)
def test_airflow_2_gets_a_start_date_that_moves_no_run_and_no_argument_that_it_lacks(stated, start):
    bare, started = (prediction(**stated, catchup=False, airflow="2.8", start=each) for each in (None, start))
    code = dag_file(bare.settings)
    assert code.replace("  # Airflow 2 needs one.", "") == dag_file(started.settings)
    assert first_runs(bare, 5) == first_runs(started, 5)
    assert "run_immediately" not in code


@pytest.mark.parametrize(("airflow", "cron"), [("2.10", "none"), ("3.0", "@daily")])
def test_no_start_date_is_made_up_where_none_is_needed(airflow, cron):
    assert "start_date" not in dag_file(prediction(cron, airflow=airflow).settings)


def with_assets(code, airflow):
    return Prediction.of(dag("a", "@daily", facts={"assets_code": code}, airflow=airflow), CLOCK).settings


def test_the_asset_half_is_kept():
    daily = 'timetable=CronDataIntervalTimetable("@daily", timezone="UTC")'
    assert schedule_argument(with_assets("[a]", "3")) == f"schedule=AssetOrTimeSchedule({daily}, assets=[a])"
    assert schedule_argument(with_assets("[a]", "2.9")) == f"schedule=DatasetOrTimeSchedule({daily}, datasets=[a])"
    with pytest.raises(InputError, match="came with 2"):
        schedule_argument(with_assets("[a]", "2.8"))


def test_a_file_imports_the_asset_classes_and_names_what_is_the_users_own():
    code = dag_file(with_assets("[Asset(name) for name in NAMES]", "3"))
    assert "from airflow.sdk import Asset\n" in code
    assert "# Bring NAMES over from dags.py:1.\n" in code
