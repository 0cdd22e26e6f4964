import pytest

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.compare import compare_across_switch, differences
from dagwhen.engine.rules.checker import switch_notes
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.switch_over import switch_over
from dagwhen.engine.times.formatting import iso
from tests.support import at

NOON = "2026-05-05T12:00Z"


def both(old, changes, now=NOON):
    spec = ScheduleSpec({"start": "2026-01-01", "now": now, **old})
    return Prediction.of(spec, 0), Prediction.of(spec.changed(changes), 0)


def switched(old, changes, now=NOON):
    return switch_over(*both(old, changes, now), at(now))


@pytest.mark.parametrize(
    ("old", "changes", "codes"),
    [
        ({"cron": "0 6 * * *"}, {"reading": "interval"}, ["lost-run"]),
        ({"cron": "0 6 * * *"}, {"cron": "0 18 * * *"}, ["ds-repeated"]),
        ({"cron": "0 6 * * *"}, {"cron": "0 8 * * *"}, ["ds-repeated"]),
        ({"cron": "0 6 * * *"}, {"cron": "0 4 * * *"}, []),
        ({"cron": "0 6 * * *"}, {"cron": "0 * * * *"}, []),
        ({"cron": "0 * * * *"}, {"cron": "0 18 * * *"}, []),
        ({"cron": "0 6 * * *"}, {"end": "2027-01-01"}, []),
        ({"cron": "0 6 * * *", "reading": "interval"}, {"cron": "0 5 * * *"}, ["overlap"]),
        ({"cron": "0 6 * * *", "reading": "interval"}, {"reading": "trigger"}, ["skipped-date", "empty-window"]),
        ({"cron": "0 6 * * *"}, {"cron": "0 0 30 2 *"}, ["never-fires"]),
        ({"holidays": "2026-12-25", "close": "10:00", "tz": "UTC"}, {"delay": "T+1 07:00"}, []),
        ({"cron": "0 6 * * *"}, {"end": "2026-05-05"}, []),
        ({"cron": "0 6 * * *", "start": "2026-05-05"}, {"cron": "0 18 * * *"}, ["ds-repeated"]),
        ({"cron": "0 6,18 * * *"}, {"cron": "0 20 * * *"}, []),
        ({"cron": "0 6 * * *", "last_run": "2026-05-03T06:00Z"}, {"catchup": "true"}, []),
        ({"cron": "0 12 * * *"}, {"end": "2027-01-01"}, []),
        ({"every": "1d"}, {"every": "2d"}, []),
        ({"cron": "none"}, {"cron": "@daily", "catchup": "true"}, ["catchup-flood"]),
    ],
)
def test_what_a_switch_brings(old, changes, codes):
    assert [note.code for note in switch_notes(switched(old, changes))] == codes


def test_a_lost_run_names_its_window():
    switch = switched({"cron": "0 6 * * *"}, {"reading": "interval"})
    (note,) = switch_notes(switch)
    assert (iso(note.start)[:13], iso(note.end)[:13], note.count) == ("2026-05-05T06", "2026-05-06T06", 1)
    assert switch.summary.endswith("created Thu 7 May 2026 06:00 UTC, passing over 1 run of the new schedule.")


@pytest.mark.parametrize(
    ("old", "now", "last"),
    [
        ({}, "2026-05-05T06:00Z", "2026-05-05"),
        ({}, "2026-05-05T05:59:59Z", "2026-05-04"),
        ({"last_run": "2026-04-01T06:00Z"}, NOON, "2026-04-01"),
    ],
)
def test_the_last_old_run_is_the_one_created_by_then_or_before_a_pause(old, now, last):
    assert iso(switched({"cron": "0 6 * * *", **old}, {"cron": "0 7 * * *"}, now).last_old.run_after)[:10] == last


@pytest.mark.parametrize(
    ("old", "changes", "codes"),
    [
        ({"cron": "0 6 * * *", "interval": "23h"}, {"cron": "0 7 * * *"}, []),
        ({"cron": "0 6 * * *", "interval": "23h"}, {"interval": "22h"}, ["gap"]),
        ({"cron": "0 6 * * *", "interval": "23h"}, {"interval": "24h"}, []),
        ({"cron": "*/45 * * * *"}, {"cron": "*/45 1-5 * * *"}, []),
        ({"cron": "*/45 * * * *"}, {"cron": "*/45 * 1 * 1"}, ["cron-surprise"]),
        ({"cron": "0 6 * * *"}, {"reading": "interval"}, ["ds-shift"]),
    ],
)
def test_a_comparison_has_only_what_is_new_or_worse(old, changes, codes):
    assert [note.code for note in differences(*both(old, changes))] == codes


