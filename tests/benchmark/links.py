"""How the cost of `check` grows with the number of linked DAGs."""

import tempfile
from functools import partial
from pathlib import Path

from tests.benchmark.processes import milliseconds
from tests.benchmark.results import Result, alternately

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


def many_sensors():
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        write_deployment(large, 2000)
        write_deployment(small, 200)
        # The findings are worked out and then waived, so that the command succeeds.
        waived = ("--ignore", "sensor-misses")
        times = alternately(*(partial(milliseconds, "check", each, *waived) for each in (large, small)), rounds=3)
        yield Result("`check` 2,000 DAGs with 2,000 sensors, against 200", *times, "ms", 12)


def forecast():
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        write_deployment(large, 2000)
        write_deployment(small, 200)
        simulated = (
            partial(milliseconds, "forecast", each, "--takes", "20m", "--format", "json") for each in (large, small)
        )
        checked = partial(milliseconds, "check", large, "--ignore", "sensor-misses")
        many, few, check = alternately(*simulated, checked, rounds=3)
        yield Result("a week's `forecast` of 2,000 linked DAGs, against their `check`", many, check, "ms", 2)
        yield Result("the same `forecast`, against 200 DAGs", many, few, "ms", 12)
