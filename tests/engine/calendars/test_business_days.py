"""Business calendars by example: what is typed, what is said, and the runs."""

import json
import re
import shlex
from pathlib import Path

import pytest

from dagwhen.engine.calendars.business_days import OWN_CALENDAR, DayClosure, DayKind, Workweek
from dagwhen.engine.calendars.countries import country_code
from dagwhen.engine.calendars.exchanges import exchange_code
from dagwhen.engine.errors import InputError
from dagwhen.engine.queries.compare import default_comparison
from dagwhen.engine.queries.which import runs_covering
from dagwhen.engine.rules.checker import check, schedule_notes
from dagwhen.engine.rules.stalls import why_no_more_runs
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import iso_day
from dagwhen.engine.times.instants import DAY
from tests.support import NEW_YORK, at, first_runs, local, prediction, run_command, windows

EXPIRY = {"cron": "0 16 * * 5#3", "exchange": "XNYS", "if_closed": "before"}


def day(text):
    return at(f"{text}T00:00Z") // DAY


def trade_dates(count, start, **stated):
    schedule = prediction(**stated, start=start, catchup=True)
    return [iso_day(schedule.trade_date(run.end))[5:] for run in first_runs(schedule, count)]


@pytest.mark.parametrize(
    ("parse", "typed", "means"),
    [
        *((exchange_code, text, "XHKG") for text in ("Hong Kong", "hongkong", "HKEX")),
        (exchange_code, "sao paulo", "BVMF"),
        (exchange_code, "new york", "XNYS"),
        (exchange_code, "xetra", "XETR"),
        *((country_code, text, "GB-ENG") for text in ("gb-eng", "gb_eng", "UK-England", "United Kingdom - England")),
        (country_code, "guinea-bissau", "GW"),
        (country_code, "jpn", "JP"),
        *((Workweek.parse, text, "sun-thu") for text in ("Sun to Thu", "sunday–thursday", "su,mo,tu,we,th")),
        (Workweek.parse, "mon, wed and fri-sat", "mon,wed,fri-sat"),
        (Workweek.parse, "sun-sat", "mon-sun"),
    ],
)
def test_names(parse, typed, means):
    assert str(parse(typed)) == means


@pytest.mark.parametrize(
    ("typed", "means"),
    [
        ("The 4th business day of each month", "4th of month"),
        ("4 of month", "4th of month"),
        ("second to last of quarter", "2nd last of quarter"),
        ("2nd-last of year", "2nd last of year"),
        ("last, first of week", "first,last of week"),
        ("1-3 and 5th of month", "1st-3rd,5th of month"),
        ("3rd last-last of month", "3rd last-last of month"),
        ("11th,12th,21st of month", "11th,12th,21st of month"),
    ],
)
def test_nth_business_day_forms(typed, means):
    for text in (typed, means):
        assert str(prediction(exchange="XNYS", on=text).settings.kind.cutoffs.selection) == means


