"""What to rerun after Airflow was down for a known time, worked out from the schedules alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.misses import count_missed
from dagwhen.engine.history.project_history import dag_run_of, key_by_dates_read
from dagwhen.engine.history.rerun_script import RerunSeries, RerunStep, RunPresence
from dagwhen.engine.history.runs import DagRun
from dagwhen.engine.links.expected_runs import ExpectedRuns, why_unpredictable
from dagwhen.engine.links.graph import DagLink, upstream_first
from dagwhen.engine.links.matching import deltas_of
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.downstream import require_within_rerun_limit
from dagwhen.engine.text import listed_briefly
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.engine.times.instants import DAY, Instant
from dagwhen.engine.times.parsing import parse_time_of_day
from dagwhen.engine.timetables.run_info import Window


@dataclass(frozen=True)
class OutagePlan:
    steps: list[RerunStep]
    remarks: list[str]  # Why the other DAGs need nothing, and what could not be worked out.


def parse_outage(prediction: Prediction, first: str, last: str) -> Window:
    """Two times of day, such as 22:00 and 08:00, mean the latest such period that has ended."""
    settings = prediction.settings

    def latest(typed: str, bound: Instant) -> Instant:
        try:
            time = parse_time_of_day(typed)
        except InputError:
            return settings.instant(typed)
        day = settings.zone.day(bound)
        return next(at for days in (0, 1, 2) if (at := settings.zone.instant((day - days) * DAY + time)) <= bound)

    until = latest(last, settings.now)
    since = latest(first, until - 1)
    if until <= since:
        raise InputError(
            f"{format_datetime(until, settings.zone)} is not after {format_datetime(since, settings.zone)}."
        )
    if until > settings.now:
        raise InputError(
            f"{format_datetime(until, settings.zone)} is still to come. Give the time when Airflow came back."
        )
    return Window(since, until)


def outage_plan(links: ProjectLinks, predictions: Sequence[Prediction], outage: Window) -> OutagePlan:
    return _OutagePlanner(links, predictions, outage).plan()


class _OutagePlanner:
    def __init__(self, links: ProjectLinks, predictions: Sequence[Prediction], outage: Window) -> None:
        self._links = links
        self._outage = outage
        self._predictions = {each.name: each for each in predictions}
        self._skipped: dict[str, list[str]] = defaultdict(list)  # DAG names, by the reason for leaving them out.
        self._lost: dict[str, dict[Instant, DagRun]] = {}  # By logical date.
        self._to_create: dict[str, set[Instant]] = defaultdict(set)
        self._to_clear: dict[str, dict[Instant, DagRun]] = defaultdict(dict)
        self._through: dict[str, dict[str, None]] = defaultdict(dict)
        self._unfollowed: dict[str, None] = {}

    def plan(self) -> OutagePlan:
        for prediction in self._predictions.values():
            self._find_lost(prediction)
        waits = list(self._waits())
        grew = True
        while grew:
            grew = False
            for link, run, upstream, date in waits:
                name = link.owner.name
                if run.start not in self._lost.get(name, ()) or run.start in self._to_create[name]:
                    grew |= date not in self._to_create[upstream]
                    self._to_create[upstream].add(date)
                    self._through[name][upstream] = None
                    self._clear_if_timed_out(link, run)

        for name, lost in self._lost.items():
            if lost and not self._to_create[name]:
                facts = self._predictions[name].spec.dag
                why = (
                    "the tasks read no date"
                    if facts and not facts.may_read_dates
                    else "a later run read the same dates"
                )
                self._skipped[f"Left out, since {why}"].append(name)
        names = [name for name in self._predictions if self._to_create[name] or self._to_clear[name]]
        remarks = [f"{why}: {listed_briefly(those)}." for why, those in self._skipped.items()]
        order = upstream_first({name: list(self._through[name]) for name in names})
        return OutagePlan([self._step(name) for name in order], [*remarks, *self._unfollowed])

    def _find_lost(self, prediction: Prediction) -> None:
        name, settings, (since, until) = prediction.name, prediction.settings, self._outage
        if not settings.kind.is_time_based:
            return
        if settings.restriction.catchup:
            self._skipped["Left out, since with catchup on Airflow creates the runs itself"].append(name)
            return
        if why_unpredictable(prediction):
            self._skipped["Left out, since only --history can tell when their runs were due"].append(name)
            return
        timeline = ExpectedRuns(prediction).timeline_from(since)
        first = timeline.position_at(since)
        last = timeline.run(first - 1)
        count = count_missed(prediction, timeline, first, last.window if last else None, until)
        require_within_rerun_limit(count + sum(map(len, self._lost.values())))
        runs = [dag_run_of(prediction, run) for run in timeline.runs(first, first + count + 1)]
        self._lost[name] = {run.date: run for run in runs[:count]}
        if prediction.spec.dag is None or prediction.spec.dag.may_read_dates:
            # Of several runs that read the same dates, as hourly ones do with ds, the last is enough.
            read = list(map(key_by_dates_read(prediction.spec), runs))
            self._to_create[name] = {
                run.date for run, (own, after) in zip(runs, pairwise(read), strict=False) if own != after
            }

    def _waits(self) -> Iterator[tuple[DagLink, ScheduledRun, str, Instant]]:
        """Each run whose sensor waits for a lost run, with that run's DAG and logical date."""
        for name, lost in self._lost.items():
            runs = [run.as_scheduled_run for run in lost.values()]
            spec = self._predictions[name].spec
            for link, _, waiting, problem in self._links.waiting_for(spec, runs[0], runs[-1]) if runs else ():
                if problem:
                    self._unfollowed[f"Not followed: {link.dag} waits for {name}, by {link.task}. {problem}"] = None
                elif link.sensor and link.owner.name in self._predictions:
                    asked = ((run, run.start - delta) for run in waiting for delta in deltas_of(link.sensor, run))
                    yield from ((link, run, name, date) for run, date in asked if date in lost)

    def _clear_if_timed_out(self, link: DagLink, run: ScheduledRun) -> None:
        prediction, (since, until) = self._predictions[link.owner.name], self._outage
        began = max(run.run_after, until) if run.run_after >= since else run.run_after
        if (
            run.start not in self._lost.get(prediction.name, ())
            and began + link.time_limit.length <= prediction.settings.now
        ):
            self._to_clear[prediction.name][run.start] = dag_run_of(prediction, run)

    def _step(self, name: str) -> RerunStep:
        prediction, wanted = self._predictions[name], self._to_create[name]
        groups = groupby(self._lost.get(name, {}).values(), lambda run: run.date in wanted)
        series = [RerunSeries(RunPresence.NEVER_CREATED, list(runs)) for is_wanted, runs in groups if is_wanted]
        series += [RerunSeries(RunPresence.EXISTS, [run]) for run in self._to_clear[name].values()]
        through = tuple(each for each in self._through[name] if each != name)
        return RerunStep(prediction.spec, prediction, sorted(series, key=lambda each: each.runs[0].date), through)
