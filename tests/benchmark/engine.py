"""Runs a second, in one process."""

import time
from collections import deque
from datetime import datetime
from functools import partial
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim

from tests.benchmark.results import Result, alternately
from tests.support import NEW_YORK, prediction

DAILY = "0 6 * * *"  # The more often a cron fires, the further ahead dagwhen is.
START = datetime(2026, 1, 1, tzinfo=ZoneInfo(NEW_YORK))


def _rate(make_runs, count):
    began = time.perf_counter()
    ((made, _),) = deque(enumerate(islice(make_runs(), count), 1), maxlen=1)
    assert made == count
    return count / (time.perf_counter() - began)


def _dagwhen_rate(cron):
    def runs():
        return prediction(cron, reading="interval", tz=NEW_YORK, start=START.isoformat(), catchup=True).timeline.runs()

    return _rate(runs, 20_000)


def airflow_rate(cron):
    import pendulum
    from airflow.timetables.base import TimeRestriction
    from airflow.timetables.interval import CronDataIntervalTimetable

    def runs():
        timetable, last = CronDataIntervalTimetable(cron, NEW_YORK), None
        restriction = TimeRestriction(pendulum.instance(START).in_timezone("UTC"), None, True)
        while info := timetable.next_dagrun_info(last_automated_data_interval=last, restriction=restriction):
            last = info.data_interval
            yield info

    return _rate(runs, 2000)


def against_airflow():
    rates = alternately(partial(_dagwhen_rate, DAILY), partial(airflow_rate, DAILY))
    yield Result(f"engine, `{DAILY}`, against Airflow", *rates, "runs/s", 100)


def against_cronsim():
    rates = alternately(partial(_dagwhen_rate, DAILY), partial(_rate, partial(CronSim, DAILY, START), 20_000))
    yield Result(f"engine, `{DAILY}`, against cronsim", *rates, "runs/s", 10)
