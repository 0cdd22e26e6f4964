"""Turns a ScheduleSpec into Settings: parses its text, applies the defaults and checks for contradictions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.exchanges import parse_exchanges
from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.fields import StatedValues, reading_stated
from dagwhen.engine.settings.kinds import KINDS
from dagwhen.engine.settings.kinds.base import KindContext, ScheduleKind
from dagwhen.engine.settings.run_timing import DEFAULT_MAX_ACTIVE_RUNS, parse_max_active_runs, parse_takes
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import listed, quoted
from dagwhen.engine.times.formatting import iso, iso_in
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.parsing import parse_instant, parse_time_of_day
from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.times.zones import UTC, Zone
from dagwhen.engine.timetables.run_info import Restriction


@dataclass(frozen=True)
class Settings:
    spec: ScheduleSpec
    kind: ScheduleKind
    release: Release
    zone: Zone
    now: Instant
    restriction: Restriction
    last_run: Instant | None
    against: BusinessDays | None
    max_active_runs: int = DEFAULT_MAX_ACTIVE_RUNS
    takes: int | None = None  # How long a run works once its sensors are satisfied.
    ready_by: int | None = None  # A time of day.

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (*(each.text for each in self.spec.assumptions), *self.kind.assumptions)

    def logical_date(self, run_after: Instant, start: Instant) -> Instant:
        """The logical date to show for a scheduled run. Airflow itself always stores `start`."""
        return run_after if self.kind.named_for_fire_time else start

    def run_id(self, kind: str, run_after: Instant, logical_date: Instant | None) -> str:
        if kind == "scheduled" and (key := self.kind.partition_key(run_after)) is not None:
            return f"{kind}__{iso(run_after)}__{key}"  # Airflow adds random characters.
        for_its_date = self.release.major == 2 or (kind == "scheduled" and self.release.names_runs_for_logical_date)
        return f"{kind}__{iso(logical_date if for_its_date and logical_date is not None else run_after)}"

    def instant(self, typed: str, *, whole_day: bool = False) -> Instant:
        return parse_instant(typed, self.zone, self.now, whole_day=whole_day)


def resolve(spec: ScheduleSpec, clock: Instant) -> Settings:
    """Parse and validate a spec. `clock` is the current time, which the spec's `now` setting overrides."""
    if spec.problems:
        raise Unresolved(spec.problem, spec.problems[0].key)
    stated, deployment = StatedValues(spec.stated), StatedValues(spec.deployment)
    release, kind = spec.release, spec.kind_or_default
    _reject_inapplicable(spec.stated, kind)
    zone = stated.read("tz", parse_zone, None) or kind.own_zone(stated) or deployment.read("tz", parse_zone, UTC)
    now = stated.read("now", lambda typed: parse_instant(typed, zone, clock), clock)

    def instant(key: str) -> Instant | None:
        return stated.read(key, lambda typed: parse_instant(typed, zone, now), None)

    catchup = stated.switch("catchup", deployment.switch("catchup", release.major == 2))
    settings = Settings(
        spec=spec,
        kind=kind(KindContext(stated, spec.deployment, release, zone, now, spec.custom)),
        release=release,
        zone=zone,
        now=now,
        restriction=Restriction(instant("start"), instant("end"), catchup),
        last_run=instant("last_run"),
        against=stated.read("against", _open_days_of, None),
        max_active_runs=stated.read("max_active_runs", parse_max_active_runs, None)
        or deployment.read("max_active_runs", parse_max_active_runs, DEFAULT_MAX_ACTIVE_RUNS),
        takes=stated.read("takes", parse_takes, None),
        ready_by=stated.read("ready_by", parse_time_of_day, None),
    )
    _reject_contradictions(settings)
    return settings


def _open_days_of(exchanges: str) -> BusinessDays:
    return BusinessDays(parse_exchanges(exchanges))


def _reject_inapplicable(stated: Mapping[str, str], kind: type[ScheduleKind]) -> None:
    reading = reading_stated(stated)
    for key, text in stated.items():
        if not kind.accepts(key):
            kinds = listed((quoted(each.label) for each in KINDS if each.fields and each.accepts(key)), "or")
            raise InputError(
                f"{quoted(text)} does not apply here: {key} is for schedules of the kind {kinds}, "
                f"and this one is {quoted(kind.label)}. Leave it out.",
                key,
            )
        if not kind.accepts(key, reading):
            raise InputError(
                f"{quoted(text)} does not apply to the interval reading, where each window runs from one "
                f"tick to the next. Leave {key} out, or use the trigger reading.",
                key,
            )


def _reject_contradictions(settings: Settings) -> None:
    start, end, catchup = settings.restriction
    zone = settings.zone
    if catchup and start is None and settings.kind.is_time_based:
        why = "" if "catchup" in settings.spec.stated else " (the default here)"
        raise InputError(f"Catchup is on{why}, and needs a start date. Give one, or turn catchup off.", "start")
    if start is not None and end is not None and end < start:
        raise InputError(f"The end, {iso_in(end, zone)}, is before the start, {iso_in(start, zone)}.", "end")
    if settings.last_run is not None and settings.last_run > settings.now:
        raise InputError(
            f"The last run, {iso_in(settings.last_run, zone)}, is after now, {iso_in(settings.now, zone)}. "
            "Give an earlier one, or a later now.",
            "last_run",
        )
