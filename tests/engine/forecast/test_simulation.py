import random
from datetime import timedelta
from itertools import pairwise

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import simulation
from dagwhen.engine.forecast.project_forecast import forecast
from dagwhen.engine.history.runs import Outcome
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.queries.check import ProjectCheck, new_forecast_findings
from dagwhen.engine.queries.forecast import what_was_assumed
from dagwhen.engine.rules.checker import TypedSpan, forecast_findings
from dagwhen.engine.settings.dag_facts import (
    Arguments,
    AssetCondition,
    Outlet,
    Task,
    TaskGraph,
    TriggerTask,
    UpstreamFailure,
)
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, HOUR
from tests.linked_dags import NOW, SITE, dag, links_of, sensor
from tests.support import CLOCK, ROUNDS, random_settings

READS = {"uses": {"ds": SITE}}


def simulated(*specs, until=NOW + DAY - 1):
    return forecast(links_of(*specs), specs, lambda _: (None, until))


def times(result, spec):
    """Due, started and ended, as times of day."""
    return [
        " ".join(iso(at)[11:16] for at in (run.run_after, run.started, run.ended) if at) for run in result.runs_of(spec)
    ]


def findings(*specs):
    return forecast_findings(simulated(*specs, until=NOW + 7 * DAY - 1), specs)


def capped(minutes):
    return {"arguments": Arguments({"dagrun_timeout": timedelta(minutes=minutes)})}


def on_assets(name, *parts, needs_all=True, **stated):
    condition = AssetCondition(needs_all, parts)
    return dag(name, "@assets", facts={"assets": condition.names, "asset_condition": condition}, **stated)


def makes(name, cron, asset, **stated):
    return dag(name, cron, facts={"outlets": (Outlet("work", SITE, asset),)}, **stated)


def starts(name, cron, target, **stated):
    return dag(name, cron, facts={"triggers": (TriggerTask("start", SITE, target),)}, **stated)


def any_schedule(seed, **more):
    spec = ScheduleSpec(random_settings(seed) | more)
    project = LoadedProject(LoadRequest(CLOCK), (spec,), (spec,))
    prediction = project.prediction(spec)
    until = prediction.settings.now + 2 * DAY
    return prediction, until, forecast(ProjectLinks(project), [spec], lambda _: (None, until)).runs_of(spec)


@pytest.mark.parametrize("first", range(0, 120 * ROUNDS, 40))
def test_with_no_duration_the_runs_are_those_of_the_timeline(first):
    for seed in range(first, first + 40):
        try:
            prediction, until, runs = any_schedule(seed)
        except InputError:
            continue
        timeline = prediction.timeline
        expected = timeline.runs(timeline.upcoming_position(), timeline.position_at(until + 1))
        assert [(run.run_after, run.window, run.started, run.ended) for run in runs] == [
            (run.run_after, run.window, run.run_after, run.run_after) for run in expected
        ], seed


@pytest.mark.parametrize("first", range(0, 120 * ROUNDS, 40))
def test_no_more_than_max_active_runs_are_active_and_catchup_skips_none(first):
    were_full = 0
    for seed in range(first, first + 40):
        rng = random.Random(seed)
        most, takes = rng.choice([1, 2, 3]), rng.choice(["50m", "5h", "30h"])
        try:
            prediction, _, runs = any_schedule(seed, max_active_runs=str(most), takes=takes)
        except InputError:
            continue
        ran = [run for run in runs if run.outcome is not Outcome.MISSED]
        active = [sum(other.started <= run.started < other.ended for other in ran) for run in ran[:200]]
        assert max(active, default=0) <= most, seed
        assert all(run.run_after <= run.started for run in ran), seed
        assert len({run.logical_date for run in ran}) == len(ran), seed
        assert len(ran) == len(runs) or not prediction.settings.restriction.catchup, seed
        were_full += any(run.queue_time for run in ran)
    assert were_full > 5


def test_a_run_that_ends_as_the_next_is_due_skips_nothing():
    spec = dag("a", "@hourly", takes="1h", max_active_runs="1")
    assert all(a.ended == b.started == b.run_after for a, b in pairwise(simulated(spec).runs_of(spec)))


