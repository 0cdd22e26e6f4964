"""Notes about a schedule as a whole, which no one run carries."""

from collections.abc import Iterator

from dagwhen.engine.cron.surprises import surprises
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.notes.dag_notes import dag_notes
from dagwhen.engine.notes.halts import never_fires
from dagwhen.engine.notes.loudness import as_loud_as_due
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.timeline.timeline import Timeline
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.times.zones import Zone

FLOOD = 100


def schedule_notes(settings: Settings, timeline: Timeline) -> list[Note]:
    notes = [
        Note(Code.CRON_SURPRISE, each.meaning, each.fix, causes=frozenset([each.cause]))
        for cron in settings.kind.crons
        for each in surprises(cron)
    ]
    notes += filter(None, [never_fires(settings, timeline), catchup_flood(timeline, settings.zone)])
    notes += dag_notes(settings, timeline)
    notes += _timetable_faults(timeline, settings.zone)
    return sorted((as_loud_as_due(note, settings.source.dag) for note in notes), key=lambda note: note.harm)


def catchup_flood(timeline: Timeline, zone: Zone) -> Note | None:
    last = timeline.run(FLOOD + 1)
    if last is None or last.run_after > timeline.now or (first := timeline.run(1)) is None:
        return None
    due = timeline.due_at_once()
    message = f"{due:,} runs are due the moment it is switched on, from {moment_words(first.run_after, zone)}."
    fix = "Move the start date up or turn catchup off. If the runs are wanted, set max_active_runs."
    return Note(Code.CATCHUP_FLOOD, message, fix, first.start, first.end, 1, count=due)


def _timetable_faults(timeline: Timeline, zone: Zone) -> Iterator[Note]:
    first, start = timeline.run(1), timeline.restriction.earliest
    if first and start is not None and first.run_after < start and not timeline.follows_runs:
        message = (
            f"The first run is created {moment_words(first.run_after, zone)}, "
            f"before the start date, {moment_words(start, zone)}."
        )
        yield Note(Code.IGNORES_START, message, "Begin at restriction.earliest.", first.start, first.end, 1)
    if first and (fault := timeline.timetable.round_trip_fault(timeline.restriction, timeline.now)):
        message = f"The class does not survive serialize and deserialize: {fault}."
        yield Note(Code.SERIALIZATION, message, "Return every setting from serialize, as plain JSON values.")
