"""Writes a schedule's values as Python source for a DAG file, and collects the imports that they need."""

import json

from dagwhen.engine.errors import InputError
from dagwhen.engine.releases import Release
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zones import UTC, Zone

_INSTEAD = {
    "DatasetOrTimeSchedule": "Schedule the DAG on its datasets or by the clock, and not both.",
    "DeltaTriggerTimetable": "Use the interval reading, or a cron.",
    "MultipleCronTriggerTimetable": "Write a DAG for each cron.",
}


def missing_class_assumption(release: Release, name: str) -> tuple[str, ...]:
    """The assumption to report if the release lacks this timetable class."""
    return (f"{lack} These are the runs that it would give.",) if (lack := release.lacks(name)) else ()


class CodeWriter:
    def __init__(self, release: Release, zone: Zone) -> None:
        self.release = release
        self.imports: set[str] = set()
        self._zone = zone

    @staticmethod
    def string(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    def call(self, module: str, name: str, *arguments: str, **keywords: object) -> str:
        """Write a call. Keywords that are empty or false, or that the release does not have, are left out."""
        if lack := self.release.lacks(name):
            raise InputError(f"{lack} {_INSTEAD[name]}")
        self.imports.add(f"from {module} import {name}")
        given = [f"{key}={value}" for key, value in keywords.items() if value and not self.release.lacks(key)]
        return f"{name}({', '.join([*arguments, *given])})"

    def period(self, period: Period) -> str:
        parts = {f"{word}s": amount for amount, _, word in period.parts()}
        if period.months:
            return self.call("dateutil.relativedelta", "relativedelta", **parts)
        return self.call("datetime", "timedelta", **parts)

    def zone(self) -> str:
        if self._zone.name[0] not in "+-":
            return self.string(self._zone.name)
        self.imports.add("import pendulum")
        maker = "timezone" if self.release.may_have_pendulum_2 else "FixedTimezone"
        return f"pendulum.{maker}({self._zone.offset(0) // 10**6})"

    def moment(self, instant: Instant) -> str:
        self.imports.add("import pendulum")
        # For a repeated time, pendulum picks the second occurrence unless it is given fold=0.
        first_pass = self._zone.instant(self._zone.wall(instant)) != instant
        if first_pass and self.release.may_have_pendulum_2:
            return f"{CodeWriter(self.release, UTC).moment(instant)}.in_timezone({self.zone()})"
        local = self._zone.local(instant)
        parts = [*local.timetuple()[:6], local.microsecond]
        while len(parts) > 3 and not parts[-1]:
            parts.pop()
        fold = ", fold=0" if first_pass else ""
        return f"pendulum.datetime({', '.join(map(str, parts))}, tz={self.zone()}{fold})"
