"""Rules about schedules that stop, or never start: stalls, and the end of a calendar's holiday data."""

from collections.abc import Iterator
from dataclasses import replace

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.countries import ESTIMATED
from dagwhen.engine.limits import LAST_YEAR
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.rule import Note, RunContext, RunRule, ScheduleRule, Severity, SpanRule, SwitchRule
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.switch_over import SwitchOver
from dagwhen.engine.text import counted, listed
from dagwhen.engine.timeline import Interruption, StopReason
from dagwhen.engine.times.formatting import format_datetime, format_day
from dagwhen.engine.times.instants import Instant, date_of, first_day_of_year
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.base import CalendarRangeError, NaiveTimeError

_YEARS_NAMED = 3


class NeverFires(ScheduleRule, SwitchRule):
    code = "never-fires"
    severity = Severity.ERROR
    summary = "Airflow never creates a run"

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> list[Note]:
        settings, timeline = prediction.settings, prediction.timeline
        if not settings.kind.is_time_based or timeline.run(1) or timeline.has_earlier_runs:
            return []
        interruption = timeline.end
        assert interruption
        if interruption.cause is StopReason.CALENDAR or isinstance(interruption.error, NaiveTimeError):
            return []
        if interruption.error and interruption.cause is StopReason.STALL:
            message = f"Airflow never schedules a run, because {interruption.error}."
            return [Note(cls, message, interruption.error.fix, traceback=interruption.error.traceback)]
        if interruption.cause is StopReason.HORIZON or timeline.run(0):
            return []  # It ran, and is over.
        if settings.kind.is_custom_class:
            fix = "It may need a start date." if settings.restriction.earliest is None else ""
            return [Note(cls, "Airflow never schedules a run: the class gives None for the first.", fix)]
        message = "Airflow never schedules a run, because none falls between the start date and the end date."
        return [Note(cls, message, "Move one of the two.")]

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> list[Note]:
        return [] if switch.after.timeline.run(1) else cls.check_schedule(switch.new)


class _InterruptionRule(SpanRule, SwitchRule):
    """Reports the scheduler's interruptions that `interruption_note` assigns to this rule."""

    @classmethod
    def check_span(cls, prediction: Prediction, positions: range, until: Instant) -> list[Note]:
        timeline = prediction.timeline
        interruptions = timeline.interruptions(positions.start, positions.stop)
        reported = [
            interruption
            for interruption in interruptions
            if interruption.resumes is not None and interruption.at <= until
        ]
        end = timeline.end
        if end and end.cause in (StopReason.STALL, StopReason.CALENDAR) and not NeverFires.check_schedule(prediction):
            # An end before the span counts too: it is why the span is empty.
            reached = end.error.edge if isinstance(end.error, CalendarRangeError) else end.at
            reported += [end] if reached <= until or not end.runs_before else []
        return [
            note for interruption in reported if (note := interruption_note(interruption, prediction.zone)).rule is cls
        ]

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> list[Note]:
        return [] if NeverFires.check_switch(switch) else cls.check_span(switch.after, range(1, 1), switch.at)


class _LastRunRule(RunRule, _InterruptionRule):
    """Also puts a note on the last run before the interruption."""

    cause: StopReason

    def _interruption(self, context: RunContext) -> Interruption | None:
        if context.at < context.batch.count - 1 or context.run.position == 0:
            return None
        following = context.run.position + 1
        return next(
            (each for each in self.timeline.interruptions(following, following) if each.cause is self.cause), None
        )

    def is_triggered(self, context: RunContext) -> bool:
        return self._interruption(context) is not None

    def explain(self, context: RunContext) -> Note:
        interruption = self._interruption(context)
        assert interruption
        return interruption_note(interruption, self.zone)

    def same_result_until(self, context: RunContext) -> int:
        return context.batch.count - 1


class Stall(_LastRunRule):
    code = "stall"
    severity = Severity.ERROR
    summary = "Airflow stops scheduling"
    order_in_run = 1
    worse_when_more_frequent = marks_unusual_run = True
    cause = StopReason.STALL


class NaiveTime(_InterruptionRule):
    code = "naive-time"
    severity = Severity.ERROR
    summary = "A timetable returns a time with no zone"


class CalendarDataEnds(_LastRunRule):
    code = "calendar-ends"
    severity = Severity.WARNING
    summary = "The holiday data runs out"
    order_in_run = 4
    keeps_each_message = True
    cause = StopReason.CALENDAR

    @property
    def is_relevant(self) -> bool:
        return self.settings.kind.cutoffs is not None

    @classmethod
    def check_span(cls, prediction: Prediction, positions: range, until: Instant) -> list[Note]:
        notes, timeline = super().check_span(prediction, positions, until), prediction.timeline
        if positions and (first := timeline.run(positions[0])) and (last := timeline.run(positions[-1])):
            notes += filter(None, [_missing_holidays(prediction.settings, first.run_after, last.run_after)])
        return notes


