"""Sensors: how the cost grows with how often a DAG runs, and with how many DAGs there are."""

import tempfile
import time
from functools import partial
from pathlib import Path

from dagwhen.engine.times.instants import MINUTE
from tests.benchmark.processes import megabytes, milliseconds
from tests.benchmark.results import Result, alternately
from tests.linked import dag, links_of, sensor
from tests.support import NEW_YORK

DAG_FILE = """
from datetime import timedelta

import pendulum
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import DAG

with DAG("dag_{number}", schedule="{cron}", start_date=pendulum.datetime({start}, tz="{zone}")):
    ExternalTaskSensor(task_id="wait", external_dag_id="dag_{upstream}", execution_delta=timedelta(minutes={delta}))
"""


def write_deployment(folder, count):
    """Each DAG has a schedule of its own, and waits for an earlier one. One sensor in ten misses."""

    def minute(number):
        return 4 * 60 + number * 7 % (19 * 60)

    for number in range(count):
        upstream = number // 2
        text = DAG_FILE.format(
            number=number,
            cron=f"{minute(number) % 60} {minute(number) // 60} * * *",
            start=f"{2020 + number % 5}, {1 + number % 12}, {1 + number % 28}",
            zone="Europe/Zurich",
            upstream=upstream,
            delta=minute(number) - minute(upstream) + 60 * (number % 10 == 9),
        )
        Path(folder, f"dag_{number}.py").write_text(text)


def _pair_milliseconds(cron):
    began = time.perf_counter()
    for _ in range(20):
        links = links_of(dag("up", cron, tz=NEW_YORK), dag("down", cron, sensor("up", 1440 * MINUTE), tz=NEW_YORK))
        assert links.outcome(links.links[0]).runs >= 365
    return 1000 * (time.perf_counter() - began) / 20


def minutely_sensor():
    times = alternately(*(partial(_pair_milliseconds, cron) for cron in ("* * * * *", "0 6 * * *")))
    yield Result("a year of a minutely DAG waiting on another, against a daily pair", *times, "ms", 2)


def many_sensors():
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        write_deployment(large, 2000)
        write_deployment(small, 200)
        # The findings are worked out and then waived, so that the command succeeds.
        waived = ("--ignore", "sensor-misses")
        times = alternately(*(partial(milliseconds, "check", each, *waived) for each in (large, small)), rounds=3)
        yield Result("`check` 2,000 DAGs with 2,000 sensors, against 200", *times, "ms", 10)
        yield Result("its peak memory, against 300 MB", megabytes("check", large, *waived), 300, "MB", 0.5)