@pytest.mark.parametrize(
    ("stated", "key", "says"),
    [
        ({"exchange": "XNYS", "on": "24th of month"}, "on", "the most in one month is 23"),
        ({"exchange": "XNYS", "on": "6th last of week"}, "on", "the most in one week is 5"),
        *(
            ({"exchange": "XNYS", "on": text}, "on", "is not a day of")
            for text in ("0th of month", "last", "first-last of week")
        ),
        ({"country": "JP", "open": "market"}, "open", "needs an exchange"),
        ({"country": "JP", "while_open": "30m"}, "while_open", "needs an exchange"),
        ({"exchange": "XNYS", "close": "market", "open": "market"}, "open", "only one of these"),
        ({"exchange": "XNYS", "while_open": "0m"}, "while_open", "within a day"),
        ({"exchange": "XNYS", "while_open": "1h", "delay": "T+1 07:00"}, "delay", "one instant"),
        ({"exchange": "XNYS", "delay": "T+0 17:00"}, "delay", "before the window ends"),
        ({"exchange": "XNYS", "delay": "T+1"}, "delay", "no time of day"),
        ({"exchange": "XNYS", "delay": "1mo"}, "delay", "months"),
        ({"exchange": "XNYS", "workweek": "sat-sun"}, "workweek", "no open day"),
        ({"workweek": "weekdays"}, "workweek", "not a working week"),
        ({"country": "US-NY"}, "tz", "US has . time zones"),
        *(({"country": text}, "country", "Did you mean GB-ENG") for text in ("England", "gb eng")),
        ({"exchange": "XNYS", "close": "market", "delay": "T+0 15:00", "now": "2026-11-27"}, "delay", "at 16:00"),
        ({"country": "GB-XX"}, "country", "ENG, NIR, SCT and WLS"),
        ({"country": "Frence"}, "country", "Did you mean France"),
        ({"cron": "@daily", "country": "JP"}, "if_closed", "skip"),
        ({"cron": "@daily", "if_closed": "skip"}, "if_closed", "needs a calendar"),
        ({"exchange": "XNYS", "if_closed": "skip"}, "if_closed", "no cron"),
        (EXPIRY | {"on": "last of month"}, "on", "does not apply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mix_that_means_nothing_is_refused_by_name(stated, key, says):
    with pytest.raises(InputError, match=says) as refusal:
        prediction(**stated)
    assert refusal.value.key == key


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"exchange": "XNYS", "on": "2nd last of month"}, "at 18:00 on the 2nd last XNYS trading day of each month"),
        ({"exchange": "XLON", "open": "market-30m"}, "Runs 30 minutes before the open of each XLON trading day."),
        ({"exchange": "XHKG", "while_open": "1h"}, "every hour while the market is open, and at each close"),
        ({"exchange": "XLON,XNYS"}, "each joint XLON and XNYS trading day (Europe/London)"),
        ({"country": "DE-BY"}, "each DE-BY business day (Europe/Berlin)"),
        ({"workweek": "sun-thu", "holidays": "2027-01-03"}, "in a Sunday to Thursday week but for 1 listed holiday"),
        ({"country": "JP", "delay": "T+2 09:00"}, "Its run is created 2 open days later, at 09:00 (Asia/Tokyo)."),
        (EXPIRY, "(America/New_York), or if that day is closed, on the last XNYS trading day before it."),
        ({"cron": "0 9 * * *", "holidays": "2027-01-01", "if_closed": "skip"}, "(UTC), keeping to weekdays but for 1"),
        (
            {"holidays": "2027-01-01", "on": "first of year"},
            "first weekday of each year, not counting 1 listed holiday",
        ),
    ],
)
def test_english(stated, words):
    assert words in prediction(**stated).description


def test_a_week_starts_after_the_calendars_own_weekend():
    assert trade_dates(2, "2026-03-01", workweek="sun-thu", on="first of week") == ["03-08", "03-15"]
    assert trade_dates(2, "2026-03-01", workweek="sat-wed", on="last of week") == ["03-11", "03-18"]
    assert trade_dates(2, "2026-03-01", open_days="2026-03-15", on="last of week") == ["03-15", "03-20"]


def test_make_up_days_are_worked(folder):
    assert trade_dates(3, "2026-10-08", country="CN", tz="Asia/Shanghai") == ["10-09", "10-10", "10-12"]
    folder({"days.json": '{"holidays": {"2026-10-09": "Bridge"}, "workdays": {"2026-10-10": "Make-up day"}}'})
    assert trade_dates(2, "2026-10-08", holidays="days.json") == ["10-10", "10-12"]
    assert trade_dates(2, "2026-10-08", holidays="days.json", exchange="XNYS") == ["10-12", "10-13"]


def test_a_day_given_as_open_has_the_hours_of_a_full_day():
    schedule = prediction(exchange="XNYS", close="market", open_days="2026-11-28", start="2026-11-27", catchup=True)
    assert windows(schedule, 1) == [("2026-11-27T13:00-05:00", "2026-11-28T16:00-05:00")]


def test_a_workweek_cannot_open_a_day_and_says_so():
    (assumption,) = prediction(country="JP", workweek="mon-sat").assumptions
    assert assumption.startswith("Saturday stays closed")


def test_a_delay_is_not_refused_for_a_few_weeks_of_odd_clocks():
    # London closes at 11:30 in New York, but at 12:30 until its own clocks change.
    stated = {"exchange": "XLON", "close": "market", "tz": "America/New_York", "delay": "T+0 12:00"}
    schedule = prediction(**stated, now="2026-03-27")
    assert [local(schedule, run.run_after)[5:16] for run in first_runs(schedule, 2)] == ["03-27T12:30", "03-30T12:00"]


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("--exchange XNYS --close market --while-open 1h", "--close and --while-open: "),
        ("--on 'last of month'", "--on: It needs open days"),
        ("--tz UTC --delay 2h", "--delay: It needs open days"),
    ],
)
def test_a_refusal_names_its_flags(typed, names):
    assert names in run_command("runs", *shlex.split(typed)).err


