"""An event simulation of Airflow's scheduler for many DAGs, whose runs take time and wait for each other."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from heapq import heappop, heappush
from itertools import count

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.forecast.runs import ForecastDag, ForecastRun
from dagwhen.engine.history.runs import Cause, Outcome
from dagwhen.engine.links.graph import DagLink
from dagwhen.engine.links.matching import SensorPair, deltas_of
from dagwhen.engine.settings.dag_facts import UpstreamFailure
from dagwhen.engine.text import listed
from dagwhen.engine.timeline import PreviousRuns, ScheduledRun, Timeline
from dagwhen.engine.times.instants import HORIZON, Instant
from dagwhen.engine.timetables.base import TimetableError
from dagwhen.engine.timetables.run_info import RunInfo, Window

MAX_FORECAST_RUNS = 1_000_000
# At one instant, a run that ends makes room and satisfies sensors first, and time limits come last.
_END, _CREATE, _TIME_OUT = range(3)


class _Scheduler:
    """One DAG's part of the simulation's state."""

    def __init__(self, dag: ForecastDag) -> None:
        self.dag = dag
        self.settings = dag.prediction.settings
        self.facts = dag.prediction.spec.dag
        self.runs: list[ForecastRun] = []
        self.by_date: dict[Instant, ForecastRun] = {}
        self.waiters: dict[Instant, list[tuple[ForecastRun, DagLink]]] = {}
        self.queued: deque[ForecastRun] = deque()
        self.running = 0
        self.is_blocked = False  # A scheduled run is due, and max_active_runs leaves no room for it.
        self.updated_assets: dict[str, list[ForecastRun]] = {}
        self.last_window = dag.known.last_scheduled if dag.known else None
        self.timeline = dag.prediction.timeline
        self.next = self._first_run()
        self.first_date = self.next.start if self.next else None

    @property
    def has_free_slot(self) -> bool:
        return self.running + len(self.queued) < self.settings.max_active_runs

    @property
    def is_paused(self) -> bool:
        return self.dag.known is not None and self.dag.known.is_paused

    def _first_run(self) -> ScheduledRun | None:
        known, now = self.dag.known, self.dag.now
        if self.is_paused:
            return None
        if known is None or known.last_scheduled is None:
            return self.timeline.run(self.timeline.upcoming_position())
        # A fixed period continues from its real runs, and whatever was overdue in the history still is.
        self.continue_after(known.last_scheduled, min(known.last_scheduled.end, now))
        first = self.timeline.run(1)
        return (
            first
            if first and first.run_after <= known.known_until
            else self.timeline.run(self.timeline.position_at(now))
        )

    def continue_after(self, window: Window, clock: Instant) -> None:
        previous = PreviousRuns(window, lambda date: window if date == window.start else None)
        settings = self.settings
        self.timeline = Timeline(
            self.timeline.timetable, settings.restriction, clock, previous_runs=previous, release=settings.release
        )

    def advance(self) -> None:
        self.next = self.next and self.timeline.run(self.next.position + 1)

    def ask_timetable(self, clock: Instant) -> RunInfo | None:
        """With catchup off, the answer depends on when it is asked."""
        assert self.next
        try:
            return self.timeline.timetable.next_dagrun_info(self.last_window, self.settings.restriction, clock)
        except TimetableError:
            return RunInfo(self.next.run_after, self.next.window)


class Simulation:
    def __init__(self, dags: Iterable[ForecastDag], takes: Callable[[ForecastDag], int]) -> None:
        self._takes = takes
        self._schedulers = {dag: _Scheduler(dag) for dag in dags}
        self._named = {each.dag.name: each for each in reversed(self._schedulers.values())}
        self._consumers: dict[str, list[_Scheduler]] = {}
        for each in self._schedulers.values():
            for asset in each.facts.assets if each.facts else ():
                self._consumers.setdefault(asset, []).append(each)
        self._awaited = {link.upstream for dag in self._schedulers for link, _ in dag.sensors}
        self._events: list[tuple[Instant, int, int, Callable[..., None], tuple[object, ...]]] = []
        self._sequence = count()
        self._clock: Instant = -HORIZON
        self._created = 0
        # DAGs with sensors that have a run to finish within their span. Upstreams go on past theirs for these.
        self._unfinished: dict[_Scheduler, int] = {}
        self.ignored_sensors: dict[DagLink, str] = {}
        self.cycles: dict[str, None] = {}

    def run(self, checkpoint: Callable[[], object]) -> dict[ForecastDag, list[ForecastRun]]:
        """`checkpoint` is called now and then, and may raise to give up."""
        for scheduler in self._schedulers.values():
            self._at(scheduler.dag.now, _END, self._begin, scheduler)
        for step in count():
            if not self._events:
                break
            if not step % 128:
                checkpoint()
            self._clock, _, _, handler, arguments = heappop(self._events)
            handler(*arguments)
        return {dag: scheduler.runs for dag, scheduler in self._schedulers.items()}

    def _at(self, time: Instant, priority: int, handler: Callable[..., None], *arguments: object) -> None:
        heappush(self._events, (max(time, self._clock), priority, next(self._sequence), handler, arguments))

    # Creating runs

    def _begin(self, scheduler: _Scheduler) -> None:
        known = scheduler.dag.known
        for real in known.active if known else ():
            window = None if real.start is None or real.end is None else Window(real.start, real.end)
            run = ForecastRun(scheduler.dag, real.run_type or "manual", real.run_after, real.logical_date, window, real)
            self._add(scheduler, run)
            if real.outcome is Outcome.RUNNING and real.started is not None:
                scheduler.running += 1
                self._at(self._clock, _CREATE, self._start, scheduler, run, real.started)
            else:
                scheduler.queued.append(run)
        self._at(self._clock, _CREATE, self._fill_free_slots, scheduler, None)
        self._plan_next(scheduler)

    def _plan_next(self, scheduler: _Scheduler) -> None:
        if scheduler.next:
            self._at(scheduler.next.run_after, _CREATE, self._on_due, scheduler, scheduler.next)

    def _on_due(self, scheduler: _Scheduler, due: ScheduledRun) -> None:
        if due is not scheduler.next:
            return
        if due.run_after > scheduler.dag.until and not (scheduler.dag.name in self._awaited and self._unfinished):
            return
        scheduler.is_blocked = not scheduler.has_free_slot
        if scheduler.has_free_slot:
            self._create_scheduled(scheduler, None)

    def _create_scheduled(self, scheduler: _Scheduler, behind: ForecastRun | None) -> None:
        assert scheduler.next
        if scheduler.next.run_after < self._clock and not scheduler.settings.restriction.catchup:
            self._skip_to_latest(scheduler, was_busy=behind is not None)
        if (due := scheduler.next) and due.run_after <= self._clock:
            run = ForecastRun(scheduler.dag, "scheduled", due.run_after, due.start, due.window)
            scheduler.last_window = due.window
            scheduler.advance()
            self._create(scheduler, run, behind)
        self._plan_next(scheduler)

    def _skip_to_latest(self, scheduler: _Scheduler, *, was_busy: bool) -> None:
        """With catchup off, Airflow creates only the latest run that is due, and drops those before it."""
        latest = scheduler.ask_timetable(self._clock)
        while (due := scheduler.next) and due.run_after <= self._clock:
            following = scheduler.timeline.run(due.position + 1)
            if latest and (following is None or following.run_after > latest.run_after):
                break
            if was_busy:
                missed = ForecastRun(scheduler.dag, "scheduled", due.run_after, due.start, due.window)
                missed.outcome, missed.cause = Outcome.MISSED, Cause.BUSY
                self._add(scheduler, missed)
            scheduler.next = following
        if latest is None:
            scheduler.next = None
        elif scheduler.next is None or scheduler.next.window != latest.window:
            # A fixed period restarts from the run that was late.
            scheduler.continue_after(latest.window, latest.run_after)
            scheduler.next = ScheduledRun(0, latest.run_after, *latest.window)

    def _add(self, scheduler: _Scheduler, run: ForecastRun) -> None:
        self._created += 1
        if self._created > MAX_FORECAST_RUNS:
            raise InputError(
                f"The forecast has over {MAX_FORECAST_RUNS:,} runs. Ask about a shorter span, or fewer DAGs."
            )
        scheduler.runs.append(run)
        if run.logical_date is not None and (run.real or run.run_type == "scheduled"):
            scheduler.by_date[run.logical_date] = run
        if scheduler.dag.sensors and run.run_after <= scheduler.dag.until and run.outcome is None:
            self._unfinished[scheduler] = self._unfinished.get(scheduler, 0) + 1

    def _create(self, scheduler: _Scheduler, run: ForecastRun, behind: ForecastRun | None) -> None:
        self._add(scheduler, run)
        scheduler.queued.append(run)
        self._start_queued(scheduler, behind)

    def _start_queued(self, scheduler: _Scheduler, behind: ForecastRun | None) -> None:
        while scheduler.queued and scheduler.running < scheduler.settings.max_active_runs and not scheduler.is_paused:
            run = scheduler.queued.popleft()
            run.queued_behind = behind if run.run_after < self._clock else None
            scheduler.running += 1
            self._start(scheduler, run, self._clock)

    def _fill_free_slots(self, scheduler: _Scheduler, freed_by: ForecastRun | None) -> None:
        self._start_queued(scheduler, freed_by)
        if scheduler.is_blocked and scheduler.has_free_slot:
            scheduler.is_blocked = False
            self._create_scheduled(scheduler, freed_by)
        if scheduler.updated_assets:
            self._at(self._clock, _CREATE, self._create_for_assets, scheduler, freed_by)
        is_continuous = scheduler.settings.kind.is_continuous and self._takes(scheduler.dag)
        if is_continuous and not (scheduler.running or scheduler.is_paused) and self._clock <= scheduler.dag.until:
            self._create(scheduler, ForecastRun(scheduler.dag, "scheduled", self._clock, None, None), None)

    # Running

    def _start(self, scheduler: _Scheduler, run: ForecastRun, started: Instant) -> None:
        run.started = run.work_started = started
        if (timeout := run.dag.run_timeout) is not None:
            self._at(started + timeout, _TIME_OUT, self._end, run, Outcome.FAILED, Cause.TIMEOUT)
        for link, pair in run.dag.sensors if run.window and run.run_type == "scheduled" else ():
            self._start_sensor(run, link, pair)
        self._work_if_ready(run)

    def _start_sensor(self, run: ForecastRun, link: DagLink, pair: SensorPair) -> None:
        assert run.window
        assert run.started is not None
        sensor, own = pair.sensor, ScheduledRun(0, run.run_after, *run.window)
        try:
            dates = (
                {own.start - delta for delta in deltas_of(sensor, own)}
                if sensor.own_dates.includes(own.start)
                else set()
            )
            if sensor.is_behind_branch and not all(each.run for each in pair.awaited_by(own)):
                return  # The branch is presumably there to skip it on the days when it would miss.
        except Unresolved as error:
            self.ignored_sensors[link] = str(error)
            return
        upstream = self._named[pair.upstream_spec.name]
        run.open_sensors[link] = set(dates)
        if not dates:
            del run.open_sensors[link]
        for date in () if link in run.dag.never_satisfied else sorted(dates):
            if link not in run.open_sensors:
                return
            if (ended := self._earlier_outcome(upstream, pair, date, run.started)) is not None:
                self._on_upstream_end(run, link, date, *ended)
            else:
                upstream.waiters.setdefault(date, []).append((run, link))
        if link in run.open_sensors:
            self._at(run.started + sensor.timeout, _TIME_OUT, self._on_sensor_timeout, run, link)

    def _earlier_outcome(
        self, upstream: _Scheduler, pair: SensorPair, date: Instant, long_ago: Instant
    ) -> tuple[Outcome, Instant] | None:
        """The outcome and the end of an upstream run that is over. With no history, a past run has succeeded."""
        known = upstream.dag.known
        if run := upstream.by_date.get(date) or (known.by_date.get(date) if known else None):
            return (run.outcome, run.ended) if run.outcome and run.ended is not None else None
        if upstream.first_date is not None and date >= upstream.first_date:
            return None
        with suppress(InputError):
            if (expected := pair.upstream.run_dated(date)) and expected.run_after < upstream.dag.now:
                was_missed = known and known.known_since <= expected.run_after <= known.known_until
                return None if was_missed else (Outcome.SUCCESS, long_ago)
        return None

    def _on_upstream_end(
        self, run: ForecastRun, link: DagLink, date: Instant, outcome: Outcome, ended: Instant
    ) -> None:
        assert link.sensor
        if outcome is Outcome.SUCCESS or link.sensor.on_failure is UpstreamFailure.SUCCEEDS:
            run.open_sensors[link].discard(date)
            if not run.open_sensors[link]:
                del run.open_sensors[link]
            if run.work_started is not None and ended > run.work_started:
                run.work_started = ended
                self._record_awaited(run, link, date)
        elif link.sensor.on_failure is UpstreamFailure.FAILS:
            self._give_up(run, link, date)

    def _on_sensor_timeout(self, run: ForecastRun, link: DagLink) -> None:
        if run.outcome is None and link in run.open_sensors:
            self._give_up(run, link, min(run.open_sensors[link]))
            self._work_if_ready(run)

    def _give_up(self, run: ForecastRun, link: DagLink, date: Instant) -> None:
        assert link.sensor
        del run.open_sensors[link]
        run.work_started = None
        if run.cause is None:
            self._record_awaited(run, link, date)
            run.is_skipped = link.sensor.soft_fail
            run.cause = None if link.sensor.soft_fail else Cause.UPSTREAM

    def _record_awaited(self, run: ForecastRun, link: DagLink, date: Instant) -> None:
        run.sensor, run.awaited, run.awaited_due = link, None, None
        if link in run.dag.never_satisfied:
            return
        upstream = self._named[link.upstream or ""]
        run.awaited = upstream.by_date.get(date)
        if run.awaited is None and upstream.next and date >= upstream.next.start:
            with suppress(InputError):
                coming = dict(run.dag.sensors)[link].upstream.run_dated(date)
                run.awaited_due = coming.run_after if coming else None

    def _work_if_ready(self, run: ForecastRun) -> None:
        """A run whose sensor has failed lasts until its other sensors are done, as in Airflow."""
        if run.open_sensors:
            return
        if run.work_started is None:
            self._at(self._clock, _END, self._end, run, Outcome.FAILED if run.cause else Outcome.SUCCESS, run.cause)
        else:
            self._at(run.work_started + self._takes(run.dag), _END, self._end, run, Outcome.SUCCESS, None)

    def _end(self, run: ForecastRun, outcome: Outcome, cause: Cause | None) -> None:
        if run.outcome is not None:
            return
        scheduler = self._schedulers[run.dag]
        if run.open_sensors:  # dagrun_timeout ends it while it waits.
            link, dates = next(iter(run.open_sensors.items()))
            self._record_awaited(run, link, min(dates))
            run.work_started = None
            run.open_sensors.clear()
        run.outcome, run.cause, run.ended = outcome, cause, self._clock
        scheduler.running -= 1
        if scheduler.dag.sensors and run.run_after <= scheduler.dag.until:
            self._unfinished[scheduler] -= 1
        if (date := run.logical_date) is not None and scheduler.by_date.get(date) is run:
            for waiter, link in scheduler.waiters.pop(date, ()):
                if link in waiter.open_sensors:
                    self._on_upstream_end(waiter, link, date, outcome, self._clock)
                    self._work_if_ready(waiter)
        if outcome is Outcome.SUCCESS and not run.is_skipped and scheduler.facts:
            self._start_downstream(scheduler, run)
        self._fill_free_slots(scheduler, run)
        if self._unfinished.get(scheduler) == 0:
            del self._unfinished[scheduler]

    # Triggers and assets

    def _start_downstream(self, scheduler: _Scheduler, run: ForecastRun) -> None:
        assert scheduler.facts
        for trigger in scheduler.facts.triggers:
            if (target := self._named.get(trigger.target or "")) and self._may_start(target, run):
                self._create(target, self._triggered_run(target, run), None)
        consumers: dict[_Scheduler, None] = {}
        for asset in {outlet.asset for outlet in scheduler.facts.outlets}:
            for consumer in self._consumers.get(asset, ()):
                if self._may_start(consumer, run):
                    consumer.updated_assets.setdefault(asset, []).append(run)
                    consumers[consumer] = None
        for consumer in consumers:
            if consumer.has_free_slot:  # Otherwise the run that makes room does this.
                self._at(self._clock, _CREATE, self._create_for_assets, consumer, None)

    def _may_start(self, target: _Scheduler, run: ForecastRun) -> bool:
        names = [each.dag.name for each in (run, *run.starters)]
        if target.dag.name in names:
            cycle = names[: names.index(target.dag.name) + 1]
            who = f"{cycle[0]} starts itself" if len(cycle) == 1 else f"{listed(sorted(cycle))} start each other"
            self.cycles[f"{who} without end. The forecast follows that cycle once."] = None
            return False
        return self._clock <= target.dag.until and not target.is_paused

    def _triggered_run(self, target: _Scheduler, parent: ForecastRun) -> ForecastRun:
        window = None
        with suppress(TimetableError):
            window = target.timeline.timetable.infer_manual_data_interval(self._clock)
        run_type = target.settings.release.triggered_run_type
        return ForecastRun(target.dag, run_type, self._clock, self._clock, window, started_by=parent)

    def _create_for_assets(self, scheduler: _Scheduler, behind: ForecastRun | None) -> None:
        """Updates that arrive while there is no room come to one run between them."""
        condition, updated = scheduler.facts and scheduler.facts.asset_condition, scheduler.updated_assets
        if not (updated and condition and scheduler.has_free_slot and condition.is_met(updated)):
            return
        producers = [run for runs in updated.values() for run in runs]
        # Airflow queues each asset once, at its first update.
        last = max((runs[0] for runs in updated.values()), key=lambda run: run.ended or 0)
        release, window, date = scheduler.settings.release, None, None
        if release.dates_asset_runs and (windows := [run.window for run in producers if run.window]):
            window, date = Window(min(each.start for each in windows), max(each.end for each in windows)), last.ended
        scheduler.updated_assets = {}
        run_after = last.ended or self._clock
        self._create(
            scheduler,
            ForecastRun(scheduler.dag, release.asset_run_type, run_after, date, window, started_by=last),
            behind,
        )