def interruption_note(interruption: Interruption, zone: Zone) -> Note:
    """The note for a stall, or for the end of a calendar's data."""
    error = interruption.error
    assert error
    after = f"after {format_datetime(interruption.at, zone)}"
    note = Note(
        Stall,
        "",
        error.fix,
        interruption.at,
        interruption.resumes or interruption.at,
        interruption.runs_before,
        traceback=error.traceback,
    )
    if interruption.cause is StopReason.CALENDAR:
        return replace(note, rule=CalendarDataEnds, message=f"Runs stop, because {error}.")
    if interruption.resumes is not None:
        until = format_datetime(interruption.resumes, zone)
        return replace(note, message=f"Airflow schedules nothing {after} until {until}, because {error}.")
    rule = NaiveTime if isinstance(error, NaiveTimeError) else Stall
    return replace(note, rule=rule, message=f"Airflow stops scheduling for good {after}, because {error}.")


def why_no_more_runs(prediction: Prediction) -> str:
    """Explain why a schedule has no more runs. Call it only after a query has reached the end of the timeline."""
    settings, timeline = prediction.settings, prediction.timeline
    interruption = timeline.end
    assert interruption
    notes = NeverFires.check_schedule(prediction)
    if notes or interruption.cause in (StopReason.STALL, StopReason.CALENDAR):
        note = notes[0] if notes else interruption_note(interruption, settings.zone)
        return f"{note.message} {note.fix}".strip()
    if interruption.cause is StopReason.HORIZON:
        return f"dagwhen looks no further than the end of {LAST_YEAR}."
    if not settings.kind.is_time_based:
        return timeline.timetable.description
    if settings.restriction.latest is not None:
        return f"No more runs: the end date is {format_datetime(settings.restriction.latest, settings.zone)}."
    if not interruption.runs_before and not settings.restriction.catchup and not timeline.has_earlier_runs:
        return "Its runs are all in the past, and with catchup off Airflow creates none of them."
    return "The schedule has no more runs."


def _missing_holidays(settings: Settings, first: Instant, last: Instant) -> Note | None:
    """A note if the holiday data is incomplete for the runs from `first` to `last`.

    Of several reasons, it gives the most serious.
    """
    zone, days, against = settings.zone, settings.kind.business_days, settings.against
    span = range(zone.day(first), zone.day(last) + 1)
    doubts = [
        *(_years_without_holidays(days, zone, span) if days and days.holidays and not days.calendars else ()),
        *(_past_end_of_data(against, zone, span) if against else ()),
        *(_estimated_holidays(days, zone, span) if days else ()),
    ]
    return doubts[0] if doubts else None


def _years_without_holidays(days: BusinessDays, zone: Zone, span: range) -> Iterator[Note]:
    covered = {date_of(day).year for day in days.holidays}
    if years := [year for year in range(date_of(span[0]).year, date_of(span[-1]).year + 1) if year not in covered]:
        named = listed(years, "or") if len(years) <= _YEARS_NAMED else f"{len(years)} years, from {years[0]}"
        yield Note(
            CalendarDataEnds,
            f"The holiday list has no date in {named}, so every {days.noun} there counts as open.",
            "Add the missing holidays to the list.",
            zone.day_start(first_day_of_year(years[0])),
            zone.day_start(first_day_of_year(years[0] + 1)),
            count=len(years),
        )


def _past_end_of_data(against: BusinessDays, zone: Zone, span: range) -> Iterator[Note]:
    for each in against.calendars:
        if span.stop > each.known.stop:
            edge = zone.day_start(each.known.stop)
            message = f"The data for {each.code} ends on {format_day(each.known[-1])}, so later runs are unchecked."
            yield Note(CalendarDataEnds, message, f"Upgrade {each.library_name}.", edge, edge)


def _estimated_holidays(days: BusinessDays, zone: Zone, span: range) -> Iterator[Note]:

    for each in days.countries:
        if guesses := [day for day, name in each.holiday_names.items() if day in span and ESTIMATED in name]:
            yield Note(
                CalendarDataEnds,
                f"In {each.data_description}, the dates of {counted(len(guesses), 'holiday')} are only estimated. "
                f"The first is {format_day(guesses[0])}: {each.holiday_names[guesses[0]]}.",
                "Once the dates are announced, upgrade holidays, or correct them with your own closed and open days.",
                zone.day_start(guesses[0]),
                zone.day_start(guesses[0] + 1),
                count=len(guesses),
                level=Severity.INFO,
            )
