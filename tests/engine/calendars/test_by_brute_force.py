"""Seeded schedules, compared with a plain walk over the libraries' own days and hours.

DAGWHEN_TEST_CALENDARS=all takes every exchange and country, which needs some minutes.
"""

import os
import random
import warnings
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

import exchange_calendars
import holidays
import pandas as pd
import pytest
from croniter import croniter

from dagwhen.engine.calendars.exchanges import find_exchanges
from dagwhen.engine.times.instants import day_of, from_datetime
from tests.support import ROUNDS, prediction

EVERYTHING = os.environ.get("DAGWHEN_TEST_CALENDARS") == "all"
EXCHANGES = exchange_calendars.get_calendar_names(False) if EVERYTHING else ["XNYS", "XHKG", "XTAE", "CMES"]
COUNTRIES = sorted(holidays.list_supported_countries(False)) if EVERYTHING else ["CN", "AE"]
DAYS = [date(2023, 1, 1) + timedelta(days=count) for count in range(4 * 365 + 1)]
SINCE, UNTIL = datetime(2024, 1, 10, tzinfo=UTC), datetime(2026, 12, 1, tzinfo=UTC)
PLACES = {"first": [0], "4th": [3], "last": [-1], "2nd last": [-2], "first,last": [0, -1], "1st-3rd": [0, 1, 2]}
CRONS = (
    "0 16 * * 5#3",
    "0 9 1 * *",
    "30 7 * * 1-5",
    "0 10,15 * * *",
    "0 17 L * *",
    "30 2 * * 0",
    "0 9 25 * *; 0 8 * * 6",
)


def on_the_clock(day, clock, zone):
    """A skipped time moves forward, and a repeated one takes its second pass."""
    return max(datetime.combine(day, clock, zone).replace(fold=fold).astimezone(UTC) for fold in (0, 1))


def sessions(code):
    """Each open day's spans, from the library's schedule."""
    with warnings.catch_warnings(action="ignore"):
        calendar = exchange_calendars.get_calendar(code, start=str(DAYS[0]), end=str(DAYS[-1]))
    spans = {}
    for day, opens, pause, resume, closes in calendar.schedule[
        ["open", "break_start", "break_end", "close"]
    ].itertuples():
        has_break = not pd.isna(pause) and opens < pause < resume < closes
        spans[day.date()] = [(opens, pause), (resume, closes)] if has_break else [(opens, closes)]
    return calendar, spans


