"""What a manual trigger reads, by each route."""

from dataclasses import replace
from enum import StrEnum

from dagwhen.engine.answers.records import Record, hours, trade_date_text
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.text import tidy
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.wording import iso_day, iso_in, moment_words
from dagwhen.engine.timetables.protocol import RunInfo, Stalled, Window


class Route(StrEnum):
    API = "api"
    CLI = "cli"


@frozen
class Trigger:
    at: Instant
    via: Route = Route.API
    logical_date: Instant | None = None
    dateless: bool = False  # The logical date is null on purpose.


@frozen
class ManualRun:
    trigger: Trigger
    run_id: str
    logical_date: Instant | None
    window: Window | None
    same_window_as: Run | None
    date_holder: Run | None  # The scheduled run that has the same logical date.
    explanation: str
    notes: tuple[Note, ...]
    run_after: Instant
    refused: bool = False  # This route creates no such run. The rest says what another route would.


def parse_trigger(settings: Settings, at: Instant, via: Route, logical_date: str | None) -> Trigger:
    dateless = tidy(logical_date or "").lower() in ("none", "null")
    return Trigger(at, via, None if dateless or logical_date is None else settings.instant(logical_date), dateless)


def manual_run(forecast: Forecast, trigger: Trigger) -> ManualRun:
    """Raises InputError where the timetable has no answer, as Airflow would fail the trigger."""
    settings, release = forecast.settings, forecast.settings.release
    date, basis, explanation = _route(trigger, release.major)
    run_id = settings.run_id("manual", trigger.at, date)
    if date is None:
        if release.adds_noise_to_dateless_ids:
            explanation += f" Airflow {release} adds eight random characters to its id."
        return ManualRun(trigger, run_id, None, None, None, None, explanation, (), trigger.at)
    try:
        window = forecast.timetable.infer_manual_data_interval(basis)
    except Stalled as error:
        when = moment_words(basis, forecast.zone)
        raise InputError(
            f"No window can be inferred for {when}, because {error}. {error.fix}\n{error.traceback}".strip()
        ) from None
    run_after = trigger.at
    if trigger.via is Route.API and release.dates_rest_runs_by_their_window:
        run_after = window.end
        explanation += f" Airflow {release} takes the window's end for run_after."
        run_id = settings.run_id("manual", run_after, date) if release.names_rest_runs_for_their_window else run_id
    timeline = forecast.timeline
    twin, holder = timeline.with_stored_date(window.start), timeline.with_stored_date(date)
    twin = twin if twin and twin.window == window else None
    notes = [_date_taken(forecast, holder, window)] if holder else []
    notes += forecast.notes.explain_manual(RunInfo(trigger.at, window), date)
    floor = settings.source.dag.default_start if settings.source.dag and trigger.via is Route.CLI else None
    if refused := floor is not None and date < floor and "start" not in settings.source.overridden:
        notes = [_refusal(note) if note.code is Code.NO_TASKS else note for note in notes]
        explanation += " It refuses a date before the start date in default_args, as this one is."
    return ManualRun(trigger, run_id, date, window, twin, holder, explanation, tuple(notes), run_after, refused)


def _refusal(note: Note) -> Note:
    return replace(note, message=f"The CLI refuses this date, and the web form and REST take it. {note.message}")


def _route(trigger: Trigger, airflow: int) -> tuple[Instant | None, Instant, str]:
    """The logical date, the instant that the window is inferred from, and why."""
    date = trigger.at if trigger.logical_date is None else trigger.logical_date
    if airflow == 2:
        return date, date, "Airflow 2 gives every run a logical date, and infers the window from it."
    if trigger.dateless or (trigger.via is Route.CLI and trigger.logical_date is None):
        return None, date, "With no logical date, the run has no window and no ds."
    if trigger.via is Route.CLI:
        return (date, trigger.at, "The CLI infers the window from when it is run, whatever the logical date says.")
    return date, date, "The web form and REST infer the window from the logical date."


def _date_taken(forecast: Forecast, holder: Run, window: Window) -> Note:
    message = (
        f"{forecast.run_id(holder)} has this logical date. Airflow refuses the trigger if that run exists, "
        "and otherwise skips that run when its time comes."
    )
    if holder.window != window:
        message += " The trigger does not read that run's window, either."
    return Note(Code.DATE_TAKEN, message, "Clear that run instead, or send its window with another date.")


def manual_record(forecast: Forecast, run: ManualRun) -> Record:
    def text(instant: Instant | None) -> str | None:
        return None if instant is None else iso_in(instant, forecast.zone)

    start, end = run.window or (None, None)
    return Record(
        run.run_id,
        iso_in(run.run_after, forecast.zone),
        text(run.logical_date),
        text(start),
        text(end),
        hours(run.window.end - run.window.start) if run.window else None,
        None if run.logical_date is None else iso_day(run.logical_date // DAY),
        [note.code.value for note in run.notes],
        forecast.name,
        trade_date_text(forecast, end),
    )
