"""The run that a manual trigger creates, through the web form and REST API or through the CLI."""

from dataclasses import dataclass, replace
from enum import StrEnum

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.runs import RunRecord, hours, trade_date_text
from dagwhen.engine.rules.changes import DateTaken
from dagwhen.engine.rules.checker import run_notes
from dagwhen.engine.rules.dag_files import NoTasks
from dagwhen.engine.rules.rule import Note
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.text import tidy
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_datetime, iso_day, iso_in
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.run_info import RunInfo, Window


class TriggerVia(StrEnum):
    API = "api"
    CLI = "cli"


@dataclass(frozen=True)
class ManualTrigger:
    at: Instant
    via: TriggerVia = TriggerVia.API
    logical_date: Instant | None = None
    dateless: bool = False  # The logical date is null on purpose.


@dataclass(frozen=True)
class ManualRun:
    trigger: ManualTrigger
    run_id: str
    logical_date: Instant | None
    window: Window | None
    same_window_as: ScheduledRun | None
    same_date_as: ScheduledRun | None  # The scheduled run that has the same logical date.
    explanation: str
    notes: tuple[Note, ...]
    run_after: Instant
    refused: bool = False  # The CLI refuses this run. The other fields say what the web form would create.


def parse_trigger(settings: Settings, at: Instant, via: TriggerVia, logical_date: str | None) -> ManualTrigger:
    dateless = tidy(logical_date or "").lower() in ("none", "null")
    return ManualTrigger(
        at, via, None if dateless or logical_date is None else settings.instant(logical_date), dateless
    )


def manual_run(prediction: Prediction, trigger: ManualTrigger) -> ManualRun:
    """Raises InputError where the timetable has no answer, as Airflow would fail the trigger."""
    settings, release = prediction.settings, prediction.settings.release
    date, basis, explanation = _dates_of(trigger, release.major)
    run_id = settings.run_id("manual", trigger.at, date)
    if date is None:
        if release.adds_noise_to_dateless_ids:
            explanation += f" Airflow {release} adds eight random characters to its id."
        return ManualRun(trigger, run_id, None, None, None, None, explanation, (), trigger.at)
    try:
        window = prediction.timetable.infer_manual_data_interval(basis)
    except TimetableError as error:
        when = format_datetime(basis, prediction.zone)
        raise InputError(
            f"No window can be inferred for {when}, because {error}. {error.fix}\n{error.traceback}".strip()
        ) from None
    run_after = trigger.at
    if trigger.via is TriggerVia.API and release.dates_rest_runs_by_their_window:
        run_after = window.end
        explanation += f" Airflow {release} takes the window's end for run_after."
        run_id = settings.run_id("manual", run_after, date) if release.names_rest_runs_for_their_window else run_id
    timeline = prediction.timeline
    same_window, same_date = timeline.run_with_logical_date(window.start), timeline.run_with_logical_date(date)
    same_window = same_window if same_window and same_window.window == window else None
    notes = [DateTaken.for_manual_trigger(prediction, same_date, window)] if same_date else []
    notes += run_notes(prediction).explain_manual(RunInfo(trigger.at, window), date)
    floor = settings.spec.dag.default_start if settings.spec.dag and trigger.via is TriggerVia.CLI else None
    if refused := floor is not None and date < floor and "start" not in settings.spec.overridden:
        notes = [_refusal(note) if note.code == NoTasks.code else note for note in notes]
        explanation += " It refuses a date before the start date in default_args, as this one is."
    return ManualRun(
        trigger, run_id, date, window, same_window, same_date, explanation, tuple(notes), run_after, refused
    )


def _refusal(note: Note) -> Note:
    return replace(note, message=f"The CLI refuses this date, and the web form and REST take it. {note.message}")


def _dates_of(trigger: ManualTrigger, airflow: int) -> tuple[Instant | None, Instant, str]:
    """The logical date, the instant that the window is inferred from, and why."""
    date = trigger.at if trigger.logical_date is None else trigger.logical_date
    if airflow == 2:
        return date, date, "Airflow 2 gives every run a logical date, and infers the window from it."
    if trigger.dateless or (trigger.via is TriggerVia.CLI and trigger.logical_date is None):
        return None, date, "With no logical date, the run has no window and no ds."
    if trigger.via is TriggerVia.CLI:
        return (date, trigger.at, "The CLI infers the window from when it is run, whatever the logical date says.")
    return date, date, "The web form and REST infer the window from the logical date."


def manual_record(prediction: Prediction, run: ManualRun) -> RunRecord:
    def text(instant: Instant | None) -> str | None:
        return None if instant is None else iso_in(instant, prediction.zone)

    start, end = run.window or (None, None)
    return RunRecord(
        run.run_id,
        iso_in(run.run_after, prediction.zone),
        text(run.logical_date),
        text(start),
        text(end),
        hours(run.window.end - run.window.start) if run.window else None,
        None if run.logical_date is None else iso_day(run.logical_date // DAY),
        [note.code for note in run.notes],
        prediction.name,
        trade_date_text(prediction, end),
    )
