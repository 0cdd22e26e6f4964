"""One schedule among a project's, with all that a list of them shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.links.expected_runs import ExpectedRuns
from dagwhen.engine.links.graph import LinkResult
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.settings.dag_facts import Sensor
from dagwhen.engine.settings.source import Source
from dagwhen.engine.timeline.timeline import Timeline
from dagwhen.engine.times.instants import Instant

Identity = tuple[Path | None, str]


def identity_of(spec: Source) -> Identity:
    """What finds a schedule again, once its file has been read anew."""
    return spec.file, spec.name


@dataclass(frozen=True, eq=False)
class Entry:
    spec: Source
    prediction: Prediction | None = None  # None where there is a problem.
    history: ExpectedRuns | None = None  # Its runs had it been on since its start date, as its links take it to be.
    problem: str = ""
    next_run: Instant | None = None
    findings: tuple[ProjectFinding, ...] | None = (
        None  # Worst first, less those that are waived. None until it is checked.
    )
    outcomes: Mapping[Sensor, LinkResult] = field(default_factory=dict)
    as_read: Source | None = None  # Where `source` is a what-if.
    broken: tuple[ProjectFinding, ...] = ()  # The findings of its sensors that what-ifs have brought.

    @classmethod
    def of(cls, project: LoadedProject, spec: Source) -> Self:
        """This can be slow: a calendar may have to be built. Raises InputError for a given setting."""
        try:
            prediction = project.prediction(spec)
            return cls(
                spec,
                prediction,
                ExpectedRuns(prediction),
                next_run=_created(prediction, prediction.timeline.coming_position()),
            )
        except InputError as error:
            if error.key in project.request.settings and not isinstance(error, Unresolved):
                raise
            return cls(spec, problem=str(error))

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def faults(self) -> list[ProjectFinding]:
        """Its warnings and errors."""
        return [each for each in self.findings or () if each.severity is not Severity.INFO]

    @property
    def follows_the_clock(self) -> bool:
        return "now" not in self.spec.stated

    def history_from(self, instant: Instant) -> Prediction:
        """One that is right from this instant on. Raises Unresolved where there is a problem."""
        if self.prediction is None or self.history is None:
            raise Unresolved(self.problem)
        return _on_timeline(self.prediction, self.history.timeline_from(instant))

    def at(self, clock: Instant) -> Self:
        """Itself, unless its next run has been created by then."""
        if self.prediction and self.next_run is not None and self.next_run < clock and self.follows_the_clock:
            return replace(self, next_run=_created(self.prediction, self.prediction.timeline.position_at(clock)))
        return self


@lru_cache(maxsize=128)
def _on_timeline(prediction: Prediction, timeline: Timeline) -> Prediction:
    return Prediction(prediction.settings, timeline)


def _created(prediction: Prediction, position: int) -> Instant | None:
    run = prediction.timeline.run(position)
    return run.run_after if run else None
