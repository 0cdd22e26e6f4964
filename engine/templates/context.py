"""The values that Airflow gives to the templates of one run, by release."""

import datetime as dt
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.dag_facts import Unresolvable
from dagwhen.engine.settings.date_values import context_names
from dagwhen.engine.settings.template_facts import RUN_TIME, PartlyKnown
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.instants import DAY, Instant, to_utc
from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.readings import IntervalTimetable
from dagwhen.engine.timetables.run_info import Restriction, Window


def _or_none(format_date: Callable[[Any], str]) -> Callable[[Any], str | None]:
    return lambda value: None if value is None else format_date(value)


FILTERS = {
    "ds": _or_none(lambda date: date.strftime("%Y-%m-%d")),
    "ds_nodash": _or_none(lambda date: date.strftime("%Y%m%d")),
    "ts": _or_none(lambda date: date.isoformat()),
    "ts_nodash": _or_none(lambda date: date.strftime("%Y%m%dT%H%M%S")),
    "ts_nodash_with_tz": _or_none(lambda date: date.isoformat().replace("-", "").replace(":", "")),
}


class DagRunType(str, Enum):  # noqa: UP042 - Airflow 3's is no StrEnum, and so prints as DagRunType.SCHEDULED.
    SCHEDULED = "scheduled"
    MANUAL = "manual"
    ASSET_TRIGGERED = "asset_triggered"


@dataclass(frozen=True)
class RunValues:
    """All that templates can learn about a run."""

    run_type: DagRunType
    run_id: str | None  # None if it cannot be predicted.
    run_after: Instant
    logical_date: Instant | None
    window: Window | None  # With a logical date, None means that it is not known.
    partition_key: str | None = None

    @classmethod
    def scheduled(cls, prediction: Prediction, run: ScheduledRun) -> Self:
        if not (kind := prediction.settings.kind).has_logical_date:  # Its id ends in random characters.
            return cls(DagRunType.SCHEDULED, None, run.run_after, None, None, kind.partition_key(run.run_after))
        return cls(DagRunType.SCHEDULED, prediction.run_id(run), run.run_after, run.start, run.window)

    @classmethod
    def triggered_at(cls, at: Instant) -> Self:
        """A manual run of a DAG that has no schedule."""
        return cls(DagRunType.MANUAL, None, at, at, Window(at, at))

    @classmethod
    def started_by_assets(cls, release: Release, at: Instant) -> Self:
        """On Airflow 2 its window spans those of the runs that updated the assets."""
        return cls(DagRunType.ASSET_TRIGGERED, None, at, at if release.dates_asset_runs else None, None)


