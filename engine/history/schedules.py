"""Completes a project from its history: the Airflow release, and the schedules that its files leave unknown."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise, takewhile

from dagwhen.engine.cron.expression import parse_crons
from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.history.runs import DagRun, ReportedDag, RunHistory
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import read_project
from dagwhen.engine.releases import Release
from dagwhen.engine.settings.spec import SCHEDULE, ScheduleSpec, SettingNote
from dagwhen.engine.text import did_you_mean, listed, quoted
from dagwhen.engine.times.formatting import iso, iso_offset
from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, SECOND, Instant
from dagwhen.engine.times.periods import Period
from dagwhen.engine.times.zone_names import parse_zone, zone_names
from dagwhen.engine.times.zones import Zone, zone_named
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.run_info import Window
from dagwhen.engine.timetables.ticks import CronTicks

_RUNS_COMPARED = 400
_TIMEDELTA = re.compile(r"(?:(\d+) days?, )?(\d+):(\d\d):(\d\d)")
_RELATIVEDELTA = re.compile(r"relativedelta\(((?:(?:years|months|days|hours|minutes|seconds)=\+\d+(?:, )?)+)\)")
_NOT_BY_TIME = {
    "None": "none",
    "Asset": "@assets",
    "Dataset": "@assets",
    "@once": "@once",
    "@continuous": "@continuous",
}


def project_from_history(history: RunHistory, request: LoadRequest) -> LoadedProject:
    """The DAGs that Airflow lists, for when there are no files. `completed_project` gives them their schedules."""
    if history.dags is None:
        raise InputError("The history does not list Airflow's DAGs and their schedules, so give the DAG files too.")
    stated = {"airflow": history.airflow} if history.airflow else {}
    specs = []
    for dag in (dag for dag in history.dags.values() if not dag.is_stale):
        problem = SettingNote(
            SCHEDULE, f"Airflow reports the schedule {quoted(dag.schedule or '')}, which needs its file."
        )
        dates = {key: iso(at) for key, at in (("start", dag.start_date), ("end", dag.end_date)) if at is not None}
        limit = {"max_active_runs": str(dag.max_active_runs)} if dag.max_active_runs else {}
        spec = ScheduleSpec(stated | dates | limit, dag.dag_id, in_folder=True, problems=(problem,))
        specs.append(spec.changed(request.settings, lenient=True))
    for glob in request.only:
        if not any(fnmatchcase(spec.name, glob) for spec in specs):
            advice = did_you_mean(glob, [spec.name for spec in specs])
            raise InputError(f"No DAG in Airflow matches {quoted(glob)}.{advice}", "only")
    selected = [spec for spec in specs if any(fnmatchcase(spec.name, glob) for glob in request.only or ["*"])]
    release = specs[0].release if specs else None
    return LoadedProject(request, tuple(specs), tuple(selected), release=release)


def completed_project(
    project: LoadedProject, history: RunHistory, read: Callable[[LoadRequest], LoadedProject] = read_project
) -> LoadedProject:
    """`read` reads the files again, if they were read for another release than the history's."""
    request, own = project.request, project.release
    if history.airflow and "airflow" not in request.settings and any(spec.dag for spec in project.specs):
        real = Release.parse(history.airflow)
        if own is None or own.major != real.major or ("." in real.text and own.rules != real.rules):
            project = read(replace(request, settings={**request.settings, "airflow": real.text}))
            project = replace(project, origin="from the history")
    changes = [(spec, _completed(project, spec, history)) for spec in project.specs if not spec.is_context]
    return project.with_specs([(old, new) for old, new in changes if new is not old])


def _completed(project: LoadedProject, spec: ScheduleSpec, history: RunHistory) -> ScheduleSpec:
    reported = (history.dags or {}).get(spec.name)
    runs = [run for run in history.runs.get(spec.name, ())[-_RUNS_COMPARED:] if run.is_from_scheduler]
    try:
        prediction = project.prediction(spec)
    except Unresolved:
        return _from_report(spec, reported, runs, project.request.clock) if reported else spec
    except InputError:
        return spec  # The command reports it, with the flag at fault.
    return _with_deployment_defaults(prediction, reported, runs)


def _from_report(spec: ScheduleSpec, dag: ReportedDag, runs: Sequence[DagRun], clock: Instant) -> ScheduleSpec:
    if (schedule := reported_settings(dag)) is None:
        return spec
    unknown = {key for key, _ in spec.problems}
    changes = dict.fromkeys(unknown & {"start", "end", "catchup", "tz", "reading", "interval"}, "") | schedule
    said = f"Its schedule, {quoted(dag.schedule or '')}, is the one that Airflow reports."
    if dag.catchup is not None or "catchup" in unknown or spec.dag is None:
        changes["catchup"] = str(bool(dag.catchup)).lower()
    if "start" in unknown or (dag.catchup and "start" not in spec.stated):
        first = runs[0].date if runs else dag.next_run.window.start if dag.next_run else clock
        changes["start"] = iso(dag.start_date or first)
    if schedule.get("cron") not in _NOT_BY_TIME.values():
        changes |= _reading_from_runs(dag, runs)
    # A flag wins over what Airflow reports.
    changes = {key: text for key, text in changes.items() if key not in spec.overridden}
    try:
        completed = spec.changed(changes, lenient=True)
        prediction = Prediction.of(completed, clock)
        if "tz" not in spec.overridden and (zone := _zone_from_runs(prediction, dag, runs)) is not prediction.zone:
            completed = completed.changed({"tz": zone.name})
            said += "" if zone.name == dag.timezone else f" Its runs fit the zone {zone.name}."
    except InputError:
        return spec
    if spec.dag is None and dag.catchup is None:
        said += " Catchup is taken to be off."
    notes = (*completed.assumptions, SettingNote(SCHEDULE, said))
    return replace(completed, assumptions=notes, overridden=spec.overridden)


