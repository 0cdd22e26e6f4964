"""What changes between two schedules."""

from dataclasses import replace

from dagwhen.engine.answers.check import YEAR, check, grouped
from dagwhen.engine.answers.dag_code import schedule_argument
from dagwhen.engine.answers.runs import select
from dagwhen.engine.answers.sides import paired_run
from dagwhen.engine.answers.switch import SwitchOver, switch_over
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.notes.codes import Code, Note, Severity
from dagwhen.engine.project.findings import Finding, news
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import moment_words

_RUNS_PAIRED = 2000
_IMPORT_FAULTS = (Code.NEEDS_AIRFLOW_2, Code.NEEDS_AIRFLOW_3)


def how_to_keep(forecast: Forecast) -> str:
    """The DAG arguments that pin today's behaviour, or nothing where there is no code for them."""
    settings = forecast.settings
    try:
        return f"{schedule_argument(settings)}, catchup={settings.restriction.catchup}"
    except InputError:
        return ""


@frozen
class Comparison:
    old: Forecast
    old_runs: range
    new: Forecast
    new_runs: range
    findings: list[Note]
    switch: SwitchOver | None = None

    @property
    def sides(self) -> dict[str, tuple[Forecast, range]]:
        return {"old": (self.old, self.old_runs), "new": (self.new, self.new_runs)}


def side_by_side(old: Forecast, new: Forecast, since: Instant | None, count: int) -> Comparison:
    old_runs, new_runs = (_runs_shown(each, since, count) for each in (old, new))
    return Comparison(old, old_runs, new, new_runs, differences(old, new))


def _runs_shown(forecast: Forecast, since: Instant | None, count: int) -> range:
    if since is None and forecast.source.in_folder:
        # A folder's DAGs have been running, so their first runs may be years back.
        latest = max(forecast.timeline.due_at_once(), 1)
        return range(latest, latest + count)
    return select(forecast, since, None, count)


def across_a_switch(old: Forecast, new: Forecast, at: Instant, count: int) -> Comparison:
    """The findings are the switch's own, and the new warnings and errors of the year after it."""
    switch = switch_over(old, new, at)
    told = {note.code for note in switch.findings}
    told |= {Code.STALL} if Code.NEVER_FIRES in told else set()
    later = [
        note
        for note in _fresh(new, check(switch.before, at), check(switch.after))
        if note.severity is not Severity.INFO and note.code not in told
    ]
    stop = switch.last_old.position + 1 if switch.last_old else 1
    old_runs, new_runs = range(max(stop - count, 1), stop), range(1, count + 1)
    return Comparison(switch.before, old_runs, switch.after, new_runs, grouped([*switch.findings, *later]), switch)


def differences(old: Forecast, new: Forecast) -> list[Note]:
    """What `check` finds in the new schedule and not in the old, or finds worse there, and any change of ds."""
    fresh = _fresh(new, check(old), [as_part_of_a_change(note, old, new) for note in check(new)])
    return grouped([*fresh, *filter(None, [ds_shift(old, new)])])


def _fresh(new: Forecast, before: list[Note], after: list[Note]) -> list[Note]:
    olds, fresh = ([Finding(new.name, new.source, note) for note in notes] for notes in (before, after))
    # That a file has yet to be ported says nothing against its schedule.
    return [
        replace(each.note, level=Severity.WARNING) if each.code in _IMPORT_FAULTS else each.note
        for each in news(olds, fresh)
    ]


def as_part_of_a_change(note: Note, old: Forecast | None, new: Forecast) -> Note:
    """A DAG file's flood is a warning where the change brings it about. With no `old`, the DAG is added."""
    if note.code is not Code.CATCHUP_FLOOD or note.severity is not Severity.INFO:
        return note
    if old is not None:
        was, becomes = old.settings.restriction, new.settings.restriction
        moved_back = was.earliest is not None and becomes.earliest is not None and becomes.earliest < was.earliest
        if was.catchup and not moved_back:
            return note
        note = replace(note, message=f"{note.message} That holds wherever it has not run yet.")
    return replace(note, level=Severity.WARNING)


def ds_shift(old: Forecast, new: Forecast) -> Note | None:
    """Compares the runs that both schedules create at the same instant in the coming year."""
    until = YEAR.after(new.settings.now)
    first = new.timeline.coming_position()
    shifted = [
        (twin, run)
        for run in new.timeline.runs(first, min(first + _RUNS_PAIRED, new.timeline.position_at(until + 1)))
        if (twin := paired_run(old, run)) and twin.run_after == run.run_after
        if old.ds(twin) != new.ds(run)
    ]
    if not shifted:
        return None
    twin, run = shifted[0]
    cut = new.timeline.position_at(until + 1) - first > _RUNS_PAIRED
    return Note(
        Code.DS_SHIFT,
        f"The run created {moment_words(run.run_after, new.zone)} had the ds {old.ds(twin)}, and now has {new.ds(run)}."
        + (f" The count is of the next {_RUNS_PAIRED:,} runs only." if cut else ""),
        "Check every task that names a file or a partition by ds or by the logical date.",
        run.start,
        run.end,
        run.position,
        count=len(shifted),
    )
