"""Seeded random schedules, compared with real Airflow's own classes."""

import random

import pytest

from dagwhen.engine.plugin import HolidayDataEnded
from dagwhen.engine.rules.checker import switch_notes
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import HOUR, MINUTE, from_datetime
from dagwhen.engine.timetables.base import TimetableError
from tests.airflow.oracle import RAISES, airflow_runs, dagwhen_runs, moment, timetable_for
from tests.support import NEW_YORK, ROUNDS, near_a_change, prediction, random_settings

SEEDS = 100


def seeds(block):
    return range(block * SEEDS, (block + 1) * SEEDS)


@pytest.mark.parametrize("block", range(8 * ROUNDS))
@pytest.mark.slow
def test_runs_equal_airflows(block):
    for seed in seeds(block):
        stated = random_settings(seed, releases=())
        schedule = prediction(**stated)
        settings, last = schedule.settings, schedule.timeline.window_before(ScheduledRun(1, 0, 0, 0))
        expected = airflow_runs(timetable_for(settings), settings.restriction, settings.now, 40, last)
        assert dagwhen_runs(schedule.timeline, 40) == expected, stated


@pytest.mark.parametrize("block", range(3 * ROUNDS))
def test_manual_inference_equals_airflows(block):
    for seed in seeds(block):
        stated, rng = random_settings(seed, releases=()), random.Random(seed)
        schedule = prediction(**stated)
        real = timetable_for(schedule.settings)
        for _ in range(10):
            instant = near_a_change(rng, stated["tz"]) + rng.choice([0, 0, 1, -1, 10 * MINUTE])
            try:
                expected = tuple(map(from_datetime, real.infer_manual_data_interval(run_after=moment(instant))))
            except (TimetableError, HolidayDataEnded):  # A calendar that has no earlier day for it.
                with pytest.raises(TimetableError):
                    schedule.timetable.infer_manual_data_interval(instant)
            else:
                assert schedule.timetable.infer_manual_data_interval(instant) == expected, (stated, iso(instant))


@pytest.mark.parametrize("block", range(3 * ROUNDS))
@pytest.mark.slow
def test_a_switch_over_equals_airflows(block):
    compared = 0
    for seed in seeds(block):
        stated, other = random_settings(seed, releases=()), random_settings(seed + 10**6, releases=())
        stated.setdefault("start", stated["now"])
        shared = {key: stated[key] for key in ("start", "catchup", "tz", "now")}
        old = prediction(**{key: value for key, value in stated.items() if key not in ("end", "last_run")})
        new = prediction(**{key: value for key, value in other.items() if key not in ("end", "last_run")} | shared)
        switch = switch_over(old, new, old.settings.restriction.earliest + random.Random(seed).randrange(200) * HOUR)
        if any(note.code == "date-taken" for note in switch_notes(switch)):
            continue  # The scheduler steps in there, not the class: test_scheduler.py has such a case.
        last = switch.last_old and switch.last_old.window
        expected = airflow_runs(timetable_for(new.settings), new.settings.restriction, switch.at, 3, last)
        got = dagwhen_runs(switch.after.timeline, 3)
        if not switch.after.timeline.first_skipped:
            assert got == expected, (stated, other)
            compared += 1
    assert compared > SEEDS * 0.8


def test_with_catchup_off_a_stall_lasts_just_as_long_as_airflow_raises():
    schedule = prediction("0 * * * 1-5", tz=NEW_YORK, reading="interval", now="2026-10-30 12:00")
    (stall,) = schedule.timeline.interruptions(1, 40)
    last, following = schedule.timeline.runs(stall.runs_before, stall.runs_before + 2)
    real, restriction = timetable_for(schedule.settings), schedule.settings.restriction
    for clock in range(last.run_after, stall.resumes, MINUTE):
        assert airflow_runs(real, restriction, clock, 1, last.window) == [RAISES]
    assert airflow_runs(real, restriction, stall.resumes, 1, last.window) == [following[1:]]


@pytest.mark.parametrize("reading", ["trigger", "interval"])
@pytest.mark.parametrize("catchup", [True, False])
@pytest.mark.parametrize("cron", ["0 0 30 2 *", "0 0 1 * 1#2", "0 0 1 */4 * 0 2026,2027", "0 0 29 2 *"])
def test_crons_that_run_out_equal_airflows(cron, catchup, reading):
    schedule = prediction(cron, reading=reading, catchup=catchup, start="2026-03-01", now="2026-06-01")
    settings = schedule.settings
    expected = airflow_runs(timetable_for(settings), settings.restriction, settings.now, 8)
    assert dagwhen_runs(schedule.timeline, 8) == expected
