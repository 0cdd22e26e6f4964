"""The fast paths give the same runs as the slow ones that define them."""

import random
from datetime import datetime

import pytest
from croniter import croniter

from dagwhen.engine.cron.expression import parse_cron
from dagwhen.engine.cron.wall_clock import wall_ticks
from dagwhen.engine.timeline import StopReason, Timeline
from dagwhen.engine.times.instants import DAY, HOUR, SECOND, from_datetime, to_naive
from dagwhen.engine.times.zones import zone_named
from tests.support import NEW_YORK, ROUNDS, ZONES, at, first_runs, local, prediction, random_cron, random_settings


def stepped(schedule):
    settings = schedule.settings
    return Timeline(
        schedule.timetable,
        settings.restriction,
        settings.now,
        last_run=settings.last_run,
        release=settings.release,
        use_batches=False,
    )


def assert_leaping_equals_stepping(stated, count, rng):
    schedule = prediction(**stated)
    plain = stepped(schedule)
    first = plain.position_at(0) if "start" in stated and plain.now - at(stated["start"]) < 30 * DAY else 1
    runs = list(plain.runs(first, count))
    for run in rng.sample(runs, min(len(runs), 8)):
        # A fresh timeline each time, so that it has to seek.
        fresh = prediction(**stated).timeline
        assert fresh.position_at(run.run_after) == min(
            each.position for each in runs if each.run_after >= run.run_after
        ), stated
        assert fresh.run(run.position) == run, stated
    assert list(schedule.timeline.runs(first, count)) == runs, stated
    interruptions = [
        [
            (interruption.cause, interruption.runs_before, interruption.resumes)
            for interruption in each.interruptions(1, count)
        ]
        for each in (schedule.timeline, plain)
    ]
    assert interruptions[0] == interruptions[1], stated


@pytest.mark.parametrize("block", range(6 * ROUNDS))
@pytest.mark.slow
def test_the_fast_path_gives_the_same_runs_as_the_slow_one(block):
    for seed in range(block * 40, block * 40 + 40):
        assert_leaping_equals_stepping(random_settings(seed), 700, random.Random(seed))


@pytest.mark.parametrize(
    "stated",
    [
        {"cron": "* * * * *", "reading": "interval", "tz": NEW_YORK, "start": "2026-10-31T00:00Z", "catchup": True},
        {"cron": "* 0-3 * * * */20", "tz": "Australia/Lord_Howe", "start": "2026-10-01T00:00Z", "catchup": True},
        {"cron": "*/10 * * * *; 0 5 * * *", "interval": "1h", "tz": NEW_YORK, "now": "2026-10-20"},
        {"cron": "0 6 * * *", "interval": "1mo", "now": "2026-01-01"},
        {"cron": "0 6 * * *; 0 7 1 * * 0 2026", "start": "2026-03-01T00:00Z", "catchup": True},
        {"exchange": "XNYS", "close": "market", "start": "2020-01-01T00:00Z", "catchup": True, "end": "2030-06-01"},
        {"exchange": "XSAU", "builtin_bounds": True, "now": "2025-01-01"},
        {"holidays": "2026-11-26", "last_run": "2026-01-05 18:00"},
    ],
    ids=str,
)
@pytest.mark.slow
def test_the_fast_path_matches_the_slow_one_in_rare_cases(stated):
    assert_leaping_equals_stepping(stated, 5000, random.Random(0))


def test_wall_ticks_equal_croniters():
    rng = random.Random(0)
    for text in [random_cron(rng) for _ in range(300)] + ["0 0 29 2 *", "0 0 30,L * *", "0 0 31W * *", "0 0 * * 5#5"]:
        ticks = wall_ticks(parse_cron(text))
        for _ in range(6):
            wall = rng.randrange(20_000, 60_000) * DAY + rng.choice([0, 2 * HOUR, rng.randrange(86_400) * SECOND])
            assert ticks.after(wall) == from_datetime(croniter(text, to_naive(wall)).get_next(datetime)), text
            assert ticks.before(wall) == from_datetime(croniter(text, to_naive(wall)).get_prev(datetime)), text


@pytest.mark.parametrize("name", [*sorted(set(ZONES)), "America/Boa_Vista", "Asia/Gaza"])
def test_probing_finds_every_clock_change(name):
    zone = zone_named(name)
    for year in (2000, 2011, 2040):
        probes = range(at(f"{year}-01-01T00:00Z"), at(f"{year + 1}-01-01T00:00Z") + 1, 6 * HOUR)
        jumps = [jump for probe in probes[1:] if (jump := zone.offset(probe) - zone.offset(probe - 6 * HOUR))]
        changes = zone.changes(probes[0], probes[-1])
        assert [change.shift for change in changes] == jumps
        assert all(zone.offset(change.at) - zone.offset(change.at - 1) == change.shift for change in changes)


@pytest.mark.parametrize("name", sorted(set(ZONES)))
def test_a_steady_offset_holds_for_two_days_each_side(name):
    zone, days = zone_named(name), range(14_900, 15_400)
    offsets = {day: zone.steady_offset(day) for day in random.Random(0).sample(days, len(days))}
    steady = [day for day in days if offsets[day] is not None]
    assert len(steady) > 400
    for day in steady:
        assert all(
            set(zone.candidate_instants(wall)) == {wall - offsets[day]}
            for wall in ((day - 2) * DAY, (day + 3) * DAY - 1)
        )


def test_a_run_fifty_years_on_has_its_number():
    schedule = prediction("* * * * *", tz=NEW_YORK, start="2000-01-01", catchup=True)
    (run,) = first_runs(schedule, 1, since="2050-01-01")
    assert run.number == 18_263 * 1440 + 1
    assert local(schedule, run.run_after) == "2050-01-01T00:00-05:00"


def test_a_stall_years_earlier_is_seen():
    schedule = prediction("0 * * * 1-5", tz=NEW_YORK, reading="interval", start="2020-06-01", catchup=True)
    assert first_runs(schedule, 1, since="2026-06-01") == []
    assert schedule.timeline.end.cause is StopReason.STALL
    assert local(schedule, schedule.timeline.end.at) == "2020-11-02T00:00-05:00"
