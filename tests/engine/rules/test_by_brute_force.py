"""Batched notes, findings and `which`, compared with checking every run singly."""

import random
from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from dagwhen.engine.queries.search import find_unusual
from dagwhen.engine.queries.which import runs_covering
from dagwhen.engine.rules.checker import check, run_notes
from dagwhen.engine.rules.registry import UNUSUAL
from dagwhen.engine.times.instants import HOUR, SECOND
from tests.support import NEW_YORK, ROUNDS, prediction, random_settings

DENSE = [
    {"cron": "* * * * *", "reading": "interval", "tz": NEW_YORK, "start": "2026-10-31", "catchup": True},
    {"cron": "*/7 9-16 * * *", "interval": "7m", "tz": "Asia/Tokyo", "against": "XTKS", "now": "2026-12-28"},
    {"cron": "*/5 * * * *", "interval": "1d", "tz": NEW_YORK, "start": "2026-03-06", "catchup": True},
    {"cron": "0 */3 * * *", "interval": "1mo", "logical_date_at": "fire-time", "tz": NEW_YORK, "now": "2026-09-01"},
    {"every": "10m", "tz": "Australia/Lord_Howe", "start": "2026-04-02", "now": "2026-04-06", "last_run": "2026-04-04"},
    {"cron": "0,45 * * * * 0,20", "workweek": "mon-sun", "if_closed": "skip", "reading": "interval"}
    | {"tz": "Australia/Lord_Howe", "now": "2011-10-01"},
    {"exchange": "XHKG", "while_open": "7m", "delay": "1h", "against": "XLON", "now": "2026-12-10"},
    {"exchange": "XNYS", "against": "XLON", "close": "market", "start": "2026-01-01", "catchup": True},
]


def schedules(block):
    chosen = DENSE if block == 0 else [random_settings(seed) for seed in range(block * 40, block * 40 + 40)]
    for stated in chosen:
        schedule = prediction(**stated)
        first = max(schedule.timeline.position_at(0), -600 if block == 0 else -50) if "start" in stated else 1
        if runs := list(schedule.timeline.runs(first, 3000 if block == 0 else 300)):
            yield stated, schedule, runs


BLOCKS = pytest.mark.parametrize("block", range(1 + 3 * ROUNDS))


@pytest.mark.slow
@BLOCKS
def test_batches_equal_run_by_run(block):
    for stated, schedule, runs in schedules(block):
        batches = run_notes(schedule).batches(runs[0].position, runs[-1].position + 1)
        batched = [batch.codes for batch in batches for _ in range(batch.first, batch.stop)]
        assert batched == [run_notes(schedule).codes(run) for run in runs], stated


@BLOCKS
@pytest.mark.slow
def test_findings_count_what_the_runs_show(block):
    for stated, schedule, runs in schedules(block):
        live = [run for run in runs if run.number]
        if len(live) < 3 or any(a.run_after >= b.run_after for a, b in pairwise(live)):
            continue
        zone, span = ZoneInfo(schedule.zone.name), live[1:-1]
        expected = Counter()
        for previous, run in zip(live, span, strict=False):
            date = schedule.logical_date(run) // SECOND
            expected["empty-window"] += run.start == run.end
            expected["ds-not-local-date"] += len({datetime.fromtimestamp(date, tz).date() for tz in (zone, UTC)}) > 1
            if previous.start < previous.end and run.start < run.end:
                expected["gap"] += run.start > previous.end
                expected["overlap"] += run.start < previous.end
        found = {note.code: note.count for note in check(schedule, span[0].run_after, span[-1].run_after)}
        assert {code: found.get(code, 0) for code in expected} == expected, stated


@BLOCKS
def test_which_finds_just_the_runs_that_read_the_instant(block):
    rng = random.Random(block)
    for stated, schedule, runs in schedules(block):
        for run in rng.choices(runs, k=10):
            instant = rng.choice(run.window) + rng.choice([0, -1, 1, HOUR // 4])
            expected = [each.position for each in runs if each.start <= instant < each.end]
            found = [position for span in runs_covering(schedule, instant).spans for position in span]
            assert [each for each in found if runs[0].position <= each <= runs[-1].position] == expected, stated


@pytest.mark.slow
@BLOCKS
def test_the_search_for_unusual_runs_skips_none(block):
    for stated, schedule, runs in schedules(block):
        unusual = [run for run in runs if UNUSUAL & set(run_notes(schedule).codes(run))][:12]
        for earlier, later in pairwise(unusual):
            assert find_unusual([schedule], earlier.run_after, 1) == (schedule, later), stated
            assert find_unusual([schedule], later.run_after, -1) == (schedule, earlier), stated