def _with_deployment_defaults(prediction: Prediction, dag: ReportedDag | None, runs: Sequence[DagRun]) -> ScheduleSpec:
    """A bare cron takes its reading, and perhaps its zone, from Airflow's configuration, which the runs reveal."""
    spec, kind = prediction.spec, prediction.settings.kind
    if not (spec.dag and runs and kind.reading) or kind.cutoffs:
        return spec
    given = {*spec.stated, *spec.deployment}
    changes: dict[str, str] = {}
    shown = _reading_from_runs(dag, runs)
    if not given & {"reading", "interval"} and "interval" not in shown and len(kind.crons) < 2:
        changes |= {key: text for key, text in shown.items() if text != kind.reading.value}
    if (
        "tz" not in given
        and dag
        and dag.next_run
        and reported_settings(dag)
        and not reported_prediction(prediction, dag)
    ):
        zone = _zone_from_runs(prediction, dag, runs)
        changes |= {} if zone is prediction.zone else {"tz": zone.name}
    if not changes:
        return spec
    words = listed(f"the zone {text}" if key == "tz" else f"the {text} reading" for key, text in changes.items())
    changed = spec.changed(changes)
    note = SettingNote(SCHEDULE, f"Its runs show that Airflow's configuration gives it {words}.")
    return replace(changed, assumptions=(*changed.assumptions, note), overridden=spec.overridden)


def reported_settings(dag: ReportedDag) -> dict[str, str] | None:
    """The `cron` or `every` that Airflow reports. None for a timetable that it sums up in words."""
    text = re.sub(r"^(Asset|Dataset) or ", "", dag.schedule or "")
    if text in _NOT_BY_TIME:
        return {"cron": _NOT_BY_TIME[text]}
    if found := _TIMEDELTA.fullmatch(text):
        days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
        return {"every": str(Period(days * DAY + hours * HOUR + minutes * MINUTE + seconds * SECOND))}
    if found := _RELATIVEDELTA.fullmatch(text):
        return {"every": " ".join(f"{amount} {unit}" for unit, amount in re.findall(r"(\w+)=\+(\d+)", found[1]))}
    with suppress(InputError):
        if parse_crons(crons := text.replace(", ", "; ")):
            return {"cron": crons}
    return None


def reported_prediction(prediction: Prediction, dag: ReportedDag) -> Prediction | None:
    """The DAG with the schedule that Airflow reports, where that is understood and is not the file's."""
    kind = prediction.settings.kind
    if (reported := reported_settings(dag)) is None or kind.is_custom_class or kind.cutoffs:
        return None
    with suppress(InputError):
        other = Prediction.of(prediction.spec.changed(reported, lenient=True), prediction.settings.now)
        return None if _ticks_of(other) == _ticks_of(prediction) else other
    return None


def _ticks_of(prediction: Prediction) -> Hashable:
    """Equal for two spellings of one schedule, such as @daily and `0 0 * * *`."""
    kind = prediction.settings.kind
    return kind.is_time_based, kind.runs_once, kind.every, frozenset(cron.meaning for cron in kind.crons)


def _reading_from_runs(dag: ReportedDag | None, runs: Sequence[DagRun]) -> dict[str, str]:
    """From the next run, or else the latest ones."""
    windows = [Window(run.date, run.run_after if run.end is None else run.end) for run in runs[-2:]]
    if dag and dag.next_run:
        windows.append(dag.next_run.window)
    elif not runs or (runs[-1].end is None and runs[-1].run_after == runs[-1].date):
        return {}  # The CLI of Airflow 2 shows neither a window nor a run_after.
    start, end = windows[-1]
    if start == end:
        return {"reading": "trigger"}
    if dag and (crons := (reported_settings(dag) or {}).get("cron")) and crons not in _NOT_BY_TIME.values():
        # A trigger with an interval has windows of one length, which need not reach from one tick to the next.
        same_length = len(windows) > 2 and len({each.end - each.start for each in windows}) == 1
        if ";" in crons or (same_length and all(a.end != b.start for a, b in pairwise(windows))):
            return {"reading": "trigger", "interval": str(Period(end - start))}
    return {"reading": "interval"}


def _zone_from_runs(prediction: Prediction, dag: ReportedDag, runs: Sequence[DagRun]) -> Zone:
    """The zone in which the most of the latest runs are ticks of the cron. The plainest such zone wins."""
    crons = prediction.settings.kind.crons
    ticks = [dag.next_run.window.end] if dag.next_run else []
    ticks += [run.run_after if run.end is None else run.end for run in reversed(runs)]

    def fit(zone: Zone) -> int:
        own = [CronTicks(cron, zone) for cron in crons]
        with suppress(TimetableError):
            return sum(1 for _ in takewhile(lambda at: any(each.after(at - SECOND) == at for each in own), ticks))
        return 0

    def candidates() -> Iterator[Zone]:
        with suppress(InputError):
            yield from [parse_zone(dag.timezone)] if dag.timezone else []
        yield prediction.zone
        yield from (zone_named(iso_offset(hours * HOUR)) for hours in sorted(range(-12, 15), key=abs) if hours)
        yield from (zone_named(name) for name in sorted(zone_names(), key=lambda name: "/" not in name))

    best, most = prediction.zone, 0
    for zone in candidates():
        if not crons or (count := fit(zone)) == len(ticks):
            return zone
        best, most = (zone, count) if count > most else (best, most)
    return best
