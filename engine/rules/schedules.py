"""Rules about a timetable as a whole: surprising crons, floods of catchup runs, and faults of custom classes."""

from collections.abc import Iterator
from dataclasses import replace

from dagwhen.engine.cron.description import cron_pitfalls
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.rules.rule import Note, ScheduleRule, Severity, SwitchRule
from dagwhen.engine.switch_over import SwitchOver
from dagwhen.engine.times.formatting import format_datetime

FLOOD = 100
_IF_NEW = "Wherever it has not run yet, "
_IF_RUNNING = "If it has been running, nothing is overdue. The rest is for a new deployment. "


class CronSurprise(ScheduleRule):
    code = "cron-surprise"
    severity = Severity.WARNING
    summary = "The cron does not mean what it seems to"
    keeps_each_message = True

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> Iterator[Note]:
        for cron in prediction.settings.kind.crons:
            for each in cron_pitfalls(cron):
                yield Note(cls, each.meaning, each.fix, causes=frozenset([each.cause]))


class CatchupFlood(ScheduleRule, SwitchRule):
    code = "catchup-flood"
    severity = Severity.WARNING
    summary = "Catchup creates many runs immediately"

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> Iterator[Note]:
        for note in cls._flood(prediction):
            if prediction.spec.dag:  # A DAG in a file may have been running for years.
                message, fix = _IF_NEW + note.message, _IF_RUNNING + note.fix
                note = replace(note, message=message, fix=fix, level=Severity.INFO)
            yield note

    @classmethod
    def check_switch(cls, switch: SwitchOver) -> Iterator[Note]:
        return cls._flood(switch.after)

    @classmethod
    def adjust_for_change(cls, note: Note, old: Prediction | None, new: Prediction) -> Note:
        """A DAG file's flood is a warning if the change causes it."""
        if note.severity is not Severity.INFO:
            return note
        if old is not None:
            was, becomes = old.settings.restriction, new.settings.restriction
            moved_back = was.earliest is not None and becomes.earliest is not None and becomes.earliest < was.earliest
            if was.catchup and not moved_back:
                return note
            return replace(note, level=Severity.WARNING)
        message, fix = note.message.removeprefix(_IF_NEW), note.fix.removeprefix(_IF_RUNNING)
        return replace(note, message=message, fix=fix, level=Severity.WARNING)

    @classmethod
    def _flood(cls, prediction: Prediction) -> Iterator[Note]:
        timeline = prediction.timeline
        last = timeline.run(FLOOD + 1)
        if last is None or last.run_after > timeline.now or (first := timeline.run(1)) is None:
            return
        due, since = timeline.count_due_now(), format_datetime(first.run_after, prediction.settings.zone)
        message = f"{due:,} runs are overdue as soon as the DAG is unpaused, from {since}."
        fix = "Move the start date up or turn catchup off."
        if "max_active_runs" not in {*prediction.spec.stated, *prediction.spec.deployment}:
            fix += " If the runs are wanted, set max_active_runs."
        yield Note(cls, message, fix, first.start, first.end, 1, count=due)


class IgnoresStart(ScheduleRule):
    code = "ignores-start"
    severity = Severity.ERROR
    summary = "A timetable runs before the start date"

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> Iterator[Note]:
        timeline, zone = prediction.timeline, prediction.settings.zone
        first, start = timeline.run(1), timeline.restriction.earliest
        if first and start is not None and first.run_after < start and not timeline.has_earlier_runs:
            message = (
                f"The first run is created {format_datetime(first.run_after, zone)}, "
                f"before the start date, {format_datetime(start, zone)}."
            )
            yield Note(cls, message, "Begin at restriction.earliest.", first.start, first.end, 1)


class Serialization(ScheduleRule):
    code = "serialization"
    severity = Severity.ERROR
    summary = "A timetable changes when it is stored"

    @classmethod
    def check_schedule(cls, prediction: Prediction) -> Iterator[Note]:
        timeline = prediction.timeline
        if timeline.run(1) and (fault := timeline.timetable.serialization_problem(timeline.restriction, timeline.now)):
            message = f"The class does not survive serialize and deserialize: {fault}."
            yield Note(cls, message, "Return every setting from serialize, as plain JSON values.")