def chosen(open_days, places, unit):
    usual = set(open_days)

    def week(day):
        # Where Sundays are worked and Saturdays are not, a Sunday belongs with the Monday after it.
        near = [day + timedelta(weeks=weeks) for weeks in range(-4, 5)]
        begins = day.weekday() == 6 and sum(each in usual and each - timedelta(1) not in usual for each in near) > 2
        return (day + timedelta(begins)).isocalendar()[:2]

    keys = {"week": week, "month": lambda day: day.month, "quarter": lambda day: (day.month - 1) // 3}
    periods = [list(days) for _, days in groupby(open_days, keys.get(unit, lambda day: day.year))]
    return sorted({days[at] for days in periods for at in PLACES[places] if -len(days) <= at < len(days)})


def cuts_of(day, spans, zone, key, text):
    if key == "while_open":
        step = timedelta(minutes=int(text[:-1]))
        return [
            min(opens + step * n, closes) for opens, closes in spans for n in range(1, 1 - (opens - closes) // step)
        ]
    if not text.startswith("market"):
        return [on_the_clock(day, time.fromisoformat(text), zone)]
    return [(spans[0][0] if key == "open" else spans[-1][1]) + timedelta(minutes=int(text[6:-1] or 0))]


def trading_runs(rng, spans, zone, weeks):
    open_days = days = sorted(spans)
    cutoffs = [("close", "18:00"), ("close", "02:30"), ("open", "08:00")]
    if spans[days[0]]:
        cutoffs += [("close", "market"), ("close", "market+90m"), ("open", "market"), ("open", "market-30m")]
        cutoffs += [("while_open", "45m"), ("while_open", "120m")]
    key, text = rng.choice(cutoffs)
    stated = {key: text}
    if rng.random() < 0.5:
        places, unit = rng.choice(list(PLACES)), rng.choice(["month", "quarter", "year"] + ["week"] * 2 * weeks)
        stated["on"], days = f"{places} of {unit}", chosen(days, places, unit)
    delay = rng.choice([None, None, "14h"] + ([] if key == "while_open" else ["T+1 23:30", "T+3 07:00"]))
    ends = [
        (cutoff, day)
        for day in days
        for cutoff in cuts_of(day, spans[day], zone, key, text)
        if SINCE <= cutoff <= UNTIL
    ]

    def created(end, day):
        if delay and delay.startswith("T"):
            return on_the_clock(open_days[open_days.index(day) + int(delay[2])], time.fromisoformat(delay[4:]), zone)
        return end + timedelta(hours=14 if delay else 0)

    runs = [(created(end, day), start, end, day) for (start, _), (end, day) in pairwise(ends)]
    return stated | {"delay": delay}, runs


def cron_runs(rng, spans, zone):
    cron, if_closed, reading = (
        rng.choice(CRONS),
        rng.choice(["skip", "before", "after"]),
        rng.choice(["trigger", "interval"]),
    )
    ticks = set()
    for text in cron.split(";"):
        walls = croniter(text, datetime(2023, 12, 1))
        while (wall := walls.get_next(datetime)) < datetime(2026, 12, 20):
            day = wall.date()
            while day not in spans and if_closed != "skip" and day <= DAYS[-1]:
                day += timedelta(days=1 if if_closed == "after" else -1)
            if day in spans and (tick := on_the_clock(day, wall.time(), zone)) >= SINCE:
                ticks.add(tick)
    windows = pairwise(sorted(ticks)) if reading == "interval" else ((tick, tick) for tick in sorted(ticks))
    runs = [(end, start, end, None) for start, end in windows if end <= UNTIL]
    return {"cron": cron, "if_closed": if_closed, "reading": reading}, runs


def compare(seed, days, spans, zone, weeks=True):
    rng = random.Random(seed)
    for _ in range((40 if EVERYTHING and "exchange" in days else 8) * ROUNDS):
        stated, runs = cron_runs(rng, spans, zone) if rng.random() < 0.3 else trading_runs(rng, spans, zone, weeks)
        schedule = prediction(**days, **stated, start=SINCE.isoformat(), catchup=True)
        timeline = schedule.timeline
        got = timeline.runs(1, timeline.position_by_start(from_datetime(UNTIL) + 1))
        assert [(*run[1:], schedule.trade_date(run.end)) for run in got if run.end <= from_datetime(UNTIL)] == [
            (*map(from_datetime, instants), day and day_of(day)) for *instants, day in runs
        ], (days, stated)


@pytest.mark.parametrize("code", EXCHANGES)
@pytest.mark.slow
def test_an_exchange(code):
    calendar, spans = sessions(code)
    compare(code, {"exchange": code}, spans, calendar.tz)
    (listing,) = (each for each in find_exchanges() if each.code == code)
    last = calendar.bound_max()
    assert (listing.zone, listing.last_day) == (str(calendar.tz), last and str(last.date()))
    assert listing.name != code


@pytest.mark.parametrize("code", COUNTRIES)
def test_a_country(code):
    country = holidays.country_holidays(code, years=range(2022, 2028))
    spans = {day: [] for day in DAYS if country.is_working_day(day)}
    # The walk cannot tell a make-up Sunday from the start of a week.
    weeks = not country.weekend_workdays and country.is_weekend(date(2025, 3, 1))
    compare(code, {"country": code, "tz": "America/Santiago"}, spans, ZoneInfo("America/Santiago"), weeks)


def test_a_day_must_be_open_in_all():
    (calendar, spans), (_, others) = sessions("XHKG"), sessions("XNYS")
    england, closed = holidays.country_holidays("GB", "ENG"), date(2025, 5, 2)
    both = {day: hours for day, hours in spans.items() if day in others and day not in england and day.weekday() != 2}
    days = {"exchange": "XHKG,XNYS", "country": "GB-ENG", "workweek": "mon,tue,thu-sat", "holidays": closed}
    del both[closed]
    for seed in range(3):
        compare(seed, days, both, calendar.tz)
