"""Seeded random schedules: what `code` writes for a release is loaded there, and must give the predicted runs."""

import random
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.dag_code import dag_file
from dagwhen.engine.queries.manual_trigger import ManualTrigger, manual_run
from dagwhen.engine.settings.dag_facts import DagFacts, Location
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.run_info import Window
from tests.support import CLOCK, ZONES, near_a_change, prediction

RUNS = 12
TRADING = {"exchange": "XNYS", "close": "market", "start": "2026-11-20", "catchup": True}


def ordinary_cron(rng):
    """The odd ones mean what the deployment's croniter says, whatever the release."""
    minute = rng.choice(["0", "30", "0,45", "*/20", "59"])
    hour = rng.choice(["*", "*", "0", "1", "2", "23", "1-3", "*/2", "9-16"])
    days = rng.choice(["* * *"] * 4 + ["* * 1-5", "* * 0", "1 * *", "15 * *"])
    return rng.choice([f"{minute} {hour} {days}"] * 9 + ["@daily", "@monthly"])


def random_settings(rng):
    zone = rng.choice([*ZONES, "+05:30"])
    moment, catchup = near_a_change(rng, "UTC" if zone[0] == "+" else zone), rng.random() < 0.4
    reading = {"reading": rng.choice(["trigger", "interval"])}
    stated = rng.choice(
        [{"cron": ordinary_cron(rng), **reading}] * 5
        + [{"every": rng.choice(["45m", "6h", "1d", "25h", "1mo", "3mo", "1mo2d", "12mo", "14mo"]), **reading}] * 3
        + [{"cron": f"{ordinary_cron(rng)}; {ordinary_cron(rng)}", "reading": "trigger"}, {"cron": "@once"}]
        + [{"events": "; ".join(iso(moment + rng.randrange(-90, 200) * HOUR) for _ in range(8))}]
    )
    if stated.get("reading") == "trigger":
        stated |= rng.choice([{}, {"interval": rng.choice(["30m", "6h", "1d"])}])
        stated |= rng.choice([{}, {}, {"run_immediately": True}, {"run_within": "40m"}]) if "cron" in stated else {}
    if catchup or rng.random() < 0.6:
        stated["start"] = iso(moment)
    if rng.random() < 0.25:
        stated["end"] = iso(moment + rng.randrange(400) * HOUR)
    now = moment + rng.choice([0, 7 * MINUTE, -30 * HOUR, 50 * HOUR, 400 * DAY])
    return stated | {"tz": zone, "catchup": catchup, "now": iso(now)}


def with_assets(schedule):
    asset = "Dataset" if schedule.settings.release.major == 2 else "Asset"
    facts = DagFacts(Location(Path("a.py"), 1, 1), assets_code=f'{asset}("s3://b/one") | {asset}("s3://b/two")')
    return Prediction.of(replace(schedule.spec, dag=facts), CLOCK)


def stepped(schedule, last):
    """As probe.py steps the real timetable."""
    now, found = schedule.settings.now, []
    while len(found) < RUNS:
        try:
            info = schedule.timetable.next_dagrun_info(last, schedule.settings.restriction, now)
        except TimetableError as error:
            return found if error.permanent else [*found, "raises"]
        if info is None:
            break
        found.append([info.run_after, *info.window])
        last, now = info.window, max(now, info.run_after)
    return found


def question_and_answer(schedule, rng):
    settings, now = schedule.settings, schedule.settings.now
    lasts = [None]
    # What another schedule left behind, in the past. A start date that `code` adds makes no promise about that.
    if (start := settings.restriction.earliest) is not None and (run := schedule.timeline.run(1)):
        end = max(min(run.start, now), start)
        lasts += [Window(end, end), Window(end + 30 * MINUTE, end + 90 * MINUTE)]
    trigger = ManualTrigger(now, logical_date=now - rng.randrange(100) * HOUR)
    question = {"code": dag_file(settings), "now": now, "count": RUNS, "lasts": lasts}
    manual = manual_run(schedule, trigger)
    named = [None, None] if settings.release.major == 2 else [manual.run_id, manual.run_after]
    answer = {"runs": [stepped(schedule, last) for last in lasts], "manual": [*named, *manual.window]}
    return question | {"trigger": [now, trigger.logical_date]}, answer


def compare(airflow, seeds):
    asked, refused = [], 0
    for seed in [*seeds, None]:
        rng = random.Random(seed or 0)
        stated = TRADING if seed is None else random_settings(rng)
        schedule = prediction(**stated, airflow=airflow.release)
        schedule = with_assets(schedule) if seed and seed % 10 == 0 else schedule
        try:
            asked.append((stated, *question_and_answer(schedule, rng)))
        except InputError:
            refused += 1
    answers = airflow.ask([question for _, question, _ in asked])
    differences = [
        f"{stated}\n    {first_difference(expected, real)}"
        for (stated, _, expected), real in zip(asked, answers, strict=True)
        if real != expected
    ]
    return f"{len(asked)} schedules, besides {refused} that it cannot run", differences


def first_difference(expected, real):
    if isinstance(expected, dict) and expected.keys() == real.keys():
        key = next(key for key in expected if expected[key] != real[key])
        return f"{key}: {first_difference(expected[key], real[key])}"
    if isinstance(expected, list) and isinstance(real, list):
        for index, pair in enumerate(zip(expected, real, strict=False)):
            if pair[0] != pair[1]:
                return f"[{index}] {first_difference(*pair)}"
    expected, real = (iso(each) if isinstance(each, int) else str(each)[:300] for each in (expected, real))
    return f"dagwhen has {expected}, and Airflow {real}"
