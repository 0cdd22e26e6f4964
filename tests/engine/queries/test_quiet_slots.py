"""How many DAGs run when, and the quietest slots."""

import random
from itertools import pairwise

import pytest

from dagwhen.engine.queries.quiet_slots import load_by_time_of_day, quiet_slots, running_dags
from dagwhen.engine.times.formatting import format_time
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE
from dagwhen.engine.times.zones import UTC, zone_named
from tests.linked_dags import NOW, dag, sensor
from tests.overviews import overview_of, with_forecast
from tests.projects import dag as dag_file
from tests.support import at, run_command


def edges(start, step, count):
    return tuple(start + step * each for each in range(count + 1))


def slots(*specs, length=HOUR, zone=UTC):
    overview = with_forecast(overview_of(*specs, checked=False))
    found = quiet_slots(load_by_time_of_day(overview, overview.entries, zone), length, 3)
    return [(each.period, format_time(each.start), each.usual, each.most) for each in found]


@pytest.mark.parametrize("seed", range(5))
def test_every_scheduled_run_is_in_its_column(seed):
    chance = random.Random(seed)
    crons = ["* * * * *", "*/7 3-9 * * *", "@hourly", "30 2 * * *", "0 0 * * 0", "0 0 1 1,7 *", "none"]
    specs = (dag(f"d{at}", cron, tz="Europe/Zurich", start="2024-01-01") for at, cron in enumerate(crons))
    overview = overview_of(*specs, checked=False)
    day = ["2026-03-28", "2025-10-22", "2025-10-25", "2025-06-30", "2025-12-31"][seed]
    steps = edges(at(f"{day}T00:00Z"), chance.choice([20, 30, 45, 160]) * MINUTE, chance.randint(20, 72))
    timelines = [entry.expected_runs.timeline for entry in overview.entries]
    created = [[each.position_at(b) - each.position_at(a) for each in timelines] for a, b in pairwise(steps)]
    load = running_dags(overview, overview.entries, steps)
    assert load.counts == [sum(map(bool, column)) for column in created]
    assert [sum(bar.runs for bar in load.in_column(at)) for at in range(len(created))] == list(map(sum, created))


def test_a_dag_whose_start_date_moves_has_a_past():
    overview = overview_of(dag("moving", "@daily", start="2025-12-31", facts={"moving_start": "days_ago(1)"}))
    assert running_dags(overview, overview.entries, edges(at("2025-12-01T00:00Z"), DAY, 3)).counts == [1, 1, 1]


@pytest.mark.parametrize("day", [-3, 1, 500], ids=["before the forecast", "within it", "after it"])
def test_a_run_counts_while_it_works_also_past_midnight(day):
    overview = with_forecast(overview_of(dag("night", "0 23 * * *", takes="3h")))
    assert running_dags(overview, overview.entries, edges(NOW + day * DAY, HOUR, 24)).counts == [1, 1, *[0] * 21, 1]


def test_a_run_does_not_count_while_it_waits():
    specs = dag("up", "0 1 * * *", takes="3h"), dag("down", "0 1 * * *", sensor("up"), takes="1h")
    overview = with_forecast(overview_of(*specs))
    assert running_dags(overview, overview.entries[1:], edges(NOW, HOUR, 6)).counts == [0, 1, 0, 0, 1, 0]


def test_the_longest_empty_stretch_comes_first_and_a_monthly_job_counts():
    specs = dag("a", "0 2 * * *", takes="10h"), dag("b", "0 14 * * *", takes="3h"), dag("c", "0 23 28 * *", takes="3h")
    assert slots(*specs) == [
        ("17:00–23:00", "19:30", 0, 0),
        ("12:00–14:00", "12:30", 0, 0),
        ("23:00–02:00", "00:00", 0, 1),
    ]
    assert slots(*specs, length=7 * HOUR)[0][1:] == ("17:00", 0, 1)
    assert slots(*specs, zone=zone_named("Asia/Kolkata"))[0][:2] == ("22:30–04:30", "01:00")


def test_a_job_does_not_start_together_with_hourly_ones():
    ((period, start, usual, most),) = slots(dag("hourly", "@hourly"))
    assert (period, usual, most) == ("all day", 1, 1)
    assert not start.endswith(":00")


def test_the_command_names_slots_with_their_crons(folder):
    folder({"dags/a.py": dag_file("a", "'0 2 * * *'"), "dags/b.py": dag_file("b", "'0 14 * * *'")})
    result = run_command("slots", "dags", "--takes", "a=10h", "--length", "45m", "-n", "2", "--format", "json")
    assert [(each["from"], each["to"], each["cron"], each["most_running"]) for each in result.json] == [
        ("14:15", "02:00", "45 19 * * *", 0),
        ("12:00", "14:00", "45 12 * * *", 0),
    ]
    assert "No duration is known for b" in result.err
    assert "14:15–02:00" in run_command("slots", "dags", "--takes", "a=1h").out
    refused = run_command("slots", "dags", "--length", "2d")
    assert (refused.status, "--length" in refused.err) == (2, True)
