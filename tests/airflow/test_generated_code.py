"""The code and the commands that dagwhen gives people to paste work on real Airflow."""

from types import SimpleNamespace

import pendulum
import pytest
from airflow.api_fastapi.core_api.datamodels.dag_run import TriggerDAGRunPostBody
from airflow.serialization.encoders import coerce_to_core_timetable

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.dag_code import dag_file
from dagwhen.engine.queries.manual_trigger import ManualTrigger, manual_run
from dagwhen.engine.queries.rerun import rerun
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import from_datetime
from dagwhen.engine.timetables.run_info import Restriction
from tests.airflow.oracle import airflow_runs, dagwhen_runs, timetable_for
from tests.support import CLOCK, NEW_YORK, at, prediction, random_settings, sources_in

OTHERS = [
    {"exchange": "XNYS", "close": "market-15m", "holidays": "2026-12-28", "start": "2026-12-20", "catchup": True},
    {"holidays": "2026-12-28 Boxing Day", "tz": "Europe/London", "builtin_bounds": True},
    {"cron": "0 6 * * *", "tz": "+05:30", "start": "2026-11-01", "catchup": True},
    {"every": "1h", "tz": NEW_YORK, "start": "2026-11-01T01:30-04:00", "catchup": True},
    {"cron": "none"},
]
RANDOM = [random_settings(seed, releases=()) | {"last_run": None} for seed in range(60)]


def imported(code):
    namespace = {}
    exec(code, namespace)
    return namespace["dag"]


@pytest.mark.parametrize("stated", [*OTHERS, *RANDOM], ids=lambda stated: "")
@pytest.mark.slow
def test_generated_code_gives_the_same_runs_in_airflow_and_when_read_back(stated, tmp_path):
    schedule = prediction(**stated)
    code, now = dag_file(schedule.settings), schedule.settings.now
    dag = imported(code)
    bounds = (date and from_datetime(date) for date in (dag.start_date, dag.end_date))
    expected = dagwhen_runs(schedule.timeline, 12)
    assert airflow_runs(coerce_to_core_timetable(dag.timetable), Restriction(*bounds, dag.catchup), now, 12) == expected

    (tmp_path / "generated.py").write_text(code)
    (spec,) = sources_in(tmp_path / "generated.py")
    assert dagwhen_runs(Prediction.of(spec, now).timeline, 12) == expected


def test_a_name_stays_text_in_generated_code():
    spec = ScheduleSpec({"cron": "@daily"}, name='x"); raise SystemExit  # ..')
    assert imported(dag_file(Prediction.of(spec, CLOCK).settings)).dag_id == "x_raise_SystemExit__"


def triggered(schedule, body):
    dag = SimpleNamespace(timetable=timetable_for(schedule.settings), validate_partition_key=lambda key: None)
    context = TriggerDAGRunPostBody(**body).validate_context(dag)
    window = context["data_interval"] and tuple(map(from_datetime, context["data_interval"]))
    return context["run_id"], context["logical_date"] and from_datetime(context["logical_date"]), window


@pytest.mark.parametrize("cron", ["0 6 * * *", "* * * * * *", "59 23 * * * 59"])
def test_the_rerun_body_reads_the_runs_window_under_a_free_date_with_the_same_ds(cron):
    schedule = prediction(cron, reading="interval", start="2026-11-01", catchup=True)
    run = schedule.timeline.run(3)
    _, date, window = triggered(schedule, rerun(schedule, run).body)
    assert window == run.window
    assert date not in [each.start for each in schedule.timeline.runs(1, 10)]
    assert iso(date)[:10] == iso(run.start)[:10]


@pytest.mark.parametrize("date", ["2026-11-03T06:00:00+00:00", None])
def test_the_rest_route_equals_airflows_request_model(date):
    schedule, instant = prediction("0 6 * * *", reading="interval"), "2026-11-04T09:00:00+00:00"
    run = manual_run(schedule, ManualTrigger(at(instant), logical_date=date and at(date), dateless=date is None))
    assert triggered(schedule, {"run_after": instant, "logical_date": date}) == (
        run.run_id,
        run.logical_date,
        run.window,
    )


@pytest.mark.parametrize("zone", [NEW_YORK, "-05:30"])
def test_the_advised_template_gives_the_local_day(zone):
    schedule = prediction("0 20 * * *", tz=zone, start="2026-11-10", catchup=True)
    run = schedule.timeline.run(1)
    fix = next(note.fix for note in run_notes(schedule).explain(run) if note.code == "ds-not-local-date")
    template = imported(dag_file(schedule.settings)).get_template_env().from_string(fix[fix.index("{{") : -1])
    assert template.render(logical_date=pendulum.parse(iso(run.start))) == "2026-11-10"