def test_after_a_switch_a_fault_that_both_have_is_no_news_and_a_new_warning_is():
    old = {"cron": "0 6 * * 1-5", "interval": "1d"}
    for changes, codes in (({"end": "2030-01-01"}, []), ({"cron": "0 6 1 * 1-5"}, ["cron-surprise"])):
        found = [note.code for note in compare_across_switch(*both(old, changes), at(NOON), 3).findings]
        assert [code for code in found if code != "gap" or not codes] == codes


@pytest.mark.parametrize(
    ("changes", "summary"),
    [
        ({"cron": "0 0 30 2 *"}, "the scheduler creates no run."),
        ({"cron": "0 8 * * *"}, "1 overdue run is created immediately."),
        ({"cron": "0 8,9 * * *", "catchup": "true"}, "2 overdue runs are created immediately."),
        ({"cron": "0 4 * * *"}, "the next run is created Wed 6 May 2026 04:00 UTC."),
    ],
)
def test_the_summary_says_what_happens_next(changes, summary):
    assert switched({"cron": "0 6 * * *"}, changes).summary == f"After a switch on Tue 5 May 2026 12:00 UTC, {summary}"


@pytest.mark.parametrize(
    ("old", "changes", "code", "count", "start", "says"),
    [
        ({}, {"reading": "interval"}, "lost-run", 1, "05T06", "never created. It would have read from Tue 5 May"),
        ({}, {"cron": "0 18 * * *"}, "ds-repeated", 1, "05T18", "18:00 UTC has the ds 2026-05-05, as the old"),
        ({"reading": "interval"}, {"reading": "trigger"}, "skipped-date", 1, "05T06", "Tue 5 May 2026 06:00 UTC"),
        ({"reading": "interval"}, {"cron": "0 5 * * *"}, "overlap", 1, "05T05", "load can be repeated"),
        ({"reading": "interval"}, {"cron": "0 7 * * *"}, "overlap", 1, "04T07", "Two runs read the 23 h"),
        ({"cron": "@hourly", "reading": "interval"}, {"cron": "@daily"}, "gap", 1, "05T12", "Trigger a run for that"),
    ],
)
def test_each_finding_of_a_switch_has_its_place_and_its_advice(old, changes, code, count, start, says):
    (note,) = (each for each in switch_notes(switched({"cron": "0 6 * * *", **old}, changes)) if each.code == code)
    assert (note.count, iso(note.start)[8:13], says in f"{note.message} {note.fix}") == (count, start, True), note


@pytest.mark.parametrize(("cron", "count", "cutoff"), [("0 6 * * *", 365, False), ("0 */2 * * *", 167, True)])
def test_a_shift_of_ds_counts_the_coming_runs_up_to_a_limit(cron, count, cutoff):
    (note,) = differences(*both({"cron": cron}, {"reading": "interval"}))
    assert (note.count, "next 2,000 runs only" in note.message) == (count, cutoff)
    assert "had the ds 2026-05-06, and now has 2026-05-05" in note.message


def test_a_date_that_only_the_old_schedules_later_runs_would_have_had_is_free():
    timeline = switched({"cron": "0 6 * * *"}, {"end": "2027-01-01"}).after.timeline
    assert (iso(timeline.run(1).run_after)[:13], timeline.first_skipped) == ("2026-05-06T06", None)


def test_a_switch_tells_its_own_finding_once():
    old = {"cron": "@hourly", "reading": "interval"}
    (gap,) = compare_across_switch(
        *both(old, {"cron": "@daily", "reading": "trigger", "interval": "1h"}), at(NOON), 3
    ).findings
    assert (gap.code, gap.count) == ("gap", 1)


def test_runs_that_are_created_at_other_times_have_no_ds_to_shift():
    assert differences(*both({"cron": "0 23 * * *"}, {"cron": "0 1 * * *"})) == []


@pytest.mark.parametrize(("start", "old_runs"), [("2026-01-01", 3), ("2026-05-04", 2), ("2026-06-01", 0)])
def test_a_switch_shows_the_runs_on_either_side(start, old_runs):
    sides = compare_across_switch(
        *both({"cron": "0 6 * * *", "start": start}, {"cron": "0 4 * * *"}), at(NOON), 3
    ).sides
    (before, olds), (_, news) = sides.values()
    days = [iso(before.timeline.run(each).run_after)[8:10] for each in olds]
    assert (days, news) == (["03", "04", "05"][3 - old_runs :], range(1, 4))