def test_a_sensor_waits_for_an_upstream_run_after_the_span():
    up, down = dag("up", "0 6 * * *", takes="1h"), dag("down", "0 1 * * *", sensor("up", -5 * HOUR), takes="30m")
    result = simulated(up, down, until=NOW + 2 * HOUR)
    assert (times(result, up), times(result, down)) == ([], ["01:00 01:00 07:30"])
    assert result.runs_of(down)[0].waited_for == "up"


def test_an_upstream_run_from_before_now_has_finished():
    up, down = dag("up", "0 23 * * *", takes="5h"), dag("down", "0 1 * * *", sensor("up", 2 * HOUR), takes="1h")
    result = simulated(up, down, until=NOW + 2 * DAY - 1)
    assert times(result, down) == ["01:00 01:00 02:00", "01:00 01:00 05:00"]


@pytest.mark.parametrize(
    ("more", "outcome", "ends"),
    [
        ({}, Outcome.FAILED, "05:00"),
        ({"on_failure": UpstreamFailure.FAILS}, Outcome.FAILED, "02:00"),
        ({"on_failure": UpstreamFailure.SUCCEEDS}, Outcome.SUCCESS, "02:30"),
        ({"soft_fail": True}, Outcome.SUCCESS, "05:00"),
    ],
)
def test_what_a_sensor_does_when_its_upstream_fails(more, outcome, ends):
    up = dag("up", "0 1 * * *", takes="2h", facts=capped(60))
    down = dag("down", "0 1 * * *", sensor(timeout=4 * HOUR, **more), takes="30m")
    result = simulated(up, down)
    assert (result.runs_of(down)[0].outcome, times(result, down)) == (outcome, [f"01:00 01:00 {ends}"])


def test_a_sensor_behind_a_branch_is_skipped_on_the_days_that_it_would_miss():
    down = dag("down", "0 1 * * *", sensor(is_behind_branch=True), takes="1h")
    runs = simulated(dag("up", "0 1 * * 1-5", takes="1h"), down, until=NOW + 7 * DAY).runs_of(down)
    assert {run.outcome for run in runs} == {Outcome.SUCCESS}


def test_nested_asset_conditions():
    either = AssetCondition(False, ("b", "c"))
    consumer = on_assets("consumer", "a", either)
    producers = makes("a", "0 2,6 * * *", "a"), makes("b", "0 3 * * *", "b"), makes("c", "0 4,9 * * *", "c")
    assert [each[:5] for each in times(simulated(*producers, consumer), consumer)] == ["03:00", "06:00"]


@pytest.mark.parametrize("takes", [None, "10m"])
@pytest.mark.parametrize(
    ("others", "message"),
    [
        (lambda takes: [starts("b", "none", "b", takes=takes)], "b starts itself"),
        (lambda takes: [starts("b", "none", "c", takes=takes), starts("c", "none", "b")], "b and c start each other"),
    ],
)
def test_a_cycle_ends_with_a_message(others, message, takes):
    first, *rest = others(takes)
    result = simulated(starts("a", "0 1 * * *", "b"), first, *rest)
    assert (len(result.runs_of(first)), [each[: len(message)] for each in result.cycles]) == (1, [message])


def test_a_continuous_dag_runs_back_to_back():
    spec = dag("a", "@continuous", reading=None, takes="10h")
    assert times(simulated(spec), spec) == ["00:00 00:00 10:00", "10:00 10:00 20:00", "20:00 20:00 06:00"]


def test_too_many_runs_are_refused(monkeypatch):
    monkeypatch.setattr(simulation, "MAX_FORECAST_RUNS", 10)
    with pytest.raises(InputError, match="over 10 runs"):
        simulated(dag("a", "@hourly"))


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"cron": "@hourly", "takes": "1h"}, []),
        ({"cron": "@hourly", "takes": "90m", "facts": READS}, [("overrun", "error")]),
        ({"cron": "@hourly", "takes": "90m"}, [("overrun", "info")]),
        ({"cron": "@hourly", "takes": "61m", "catchup": "true"}, [("overrun", "warning")]),
        ({"cron": "0 * * * 1-5", "takes": "65m", "catchup": "true"}, []),  # It recovers each weekend.
        ({"cron": "@daily", "takes": "61m", "facts": capped(60)}, [("times-out", "error")]),
        ({"cron": "@daily", "takes": "60m", "facts": capped(60)}, []),
        ({"cron": "0 5 * * *", "takes": "2h", "ready_by": "07:00"}, []),
        ({"cron": "0 5 * * *", "takes": "121m", "ready_by": "07:00"}, [("late", "error")]),
        ({"cron": "0 22 * * *", "takes": "8h", "ready_by": "07:00"}, []),
    ],
)
def test_the_findings_of_one_dag(stated, expected):
    assert [(each.code, each.severity) for each in findings(dag("a", max_active_runs="1", **stated))] == expected


