"""A schedule as Airflow code. It names its timetable class, so it means the same on every deployment."""

import json
import re

from dagwhen.engine.answers.rerun import PLACEHOLDER_DAG_ID
from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.fields import Kind, Reading
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.wording import iso_day


def schedule_argument(settings: Settings) -> str:
    """The one line that states the schedule."""
    return f"schedule={_Writer(settings).schedule()}"


def dag_file(settings: Settings) -> str:
    writer = _Writer(settings)
    start, end, catchup = settings.restriction
    arguments = [
        _string(re.sub(r"[^\w.-]+|\.{2,}", "_", settings.source.name)[:250] or PLACEHOLDER_DAG_ID),
        f"schedule={writer.schedule()}",
        *(f"{name}={writer.moment(at)}" for name, at in (("start_date", start), ("end_date", end)) if at is not None),
        f"catchup={catchup}",
    ]
    writer.imports.add("from airflow import DAG" if settings.airflow == 2 else "from airflow.sdk import DAG")
    imports = "\n".join(sorted(writer.imports, key=lambda line: (line.startswith("from"), line)))
    return f"{imports}\n\nwith DAG(\n" + "".join(f"    {each},\n" for each in arguments) + ") as dag:\n    ...\n"


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class _Writer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.imports: set[str] = set()

    def schedule(self) -> str:
        settings = self.settings
        if settings.kind in (Kind.CUSTOM, Kind.OUTSIDE):
            raise InputError(f"There is no DAG code to write for this kind of schedule ({settings.kind.lower()}).")
        if settings.trading_days:
            return self._trading_close()
        if settings.reading:
            return self._ticking()
        if settings.kind is Kind.EVENTS:
            dates = f"[{', '.join(map(self.moment, settings.events))}]"
            return self._call(
                "airflow.timetables.events", "EventsTimetable", dates, restrict_to_events=settings.restrict_to_events
            )
        return '"@once"' if settings.kind is Kind.ONCE else "None"

    def _ticking(self) -> str:
        settings = self.settings
        crons = [_string(cron.text) for cron in settings.crons]
        ticks, zone = crons or [self._period(settings.every)], crons and self._zone()
        if settings.reading is Reading.INTERVAL:
            name = "CronDataIntervalTimetable" if crons else "DeltaDataIntervalTimetable"
            return self._call("airflow.timetables.interval", name, *ticks, timezone=zone)
        name = ("DeltaTriggerTimetable", "CronTriggerTimetable", "MultipleCronTriggerTimetable")[min(len(crons), 2)]
        eager = settings.run_immediately
        return self._call(
            "airflow.timetables.trigger",
            name,
            *ticks,
            timezone=zone,
            interval=settings.interval and self._period(settings.interval),
            run_immediately=eager if isinstance(eager, bool) else self._period(eager),
        )

    def _trading_close(self) -> str:
        settings, days = self.settings, self.settings.trading_days
        assert days
        holidays = [_string(iso_day(day)) for day in days.holidays]
        return self._call(
            "dagwhen.engine.plugin",
            "TradingCloseTimetable",
            exchange=days.exchange and _string(days.exchange.code),
            holidays=holidays and f"[{', '.join(holidays)}]",
            close=_string(str(settings.close)),
            timezone=_string(settings.zone.name),
            builtin_bounds=settings.builtin_bounds,
        )

    def _call(self, module: str, name: str, *arguments: str, **keywords: object) -> str:
        self.imports.add(f"from {module} import {name}")
        return f"{name}({', '.join([*arguments, *(f'{key}={value}' for key, value in keywords.items() if value)])})"

    def _period(self, period: Period) -> str:
        parts = {f"{word}s": amount for amount, _, word in period.parts()}
        if period.months:
            return self._call("dateutil.relativedelta", "relativedelta", **parts)
        return self._call("datetime", "timedelta", **parts)

    def _zone(self) -> str:
        zone = self.settings.zone
        if zone.name[0] not in "+-":
            return _string(zone.name)
        self.imports.add("import pendulum")
        return f"pendulum.FixedTimezone({zone.offset(0) // 10**6})"

    def moment(self, instant: Instant) -> str:
        self.imports.add("import pendulum")
        zone = self.settings.zone
        local = zone.local(instant)
        parts = [*local.timetuple()[:6], local.microsecond]
        while len(parts) > 3 and not parts[-1]:
            parts.pop()
        # pendulum takes the second pass of a repeated time, unless it is told otherwise.
        fold = ", fold=0" if zone.instant(zone.wall(instant)) != instant else ""
        return f"pendulum.datetime({', '.join(map(str, parts))}, tz={self._zone()}{fold})"