def test_a_new_cutoff_replaces_the_old_one_until_it_is_removed():
    spec = ScheduleSpec({"exchange": "XNYS", "close": "market"}).changed({"open": "market"}).changed({"delay": "1h"})
    assert spec.stated == {"exchange": "XNYS", "open": "market", "delay": "1h"}
    assert spec.changed({"open": ""}).stated == {"exchange": "XNYS", "close": "market", "delay": "1h"}


def test_the_trade_date_moves_no_older_column():
    found = run_command("manual", "--exchange", "XNYS", "--at", "2026-11-28", "--format", "csv")
    assert found.out.splitlines()[0].endswith(",schedule,same_window_as,trade_date,partition_key")


@pytest.mark.parametrize(
    ("code", "typed"),
    [
        ("closed-day", "'0 9 1 * *' --reading interval --against XLON"),
        ("closed-day", "'0 */6 * * *' --tz Asia/Tokyo --against XLON,XNYS"),
        ("closed-day", "--exchange XNYS --against XLON"),
        ("closed-day", "--country JP --against XNYS"),
        ("closed-day", "'0 9 * * *' --exchange XNYS --if-closed after --against XLON"),
        ("mid-session", "--exchange XNYS --close 18:00 --tz Europe/London"),
    ],
)
def test_the_flags_of_a_fix_end_its_finding_and_keep_the_zone(code, typed):
    def answer(command, *more):
        return json.loads(run_command(command, *shlex.split(typed), *more, "--now=2026-06-02", "--format=json").out)

    (fix,) = (each["fix"] for each in answer("check") if each["code"] == code)
    flags = shlex.split(fix.rpartition(" Add ")[2].removesuffix("."))
    assert code not in [each["code"] for each in answer("check", *flags)]
    assert answer("runs", *flags)[0]["run_after"][-6:] == answer("runs")[0]["run_after"][-6:]


@pytest.mark.parametrize(
    ("stated", "advice"),
    [
        ({"every": "1d"}, "use a cron on the calendar of XLON"),
        ({"exchange": "XLON", "delay": "14h"}, "in open days"),
        ({"exchange": "XLON", "open_days": "2027-01-02"}, "extra open days"),
    ],
)
def test_advice_that_no_flag_carries_out(stated, advice):
    notes = check(prediction(**stated, against="XLON", now="2026-06-02"))
    (note,) = (note for note in notes if note.code == "closed-day")
    assert (advice in note.fix, note.changes) == (True, ())


def test_a_closed_day_says_who_is_shut():
    days = prediction(exchange="XNYS,XLON", country="JP", holidays="2026-05-04 Offsite").settings.kind.business_days
    assert [who for who, _ in days.closures(day("2026-05-04"))] == [OWN_CALENDAR, "XLON", "JP"]
    assert days.closures(day("2026-05-05")) == [DayClosure("JP", "Children's Day")]
    assert (days.closures(day("2026-05-07")), days.kind(day("2026-05-09"))) == ([], DayKind.DAY_OFF)
    assert days.holiday_named("good fri", day("2026-04-04")) == day("2027-03-26")
    assert days.holiday_named("nothing", 0) is None


def test_a_countrys_names_are_english_whatever_the_locale(monkeypatch):
    from dagwhen.engine.calendars.build_country import build_country

    monkeypatch.setenv("LANGUAGE", "uk")
    assert dict(build_country("LU")["names"])[day("2026-12-25")] == "Christmas Day"


def test_with_catchup_off_the_first_delayed_run_is_the_first_that_is_not_yet_due():
    schedule = prediction(exchange="XNYS", delay="T+1 07:00", now="2026-11-26 10:00")
    past, first = schedule.timeline.runs(0, 2)
    assert [local(schedule, each)[5:16] for each in first[1:]] == ["11-27T07:00", "11-24T18:00", "11-25T18:00"]
    assert past.end == first.start
    assert runs_covering(schedule, first.end).spans == [range(2, 3)]


@pytest.mark.parametrize("last_run", ["2026-11-10 07:00", "2026-11-10 20:00"])
def test_after_a_pause_a_run_that_was_still_waiting_is_made(last_run):
    schedule = prediction(exchange="XNYS", delay="T+1 07:00", last_run=last_run)
    assert windows(schedule, 1) == [("2026-11-09T18:00-05:00", "2026-11-10T18:00-05:00")]


