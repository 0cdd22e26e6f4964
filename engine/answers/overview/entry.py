"""One schedule among a project's, with all that a list of them shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from dagwhen.engine.answers.overview.past import Past
from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Severity
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.project.links.link import Outcome
from dagwhen.engine.project.project import Project
from dagwhen.engine.settings.dag_facts import Sensor
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.instants import Instant

Identity = tuple[Path | None, str]


def identity_of(source: Source) -> Identity:
    """What finds a schedule again, once its file has been read anew."""
    return source.file, source.name


@dataclass(frozen=True, eq=False)
class Entry:
    source: Source
    forecast: Forecast | None = None  # None where there is a problem.
    past: Past | None = None
    problem: str = ""
    next_run: Instant | None = None
    findings: tuple[Finding, ...] | None = None  # Worst first, less those that are waived. None until it is checked.
    outcomes: Mapping[Sensor, Outcome] = field(default_factory=dict)
    as_read: Source | None = None  # Where `source` is a what-if.
    broken: tuple[Finding, ...] = ()  # The findings of its sensors that what-ifs have brought.

    @classmethod
    def of(cls, project: Project, source: Source) -> Self:
        """This can be slow, and leaves questions about the present quick. Raises InputError for a given setting."""
        try:
            forecast = project.forecast(source)
            past, now = Past(forecast), forecast.settings.now
            past.since(now).timeline.position_at(now)
            return cls(source, forecast, past, next_run=_created(forecast, forecast.timeline.coming_position()))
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

    def at(self, clock: Instant) -> Self:
        """Itself, unless its next run has been created by then."""
        if self.forecast and self.next_run is not None and self.next_run < clock and self.follows_the_clock:
            return replace(self, next_run=_created(self.forecast, self.forecast.timeline.position_at(clock)))
        return self


def _created(forecast: Forecast, position: int) -> Instant | None:
    run = forecast.timeline.run(position)
    return run.run_after if run else None
