"""One schedule, ready to be asked about: its settings, its timeline and its notes."""

from typing import Self

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.lazy import lazy
from dagwhen.engine.notes.codes import Note
from dagwhen.engine.notes.halts import ending_words
from dagwhen.engine.notes.run_notes import RunNotes
from dagwhen.engine.notes.schedule_notes import schedule_notes
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.settings import Settings, resolve
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import tidy
from dagwhen.engine.timeline.timeline import Run, Timeline
from dagwhen.engine.times.instants import Day, Instant
from dagwhen.engine.times.wording import ds_of


class Forecast:
    def __init__(self, settings: Settings, timeline: Timeline | None = None) -> None:
        self.settings = settings
        self.source = settings.source
        self.zone = settings.zone
        self.timeline = timeline or Timeline(
            settings.kind.timetable(),
            settings.restriction,
            settings.now,
            last_run=settings.last_run,
            release=settings.release,
        )
        self.timetable = self.timeline.timetable
        self.notes = RunNotes(settings, self.timeline)
        self.description = self.timetable.description
        self.checked: dict[tuple[Instant | None, Instant | None], list[Note]] = {}  # Its findings, by span.

    @classmethod
    def of(cls, source: Source, clock: Instant) -> Self:
        """This can take seconds: an exchange's calendar may have to be built, or a user's class started.

        Raises Unresolved where the fault lies in a DAG file, or in one file among a folder's.
        """
        try:
            return cls(resolve(source, clock))
        except InputError as error:
            in_the_file = source.file and error.key in FIELDS and error.key not in source.overridden
            if isinstance(error, Unresolved) or not in_the_file or not (source.is_dag or source.in_folder):
                raise
            raise Unresolved(str(error), error.key) from None

    @property
    def name(self) -> str:
        if self.source.name:
            return self.source.name
        if self.source.custom:
            return self.source.custom.name
        key = next((key for key in ("cron", "exchange", "country") if key in self.source.stated), None)
        return tidy(self.source.stated[key]) if key else self.summary

    @property
    def summary(self) -> str:
        """A few words for a list or a title."""
        return self.settings.kind.summary

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (*self.settings.assumptions, *self.timetable.caveats)

    @lazy
    def schedule_notes(self) -> list[Note]:
        return schedule_notes(self.settings, self.timeline)

    @lazy
    def since_ever(self) -> "Forecast":
        return Forecast(self.settings, self.timeline.since_ever())

    def logical_date(self, run: Run) -> Instant:
        return self.settings.logical_date(run.run_after, run.start)

    def ds(self, run: Run) -> str:
        return ds_of(self.logical_date(run))

    def trade_date(self, end: Instant) -> Day | None:
        """The open day on which a window ends. Only trading close has one."""
        kind = self.settings.kind
        return kind.cuts.day_of(end) if kind.cuts and not kind.crons else None

    def moved_from(self, run: Run) -> list[Day]:
        """The closed days on which a cron would have created this run."""
        cuts = self.settings.kind.cuts
        return cuts.moved_from(run.end) if cuts else []

    def run_id(self, run: Run) -> str:
        return self.settings.run_id("scheduled", run.run_after, self.logical_date(run))

    def ending(self) -> str:
        return ending_words(self.settings, self.timeline)

    def close(self) -> None:
        """Stop whatever is still being worked out for it."""
        self.timeline.cancel()
        self.timetable.close()
