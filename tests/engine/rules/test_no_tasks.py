import pytest

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, manual_run
from dagwhen.engine.rules.checker import check, run_notes
from dagwhen.engine.settings.dag_facts import TaskDates
from tests.linked_dags import dag
from tests.support import at, prediction

NOW = at("2026-05-01T00:00Z")


def june(day):
    return day and at(f"2026-06-{day:02}T00:00Z")


def with_tasks(*days, cron="@daily", **changes):
    facts = {"task_dates": frozenset(TaskDates(june(start), june(end)) for start, end in days)}
    spec = dag("a", cron, facts=facts, start="2026-06-01", end="2026-06-09", catchup="true")
    return Prediction.of(spec.changed(changes), NOW)


def idle_days(schedule):
    batches = [batch for batch in run_notes(schedule).batches(1, 100) if "no-tasks" in batch.codes]
    return [position for batch in batches for position in range(batch.first, batch.stop)]


@pytest.mark.parametrize(
    ("tasks", "idle"),
    [
        ([], []),
        ([(4, None)], [1, 2, 3]),
        ([(4, None), (None, None)], []),
        ([(None, 6)], [7, 8, 9]),
        ([(1, 3), (7, 9)], [4, 5, 6]),
    ],
)
def test_a_run_is_idle_where_no_tasks_dates_hold_its_logical_date(tasks, idle):
    assert idle_days(with_tasks(*tasks)) == idle


def test_a_start_that_is_given_on_top_stands_for_the_tasks_too():
    assert idle_days(with_tasks((4, None), start="2026-06-02")) == []


def test_check_counts_them_and_names_the_tasks_date():
    (note,) = (note for note in check(with_tasks((4, None), cron="* * * * *")) if note.code == "no-tasks")
    assert note.count == 3 * 24 * 60
    assert "before its tasks' start date, Thu 4 Jun 2026" in note.message


@pytest.mark.parametrize(
    ("tasks", "day", "says", "advises"),
    [
        ([(None, 6)], 7, "after its tasks' end date, Sat 6 Jun", "the same end date"),
        ([(1, 2), (3, 4), (7, 9), (8, 9)], 5, "before its tasks' start date, Sun 7 Jun", "the same start date"),
        ([(1, 2), (3, 4)], 5, "after its tasks' end date, Thu 4 Jun", "the same end date"),
    ],
)
def test_the_note_names_the_nearest_date_that_keeps_the_tasks_out(tasks, day, says, advises):
    schedule = with_tasks(*tasks)
    (note,) = (each for each in run_notes(schedule).explain(schedule.timeline.run(day)) if each.code == "no-tasks")
    assert (says in note.message, advises in note.fix) == (True, True), note


@pytest.mark.parametrize(
    ("airflow", "day", "says", "fix"),
    [
        ("2", 2, "before the start date", "Give it a later logical date."),
        ("3", 10, "after the end date", "Give it an earlier logical date, or none."),
    ],
)
def test_an_idle_manual_run_is_told_which_way_to_go(airflow, day, says, fix):
    schedule = prediction("0 6 * * *", start="2026-06-03", end="2026-06-09", airflow=airflow)
    notes = manual_run(schedule, ManualTrigger(june(5), TriggerVia.API, june(day))).notes
    assert [(says in note.message, note.fix) for note in notes if note.code == "no-tasks"] == [(True, fix)]


def test_a_window_that_reaches_back_past_the_start_date_leaves_the_first_runs_idle():
    assert idle_days(prediction("0 6 * * *", interval="2d", start="2026-06-01", catchup=True)) == [1, 2]


@pytest.mark.parametrize("airflow", ["2", "3"])
@pytest.mark.parametrize("via", TriggerVia)
@pytest.mark.parametrize(("day", "idle"), [(2, True), (3, False), (9, False), (10, True)])
def test_a_manual_run_goes_by_its_logical_date(day, idle, via, airflow):
    schedule = prediction("0 6 * * *", start="2026-06-03", end="2026-06-09", airflow=airflow)
    run = manual_run(schedule, ManualTrigger(june(5), via, june(day)))
    assert ("no-tasks" in [note.code for note in run.notes]) is idle


@pytest.mark.parametrize(("airflow", "idle"), [("2", True), ("3", False)])
def test_a_run_with_no_logical_date_has_every_task(airflow, idle):
    run = manual_run(prediction("none", start="2026-06-03", airflow=airflow), ManualTrigger(june(1), TriggerVia.CLI))
    assert ("no-tasks" in [note.code for note in run.notes]) is idle