def test_late_gives_the_chain_that_decides_it():
    specs = (
        dag("ingest", "0 1 * * *", takes="150m"),
        dag("quick", "0 1 * * *", takes="5m"),
        dag("mart", "0 2 * * *", sensor("ingest", HOUR), sensor("quick", HOUR, task="other"), takes="2h"),
        dag("report", "0 5 * * *", sensor("mart", 3 * HOUR), takes="100m", ready_by="07:00"),
    )
    (finding,) = findings(*specs)
    assert finding.note.message.endswith("ingest 01:00–03:30, mart until 05:30, report until 07:10.")


def test_a_started_run_is_late_even_if_it_starts_after_its_deadline():
    (finding,) = findings(makes("a", "0 1 * * *", "x", takes="7h"), on_assets("b", "x", ready_by="07:00"))
    assert (finding.name, finding.code) == ("b", "late")


def test_a_sensor_that_misses_is_not_also_a_timeout():
    assert findings(dag("up", "0 1 * * *", takes="1h"), dag("down", "0 2 * * *", sensor(timeout=HOUR))) == []


def test_a_sensor_that_gives_up_before_its_upstream_is_due_times_out():
    up = dag("up", "0 4 * * *", takes="1h")
    down = dag("down", "0 1 * * *", sensor(dates=lambda run: [run.start + 3 * HOUR], timeout=HOUR))
    (finding,) = findings(up, down)
    assert (finding.code, finding.note.count) == ("times-out", 7)
    assert "before Airflow has created the run of up" in finding.note.message
    assert not any("does not exist" in line for line in what_was_assumed(simulated(up, down)))


def test_check_finds_a_deadline_that_is_missed_only_in_summer():
    up = dag("up", "0 3 * * *", takes="150m")
    down = dag(
        "down",
        "0 6 * * *",
        sensor(dates=lambda run: [run.start // DAY * DAY + 3 * HOUR]),
        tz="Europe/Zurich",
        ready_by="07:00",
    )
    (finding,) = (
        each for each in ProjectCheck(links_of(up, down).project, TypedSpan()).findings() if each.code == "late"
    )
    assert finding.note.count == 210


def test_check_says_where_it_could_not_play_the_whole_year():
    check = ProjectCheck(
        links_of(dag("often", "* * * * *", takes="1s"), dag("daily", "@daily", takes="1h")).project, TypedSpan()
    )
    assert list(check.forecast_limits()) == [
        "There are too many runs to forecast the whole span, so for often it may cover only 41 days."
    ]


def test_a_change_upstream_makes_a_report_late():
    def links(cron, delta):
        report = dag("report", "0 5 * * *", sensor("mart", 3 * HOUR), takes="1h", ready_by="07:00")
        return links_of(dag("up", cron, takes="2h"), dag("mart", "0 2 * * *", sensor("up", delta), takes="2h"), report)

    early, late = links("0 1 * * *", HOUR), links("0 3 * * *", -HOUR)
    assert [(each.name, each.code) for each in new_forecast_findings(early, late, ["up"])] == [("report", "late")]
    assert new_forecast_findings(late, late, ["up"]) == []


@pytest.mark.parametrize(("task", "outcome"), [("load", Outcome.SUCCESS), ("renamed", Outcome.FAILED)])
def test_a_sensor_on_a_task_that_does_not_exist_times_out(task, outcome):
    tasks = TaskGraph((Task("load", "BashOperator", SITE),), all_ids_known=True)
    up = dag("up", "@daily", takes="1h", facts={"task_graph": tasks})
    down = dag("down", "@daily", sensor("up", upstream_task=task, upstream_tasks=(task,), timeout=3 * HOUR))
    result = simulated(up, down)
    assert [run.outcome for run in result.runs_of(down)] == [outcome]
    assert any("does not exist" in line for line in what_was_assumed(result)) is (outcome is Outcome.FAILED)
