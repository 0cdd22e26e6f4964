"""One schedule among a project's, with all that a list of them shows."""

from collections.abc import Mapping
from dataclasses import field, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen_entity
from dagwhen.engine.notes.codes import Severity
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.project.links.history import History
from dagwhen.engine.project.links.link import Outcome
from dagwhen.engine.project.project import Project
from dagwhen.engine.settings.dag_facts import Sensor
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.timeline import Timeline
from dagwhen.engine.times.instants import Instant

Identity = tuple[Path | None, str]


def identity_of(source: Source) -> Identity:
    """What finds a schedule again, once its file has been read anew."""
    return source.file, source.name


@frozen_entity
class Entry:
    source: Source
    forecast: Forecast | None = None  # None where there is a problem.
    history: History | None = None  # Its runs had it been on since its start date, as its links take it to be.
    problem: str = ""
    next_run: Instant | None = None
    findings: tuple[Finding, ...] | None = None  # Worst first, less those that are waived. None until it is checked.
    outcomes: Mapping[Sensor, Outcome] = field(default_factory=dict)
    as_read: Source | None = None  # Where `source` is a what-if.
    broken: tuple[Finding, ...] = ()  # The findings of its sensors that what-ifs have brought.

    @classmethod
    def of(cls, project: Project, source: Source) -> Self:
        """This can be slow: a calendar may have to be built. Raises InputError for a given setting."""
        try:
            forecast = project.forecast(source)
            return cls(
                source, forecast, History(forecast), next_run=_created(forecast, forecast.timeline.coming_position())
            )
        except InputError as error:
            if error.key in project.request.settings and not isinstance(error, Unresolved):
                raise
            return cls(source, problem=str(error))

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def faults(self) -> list[Finding]:
        """Its warnings and errors."""
        return [each for each in self.findings or () if each.severity is not Severity.INFO]

    @property
    def follows_the_clock(self) -> bool:
        return "now" not in self.source.stated

    def history_from(self, instant: Instant) -> Forecast:
        """One that is right from this instant on. Raises Unresolved where there is a problem."""
        if self.forecast is None or self.history is None:
            raise Unresolved(self.problem)
        return _on_timeline(self.forecast, self.history.timeline_from(instant))

    def at(self, clock: Instant) -> Self:
        """Itself, unless its next run has been created by then."""
        if self.forecast and self.next_run is not None and self.next_run < clock and self.follows_the_clock:
            return replace(self, next_run=_created(self.forecast, self.forecast.timeline.position_at(clock)))
        return self


@lru_cache(maxsize=128)
def _on_timeline(forecast: Forecast, timeline: Timeline) -> Forecast:
    return Forecast(forecast.settings, timeline)


def _created(forecast: Forecast, position: int) -> Instant | None:
    run = forecast.timeline.run(position)
    return run.run_after if run else None
