"""Why runs stop, in sentences."""

from dataclasses import replace

from dagwhen.engine.limits import LAST_YEAR
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.settings.kinds.custom import CustomKind
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.timeline.replay import Cause, Halt
from dagwhen.engine.timeline.timeline import Timeline
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.times.zones import Zone
from dagwhen.engine.timetables.protocol import NaiveTimes


def halt_note(halt: Halt, zone: Zone) -> Note:
    """For a stall, or the end of an exchange's data."""
    error = halt.error
    assert error
    after = f"after {moment_words(halt.at, zone)}"
    note = Note(
        Code.STALL, "", error.fix, halt.at, halt.resumes or halt.at, halt.runs_before, traceback=error.traceback
    )
    if halt.cause is Cause.CALENDAR:
        return replace(note, code=Code.CALENDAR_ENDS, message=f"Runs stop, because {error}.")
    if halt.resumes is not None:
        until = moment_words(halt.resumes, zone)
        return replace(note, message=f"Airflow schedules nothing {after} until {until}, because {error}.")
    code = Code.NAIVE_TIME if isinstance(error, NaiveTimes) else Code.STALL
    return replace(note, code=code, message=f"Airflow stops scheduling for good {after}, because {error}.")


def never_fires(settings: Settings, timeline: Timeline) -> Note | None:
    """The note for a schedule that is meant to have runs, and has none."""
    if not settings.kind.on_a_clock or timeline.run(1) or timeline.follows_runs:
        return None
    halt = timeline.end
    assert halt
    if halt.cause is Cause.CALENDAR or isinstance(halt.error, NaiveTimes):
        return None
    if halt.error and halt.cause is Cause.STALL:
        message = f"Airflow never schedules a run, because {halt.error}."
        return Note(Code.NEVER_FIRES, message, halt.error.fix, traceback=halt.error.traceback)
    if halt.cause is Cause.HORIZON or timeline.run(0):
        return None  # It ran, and is over.
    if isinstance(settings.kind, CustomKind):
        fix = "It may need a start date." if settings.restriction.earliest is None else ""
        return Note(Code.NEVER_FIRES, "Airflow never schedules a run: the class gives None for the first.", fix)
    message = "Airflow never schedules a run, because none falls between the start date and the end date."
    return Note(Code.NEVER_FIRES, message, "Move one of the two.")


def ending_words(settings: Settings, timeline: Timeline) -> str:
    """Why there is no run after the last one. Ask once the timeline has ended."""
    halt = timeline.end
    assert halt
    if note := never_fires(settings, timeline):
        return f"{note.message} {note.fix}".strip()
    if halt.cause in (Cause.STALL, Cause.CALENDAR):
        note = halt_note(halt, settings.zone)
        return f"{note.message} {note.fix}".strip()
    if halt.cause is Cause.HORIZON:
        return f"dagwhen looks no further than the end of {LAST_YEAR}."
    if not settings.kind.on_a_clock:
        return timeline.timetable.description
    if settings.restriction.latest is not None:
        return f"No more runs: the end date is {moment_words(settings.restriction.latest, settings.zone)}."
    if not halt.runs_before and not settings.restriction.catchup and not timeline.follows_runs:
        return "Its runs are all in the past, and with catchup off Airflow creates none of them."
    return "The schedule has no more runs."
