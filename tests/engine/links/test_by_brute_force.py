"""Matching whole progressions of runs gives the same result as checking each run in turn."""

import random
from dataclasses import replace

import pytest

from dagwhen.engine.links.graph import LinkStatus
from dagwhen.engine.links.progressions import RunProgression
from dagwhen.engine.rules.checker import link_findings
from dagwhen.engine.settings.dag_facts import TaskDates
from dagwhen.engine.timeline import Timeline
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE
from tests.linked_dags import dag, links_of, sensor
from tests.support import ROUNDS, ZONES, near_a_change, random_cron

CRONS = ("0 * * * *", "*/20 * * * *", "0 1 * * *", "0 4 * * 1-5", "0 */6 * * *", "0,10,45 9-16 * * *", "0 0 * * 1")


def random_dag(rng, name, moment, zone, *sensors, **facts):
    stated = {"tz": zone, "reading": rng.choice(["trigger", "interval"]), "catchup": str(rng.random() < 0.5)}
    stated["start"] = iso((moment // DAY + rng.choice([-12, -12, -400, 1])) * DAY)
    if rng.random() < 0.2:
        stated["every"] = rng.choice(["45m", "6h", "1d", "25h", "1mo"])
    else:
        stated["cron"] = rng.choice([*CRONS, random_cron(rng)])
    if stated["reading"] == "trigger" and rng.random() < 0.4:
        stated["interval"] = rng.choice(["1h", "1d", "1mo"])
    if rng.random() < 0.15:
        stated["end"] = iso(moment + 5 * DAY)
    return dag(name, stated.pop("cron", None), *sensors, facts=facts, **stated)


def walked(links, spec, until):
    prediction = links.project.prediction(spec)
    restriction = prediction.settings.restriction
    timeline = Timeline(prediction.timetable, restriction, restriction.earliest)
    return [
        unplaced(run)
        for run in timeline.runs(max(1, timeline.position_at(until - 160 * DAY)), timeline.position_at(until))
    ]


def unplaced(run):
    return run and run._replace(position=0)


@pytest.mark.parametrize("seed", range(120 * ROUNDS))
@pytest.mark.slow
def test_a_random_pair(seed):
    rng = random.Random(seed)
    zone = rng.choice(ZONES)
    moment = near_a_change(rng, zone)
    since, until = moment - 3 * DAY, moment + 9 * DAY
    deltas = {rng.choice([0, HOUR, 3 * HOUR, -DAY, 20 * MINUTE, -HOUR, DAY]) for _ in range(rng.choice([1, 1, 3]))}
    wait = sensor("up", *deltas, upstream_task="done", timeout=2 * HOUR)
    if rng.random() < 0.25:
        wait = replace(wait, dates=lambda run: [run.logical_date // DAY * DAY + HOUR], by_function=True)
    if rng.random() < 0.2:
        wait = replace(wait, own_dates=TaskDates(moment, moment + 4 * DAY))
    tasks = TaskDates(moment + HOUR, None) if rng.random() < 0.15 else TaskDates()
    up = random_dag(rng, "up", moment, rng.choice([zone, "UTC"]), task_dates=frozenset({tasks}))
    down = random_dag(rng, "down", moment, rng.choice([zone, "UTC"]), wait)
    links = links_of(up, down, since=since, until=until)

    created = {run.start: run for run in walked(links, up, until + 70 * DAY) if tasks.includes(run.start)}
    everyone = [run for run in walked(links, down, until + 45 * DAY) if wait.own_dates.includes(run.start)]
    asked = {
        run: [run.start // DAY * DAY + HOUR] if wait.dates else [run.start - delta for delta in deltas]
        for run in everyone
    }
    runs = [run for run in everyone if since <= run.run_after <= until]
    missing = [run for run in runs if any(date not in created for date in asked[run])]
    waits = [
        max(0, *(created[date].run_after - run.run_after for date in asked[run])) for run in set(runs) - set(missing)
    ]

    outcome = links.result_of(links.links[0])
    assert outcome.status is (LinkStatus.MISSES if missing else LinkStatus.OK)
    assert (outcome.runs, outcome.misses, outcome.longest_wait) == (len(runs), len(missing), max(waits, default=None))
    assert (outcome.first_miss and outcome.first_miss.run_after) == (missing[0].run_after if missing else None)
    counts = {"sensor-misses": len(missing), "sensor-waits": sum(each > 2 * HOUR for each in waits)}
    assert {each.code: each.note.count for each in link_findings(links, links.links)} == {
        code: count for code, count in counts.items() if count
    }
    for run in runs[:: max(1, len(runs) // 3)]:
        (seen,) = links.awaited_by(down, run)
        assert {each.date: unplaced(each.run) for each in seen.awaited} == {
            date: created.get(date) for date in asked[run]
        }
    for run in [run for run in created.values() if since <= run.start <= until][:40:13]:
        found = [unplaced(each) for seen in links.waiting_for(up, run) for each in seen.waiting]
        assert found == [each for each in everyone if run.start in asked[each]]


def test_paces_meet_where_their_dates_do():
    rng = random.Random(0)
    for _ in range(3000):
        ours, theirs = (
            RunProgression(rng.randrange(40), rng.randrange(1, 9), rng.randrange(1, 12), 0) for _ in range(2)
        )
        delta = rng.randrange(-9, 9)
        met = ours.matching(theirs, delta)
        assert list(met.dates if met else []) == [date for date in ours.dates if date - delta in theirs.dates]
