"""Short ways to state a schedule and to read its runs, and seeded random schedules."""

import io
import json
import os
import random
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime
from typing import NamedTuple
from unittest import mock

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import iso, iso_day, iso_in
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, from_datetime
from dagwhen.engine.times.zones import zone_named
from dagwhen.tui.cli import main

NEW_YORK = "America/New_York"
ZONES = (
    *("UTC", NEW_YORK, NEW_YORK, "Europe/London", "Europe/Zurich", "Australia/Lord_Howe", "America/Santiago"),
    *("Asia/Kolkata", "Pacific/Chatham", "Antarctica/Troll", "Africa/Casablanca", "America/Havana", "Pacific/Apia"),
)
ROUNDS = int(os.environ.get("DAGWHEN_TEST_ROUNDS", "1"))
"""Multiplies the number of random schedules, for a deeper search than CI makes."""


def at(text):
    return from_datetime(datetime.fromisoformat(text))


CLOCK = at("2026-12-25T12:00Z")


def prediction(cron=None, **stated):
    values = {"cron": cron, **stated}
    return Prediction.of(ScheduleSpec({key: str(value) for key, value in values.items() if value is not None}), CLOCK)


def sources_in(path):
    """The schedules in a file or a folder."""
    return list(read_project(LoadRequest(CLOCK, (SourcePath(path),))).selected)


def first_runs(schedule, count, since=None):
    first = 1 if since is None else schedule.timeline.position_at(schedule.settings.instant(since))
    return list(schedule.timeline.runs(first, first + count))


def local(schedule, instant):
    """2026-11-27T18:00-05:00"""
    text = iso_in(instant, schedule.zone)
    return text[:16] + text[19:] if text[16:19] == ":00" else text


def windows(schedule, count, since=None):
    return [(local(schedule, run.start), local(schedule, run.end)) for run in first_runs(schedule, count, since)]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with mock.patch("sys.argv", ["dagwhen", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        status = main()
    return Result(status, out.getvalue(), err.getvalue())


def random_cron(rng):
    minute = rng.choice(["0", "30", "15", "0,45", "*/30", "*/20", "5-10/5", "*/45", "59"])
    hour = rng.choice(["*", "*", "*", "0", "1", "2", "3", "23", "1-3", "2,3", "*/2", "22-2", "9-16", "*,5", "0-23"])
    days = rng.choice(
        ["* * *"] * 6
        + ["* * 1-5", "* * 0", "* * 6,7", "* * FRI-MON", "1 * *", "L * *", "*/2 * *", "1-7 * 1", "* * L5", "15W * *"]
        + ["* * 0#2", "? * SUN", "* 3,10,11 *", "31 * *", "8-14 * 0#2", "5-5 * *"]
    )
    return f"{minute} {hour} {days}" + rng.choice([""] * 8 + [" 30", " 0,20"])


def near_a_change(rng, zone_name):
    year = rng.choice([2011, 2023, 2024, 2026, 2040])
    first = at(f"{year}-01-01T00:00Z")
    changes = zone_named(zone_name).changes(first, first + 366 * DAY)
    centre = rng.choice(changes).at if changes and rng.random() < 0.9 else first + rng.randrange(-2, 366) * DAY
    return centre + rng.choice([rng.randrange(-12, 12) * 15 * MINUTE, rng.randrange(-80, 30) * HOUR])


def random_open_days(rng, moment):
    def dates(count):
        return ",".join(iso_day(moment // DAY + rng.randrange(-5, 40)) for _ in range(count))

    days = rng.choice(
        [{"exchange": code} for code in ("XNYS", "XNYS", "XLON", "XHKG", "XLON,XNYS")]
        + [{"country": "GB-ENG"}, {"country": "CN"}, {"holidays": dates(4)}, {"workweek": "mon-sun"}]
        + [{"workweek": "sun-thu", "holidays": dates(3)}]
    )
    return days | ({"open_days": dates(2)} if rng.random() < 0.2 else {})


def random_business(rng, moment):
    """Trading close, or a cron on a calendar."""
    stated = random_open_days(rng, moment)
    if rng.random() < 0.35:
        crons = "; ".join(random_cron(rng) for _ in range(rng.choice([1, 1, 2])))
        reading = rng.choice(["trigger", "interval"])
        return stated | {"cron": crons, "if_closed": rng.choice(["skip", "before", "after"]), "reading": reading}
    cutoffs = [{}, {"close": "02:30"}, {"close": "11:00"}, {"open": "00:00"}]
    if "exchange" in stated:
        cutoffs += [{"close": "market"}, {"open": "market-30m"}, {"while_open": "45m"}, {"while_open": "2h"}]
    stated |= rng.choice(cutoffs)
    if rng.random() < 0.35:
        stated["on"] = rng.choice(["last of month", "4th of month", "first,last of week", "1st-3rd of quarter"])
    if rng.random() < 0.4:
        stated["delay"] = rng.choice(["90m", "3d"] + ([] if "while_open" in stated else ["T+2 07:00", "T+3 02:30"]))
    return stated | ({"builtin_bounds": "true"} if rng.random() < 0.3 else {})


def random_settings(seed, *, releases=("2.8", "2.11", "3.0", "3.1")):
    """Any time-based schedule, most often close to a clock change. Some follow one of `releases`."""
    rng = random.Random(seed)
    zone = rng.choice(ZONES)
    moment = near_a_change(rng, zone)
    catchup = rng.random() < 0.5
    stated = {"tz": zone, "catchup": str(catchup)}
    kind = rng.choice(["cron"] * 6 + ["business"] * 3 + ["crons", "crons", "every", "every", "events", "once"])
    if kind == "business":
        stated |= random_business(rng, moment)
    elif kind == "cron":
        stated |= {"cron": random_cron(rng), "reading": rng.choice(["trigger", "interval"])}
    elif kind == "crons":
        stated |= {"cron": "; ".join(random_cron(rng) for _ in range(rng.choice([2, 3]))), "reading": "trigger"}
    elif kind == "every":
        every = rng.choice(["45m", "6h", "1d", "7d", "1mo", "3mo", "1mo2d", "25h"])
        stated |= {"every": every, "reading": rng.choice(["trigger", "interval"])}
    elif kind == "events":
        stated["events"] = "; ".join(iso(moment + rng.randrange(-90, 200) * HOUR) for _ in range(12))
        stated["restrict_to_events"] = str(rng.random() < 0.5)
    else:
        stated["cron"] = "@once"
    if stated.get("reading") == "trigger":
        if rng.random() < 0.5:
            stated["interval"] = rng.choice(["30m", "90m", "6h", "1d", "7d"])
        if kind in ("cron", "crons") and rng.random() < 0.3:
            stated |= rng.choice([{"run_immediately": "true"}, {"run_within": "40m"}])
    if catchup or rng.random() < 0.6:
        stated["start"] = iso(moment)
    stated["now"] = iso(moment + rng.choice([0, 7 * MINUTE, -30 * HOUR, 50 * HOUR, 400 * DAY]))
    if rng.random() < 0.25:
        stated["end"] = iso(moment + rng.randrange(0, 400) * HOUR)
    if rng.random() < 0.3 and "start" in stated and at(stated["now"]) < moment + 30 * DAY:
        stated["last_run"] = iso(at(stated["now"]) - rng.choice([0, 90 * MINUTE, 40 * HOUR]))
    if rng.random() < 0.2 and releases:
        stated["airflow"] = rng.choice(releases)
    return stated