class TemplateContext:
    def __init__(self, prediction: Prediction, run: RunValues, release: Release) -> None:
        import pendulum  # These are slow to import.

        from dagwhen.engine.templates.macros import macros_of

        self._prediction, self._run, self._release = prediction, run, release
        self._utc = pendulum.UTC
        self._values: dict[str, object] = {"macros": macros_of(release), "test_mode": False}
        self._values |= {"run_id": run.run_id or RUN_TIME, "dag": self._dag(), "dag_run": self._dag_run()}
        if run.run_type is DagRunType.SCHEDULED:
            self._values["partition_key"] = run.partition_key
        if run.logical_date is not None:
            self._values |= self._dates(run.logical_date)
        names = context_names(release, has_logical_date=run.logical_date is not None)
        self._values = {name: self._values.get(name, RUN_TIME) for name in names}

    def of_task(self, task_id: str, params: object) -> dict[str, object]:
        run, dag_id = self._run, self._prediction.name
        ids = {"task_id": task_id, "dag_id": dag_id}
        ids = {name: text for name, text in ids.items() if "@" not in text}  # Such a name stands for an unknown id.
        suffix = self._values.get("ds_nodash", run.run_id)
        own = {**ids, "run_id": self._values["run_id"]}
        if self._release.major == 2:
            instance = PartlyKnown("ti", own | {"execution_date": self._plain(run.logical_date)})
        else:
            instance = PartlyKnown("ti", own, ["execution_date"])
        return self._values | {
            "params": params,
            "task": PartlyKnown("task", ids),
            "task_instance": instance,
            "ti": instance,
            "task_instance_key_str": f"{dag_id}__{task_id}__{suffix}" if suffix and len(ids) == 2 else RUN_TIME,
        }

    def _pendulum(self, instant: Instant) -> dt.datetime:
        import pendulum

        moment = to_utc(instant)
        return pendulum.DateTime(*moment.timetuple()[:6], moment.microsecond, self._utc)

    def _plain(self, instant: Instant | None) -> dt.datetime | None:
        """The dates of a run and of a task instance are not pendulum's."""
        return None if instant is None else to_utc(instant)

    def _dates(self, logical_date: Instant) -> dict[str, object]:
        date, window = self._pendulum(logical_date), self._run.window
        values: dict[str, object] = {name: format_date(date) for name, format_date in FILTERS.items()}
        values |= {"logical_date": date, "execution_date": date}
        if window:
            values |= zip(("data_interval_start", "data_interval_end"), map(self._pendulum, window), strict=True)
        if self._release.major == 2:
            neighbours = {"yesterday": logical_date - DAY, "tomorrow": logical_date + DAY}
            for name, instant in {**neighbours, **self._neighbours(logical_date)}.items():
                other = None if instant is None else self._pendulum(instant)
                values[f"{name}_execution_date"] = other
                values |= {f"{name}_{form}": FILTERS[form](other) for form in ("ds", "ds_nodash")}
        return values

    def _neighbours(self, logical_date: Instant) -> dict[str, Instant | None]:
        """Airflow 2's previous and next logical dates, as far as they are known."""
        run, timetable, kind = self._run, self._prediction.timetable, self._prediction.settings.kind
        if run.run_type is DagRunType.MANUAL:
            return {"prev": logical_date, "next": logical_date}
        if run.window is None:
            return {} if kind.is_time_based else {"prev": None, "next": None}
        found: dict[str, Instant | None] = {}
        dag = self._prediction.spec.dag
        if not kind.is_custom_class:
            # Only Airflow's own two data interval timetables have a previous date.
            has_previous = isinstance(timetable, IntervalTimetable) and not kind.cutoffs and not (dag and dag.assets)
            found["prev"] = timetable.ticks.before(logical_date) if has_previous else None  # type: ignore[attr-defined]
        with suppress(TimetableError):
            following = timetable.next_dagrun_info(run.window, Restriction(catchup=True), run.run_after)
            found |= {} if kind.is_continuous else {"next": following.window.start if following else None}
        return found

    def _dag_run(self) -> PartlyKnown:
        run = self._run
        values: dict[str, object] = {"dag_id": self._prediction.name, "run_id": run.run_id or RUN_TIME}
        values["logical_date"] = self._plain(run.logical_date)
        if run.window or run.logical_date is None:
            start, end = run.window or (None, None)
            values |= {"data_interval_start": self._plain(start), "data_interval_end": self._plain(end)}
        if run.partition_key is not None:
            values["partition_key"] = run.partition_key
        if self._release.major > 2:
            values |= {"run_after": self._plain(run.run_after), "run_type": run.run_type}
            return PartlyKnown("dag_run", values, ["execution_date", "external_trigger"])
        by_assets = run.run_type is DagRunType.ASSET_TRIGGERED
        values["run_type"] = self._release.asset_run_type if by_assets else run.run_type.value
        values |= {"execution_date": values["logical_date"], "external_trigger": run.run_type is DagRunType.MANUAL}
        return PartlyKnown("dag_run", values, ["run_after"])

    def _dag(self) -> PartlyKnown:
        name = self._prediction.name
        values = {"dag_id": RUN_TIME if "@" in name else name, "timezone": self._dag_zone()}
        spec = self._prediction.spec
        if spec.dag and self._release.major == 2 and spec.overridden.isdisjoint(("cron", "every")):
            given = spec.dag.arguments.values
            if isinstance(schedule := given.get("schedule_interval") or given.get("schedule"), str | dt.timedelta):
                values["schedule_interval"] = schedule
        return PartlyKnown("dag", values)

    def _dag_zone(self) -> object:
        """The DAG's time zone is that of its start date, which may differ from its timetable's."""
        spec = self._prediction.spec
        assert spec.dag
        if "tz" in spec.overridden:
            return self._prediction.zone.tz
        defaults = spec.dag.arguments.get("default_args") or {}
        default = defaults.get("start_date") if isinstance(defaults, Mapping) else Unresolvable.VALUE
        own = spec.dag.arguments.get("start_date")
        for start in [own, default] if self._release.major == 2 else [own or default]:
            if start is not None and not isinstance(start, dt.datetime):
                return RUN_TIME
            if start and start.tzinfo:
                return start.tzinfo
        return parse_zone(spec.deployment.get("tz", "UTC")).tz