@pytest.mark.parametrize("catchup", [True, False])
def test_airflows_edges_lose_no_window_to_a_long_delay(catchup):
    schedule = prediction(exchange="XNYS", delay="3d", builtin_bounds=True, start="2026-12-01", catchup=catchup)
    runs = first_runs(schedule, 30)
    assert [run.start for run in runs[1:]] == [run.end for run in runs[:-1]]


def test_runs_stop_where_a_countrys_data_or_a_delays_day_is_unknown():
    schedule = prediction(country="LK", delay="T+1 07:00", now="2027-12-29 12:00")
    assert [iso_day(schedule.trade_date(run.end)) for run in schedule.timeline.runs()] == ["2027-12-29", "2027-12-30"]
    assert "LK in holidays" in why_no_more_runs(schedule)


def test_a_cron_that_never_meets_an_open_day_never_fires():
    assert [
        note.code for note in schedule_notes(prediction(**EXPIRY | {"cron": "0 9 * * 6", "if_closed": "skip"}))
    ] == ["never-fires"]


def test_a_cron_on_a_calendar_crosses_clock_changes_as_airflow_does():
    stated = {"tz": NEW_YORK, "catchup": True}
    for cron, start in [("30 * * * *", "2026-03-08"), ("30 * * * *", "2026-11-01"), ("30 1,2 * * *", "2026-11-01")]:
        plain = prediction(cron, start=start, **stated)
        on_a_calendar = prediction(cron, start=start, workweek="mon-sun", if_closed="skip", **stated)
        assert first_runs(on_a_calendar, 5) == first_runs(plain, 5)


def test_a_day_that_the_zone_skipped_has_no_cutoff_of_its_own():
    schedule = prediction(workweek="mon-sun", tz="Pacific/Apia", start="2011-12-29", catchup=True)
    assert [end[:10] for _, end in windows(schedule, 2)] == ["2011-12-31", "2012-01-01"]
    assert all(run.start < run.end for run in first_runs(schedule, 3))


def test_a_delay_in_open_days_is_never_treated_as_evenly_spaced():
    stretch, index = prediction(workweek="mon-sun", tz="UTC", delay="T+1 07:00", now="2027-02-01").timeline.locate(5)
    assert stretch.ticks.evenly_spaced_until(index) == index + 1


def test_changing_its_cron_or_its_exchange_keeps_a_cron_on_its_calendar():
    spec = prediction(**EXPIRY).spec
    for change in ({"cron": "@daily"}, {"exchange": "XLON"}):
        assert spec.changed(change).stated == EXPIRY | change
    assert spec.changed({"cron": "@once"}).stated == {"cron": "@once"}
    assert spec.changed({"cron": "@daily", "if_closed": ""}).stated == {"cron": "@daily"}


@pytest.mark.parametrize(
    ("stated", "cron"),
    [
        ({"close": "market"}, "0 16 * * 1-5"),
        ({"on": "last of quarter"}, "0 18 L 3,6,9,12 *"),
        ({"on": "4th of month"}, "0 18 4 * *"),
        ({"on": "last of week"}, "0 18 * * 5"),
        ({"while_open": "30m"}, "0,30 10-16 * * 1-5"),
    ],
)
def test_it_is_compared_with_the_closest_cron(stated, cron):
    assert default_comparison(prediction(exchange="XNYS", **stated)).stated["cron"] == cron


def test_every_recipe_in_the_docs_has_runs_and_nothing_to_fix():
    page = (Path(__file__).parents[3] / "docs" / "calendars.md").read_text(encoding="utf-8")
    recipes = re.findall(r"(?m)\| `(.+)` \|$", page.partition("## Open days")[0])
    assert len(recipes) > 10
    for flags in recipes:
        arguments = [*shlex.split(flags), "--now", "2027-01-01", "--format", "json"]
        assert len(run_command("runs", *arguments).json) == 10, flags
        assert run_command("check", "--strict", *arguments).status == 0, flags


def test_a_run_fifty_years_on_has_its_number():
    schedule = prediction(workweek="mon-sun", cron="* * * * *", if_closed="skip", start="2000-01-01", catchup=True)
    assert first_runs(schedule, 1, since="2050-01-01")[0].number == 18_263 * 1440 + 1
    schedule = prediction(exchange="XNYS", on="last of month", delay="T+1 07:00", start="2000-01-01", catchup=True)
    assert first_runs(schedule, 1, since="2050-01-01")[0].number == 50 * 12 - 1
