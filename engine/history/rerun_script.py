"""The commands that clear some runs and create others, upstream first, and the shell script that holds them."""

import textwrap
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from dagwhen.engine.airflow_commands import (
    backfill_bounds,
    backfill_command,
    backfill_deadlock_limit,
    backfill_refusal,
    backfill_timeline,
    clear_command,
    placeholder_caveats,
    runs_endpoint,
)
from dagwhen.engine.history.causes import awaited_dates
from dagwhen.engine.history.project_history import DagHistory, ProjectHistory
from dagwhen.engine.history.runs import DagRun, DagStatus, Outcome
from dagwhen.engine.links.graph import upstream_first
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted, listed, listed_briefly, printable


class RunPresence(Enum):
    """Whether Airflow has a run to clear."""

    EXISTS = auto()
    IF_UNPAUSED = auto()  # Catchup is off, and nothing says that the DAG was unpaused at the time.
    NEVER_CREATED = auto()
    FUTURE = auto()


class RerunSeries(NamedTuple):
    """Runs with no other run between them, which one command covers."""

    presence: RunPresence
    runs: Sequence[DagRun]


class RerunStep(NamedTuple):
    """What there is to do for one DAG."""

    spec: ScheduleSpec
    prediction: Prediction | None  # It may be None only if the step creates no run.
    series: Sequence[RerunSeries]
    through: tuple[str, ...] = ()  # The DAGs of the earlier steps that it waits for.
    dag_history: DagHistory | None = None

    @property
    def name(self) -> str:
        return self.prediction.name if self.prediction else self.spec.name


class ShellCommand(NamedTuple):
    purpose: str
    line: str = ""
    obstacle: str = ""  # Why it would not work yet. A script has such a line as a comment.


def commands_of(step: RerunStep) -> list[ShellCommand]:
    creations = _creations(step) if step.prediction else {}
    commands = []
    for index, (presence, runs) in enumerate(step.series):
        count = counted(len(runs), "run")
        if presence is RunPresence.FUTURE:
            commands.append(ShellCommand(f"{count} still to come, with nothing to clear"))
        elif presence is RunPresence.NEVER_CREATED:
            commands += creations.get(index, [])
        elif runs[0].logical_date is None:
            request = f"POST {runs_endpoint(step.spec)}/{quote(runs[0].run_id or '', safe='')}/clear"
            why = f'The CLI clears only by logical date. Clear it in the web UI, or with {request} {{"dry_run": false}}'
            commands.append(ShellCommand(f"{runs[0].run_id} has no logical date", obstacle=why))
        else:
            line = clear_command(step.spec, runs[0].date, runs[-1].date, confirm=False)
            commands.append(ShellCommand(f"{count} to clear", line))
    if step.dag_history and step.dag_history.status is DagStatus.NOT_DEPLOYED and step.dag_history.has_dag_list:
        commands = [
            each._replace(obstacle="Airflow does not have this DAG. Deploy it, and then run:") for each in commands
        ]
    return commands


def _creations(step: RerunStep) -> dict[int, list[ShellCommand]]:
    """The backfills, by the index of the series at which they come."""
    assert step.prediction
    prediction, taken = step.prediction, step.dag_history.by_date if step.dag_history else {}
    commands: dict[int, list[ShellCommand]] = defaultdict(list)
    free: list[tuple[int, list[DagRun]]] = []
    for index, (presence, runs) in enumerate(step.series):
        for other, alike in groupby(
            runs if presence is RunPresence.NEVER_CREATED else (), lambda run: taken.get(run.date)
        ):
            if other is None:
                free.append((index, list(alike)))
                continue
            window = "a window that the history does not show" if other.end is None else "another window"
            why = f"{other.run_id} has its logical date and {window}, so a backfill would not create it."
            commands[index].append(_backfill(prediction, list(alike), f"{why} Delete that run, and then run:"))

    # Airflow 3 allows a DAG one backfill at a time, and a backfill leaves the runs that exist alone.
    one_at_a_time = prediction.settings.release.major > 2
    if one_at_a_time and len(free) > 1 and _fit_one_backfill(step, joined := [run for _, runs in free for run in runs]):
        command = _backfill(prediction, joined)
        commands[free[0][0]].append(
            command._replace(purpose=f"{command.purpose}, with any other that is missing between them")
        )
        return commands
    for number, (index, runs) in enumerate(free):
        wait = "Airflow allows one backfill of a DAG at a time. When the one above has ended, run:"
        commands[index].append(_backfill(prediction, runs, wait if one_at_a_time and number else ""))
    return commands


def _fit_one_backfill(step: RerunStep, runs: Sequence[DagRun]) -> bool:
    """It must create no run off the schedule, as it would after a restarted period or a change of schedule."""
    assert step.prediction
    if (dag_history := step.dag_history) is None:
        return True
    bounds = backfill_bounds(step.prediction, runs[0].as_scheduled_run, runs[-1].as_scheduled_run)
    dates = {run.start for run in backfill_timeline(step.prediction, *bounds).runs()}
    wanted = {run.date for run in runs}
    return wanted <= dates and all(
        date in dag_history.by_date or date in dag_history.missed_by_date for date in dates - wanted
    )


def _backfill(prediction: Prediction, runs: Sequence[DagRun], obstacle: str = "") -> ShellCommand:
    bounds = backfill_bounds(prediction, runs[0].as_scheduled_run, runs[-1].as_scheduled_run)
    purpose = f"{counted(len(runs), 'run')} that never existed, to create"
    if runs[0].logical_date is None:
        return ShellCommand(
            purpose, obstacle=f"Backfill the partition of {listed_briefly([run.run_id for run in runs])} in the web UI."
        )
    limit, name = backfill_deadlock_limit(prediction)
    if runs[-1].date > limit:
        obstacle = f"Airflow 2 deadlocks on a backfill of dates after {name}. Move that on, and then run:"
    return ShellCommand(purpose, backfill_command(prediction.spec, *bounds), backfill_refusal(prediction) or obstacle)


def group_into_series(dag_history: DagHistory, runs: Iterable[tuple[RunPresence, DagRun]]) -> list[RerunSeries]:
    """Group runs so that a command for a span of dates touches no other run of the history."""
    series: list[tuple[RunPresence, list[DagRun]]] = []
    for presence, run in sorted(runs, key=lambda each: each[1].date):
        if series and series[-1][0] is presence and dag_history.are_neighbours(series[-1][1][-1], run):
            series[-1][1].append(run)
        else:
            series.append((presence, [run]))
    return [RerunSeries(*each) for each in series]


def steps_to_repair(history: ProjectHistory, faults: Iterable[tuple[DagHistory, DagRun]]) -> list[RerunStep]:
    """For these missed or failed runs, and for any such run that their sensors wait for, directly or not."""
    wanted: dict[DagHistory, set[DagRun]] = defaultdict(set)
    waits: dict[str, dict[str, None]] = defaultdict(dict)
    queue = deque(faults)
    while queue:
        dag, run = queue.popleft()
        if run in wanted[dag]:
            continue
        wanted[dag].add(run)
        for _, name, date in awaited_dates(dag.spec, run):
            if (upstream := history.named(name)) and not upstream.spec.is_context:
                real = upstream.by_date.get(date)
                if awaited := (real if real.outcome is Outcome.FAILED else None) if real else upstream.absent_run(date):
                    waits[dag.spec.name][name] = None
                    queue.append((upstream, awaited))
    order = upstream_first({dag.spec.name: list(waits[dag.spec.name]) for dag in wanted})
    rank = {name: index for index, name in enumerate(order)}
    return [
        RerunStep(
            dag.spec,
            dag.prediction,
            group_into_series(
                dag, ((RunPresence.NEVER_CREATED if run.is_missed else RunPresence.EXISTS, run) for run in wanted[dag])
            ),
            tuple(name for name in waits[dag.spec.name] if name != dag.spec.name),
            dag,
        )
        for dag in sorted(wanted, key=lambda dag: rank[dag.spec.name])
    ]


def as_comment(text: str) -> list[str]:
    """No line break in the text can end the comment."""
    lines = textwrap.wrap(printable(text), 118, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def script_lines(steps: Sequence[RerunStep], *, has_cycle: bool = False) -> Iterator[str]:
    """A shell script that asks no question, so that it can be piped. Each line is a command, a comment or empty."""
    if not steps:
        yield "# There is nothing to rerun."
        return
    runs = sum(len(series.runs) for step in steps for series in step.series)
    names = {step.name for step in steps}
    yield f"# {counted(runs, 'run')} of {counted(len(names), 'schedule')}. Run the commands in this order."
    if any(step.through for step in steps):
        yield "# A sensor waits for the run above it, for as long as its timeout allows."
    if has_cycle:
        yield "# Some of these DAGs wait for each other: pause them all first, and unpause them after the last command."
    for number, step in enumerate(steps, 1):
        yield ""
        yield from as_comment(
            f"{number}. {step.name}" + (f", which waits for {listed(step.through)}" if step.through else "")
        )
        for caveat in placeholder_caveats(step.spec):
            yield from as_comment(caveat)
        if step.dag_history and step.dag_history.status is DagStatus.PAUSED:
            yield "# It is paused, and the scheduler starts none of its runs until it is unpaused."
        for command in commands_of(step):
            yield from as_comment(command.purpose) + as_comment(command.obstacle)
            if command.line:
                yield script_line(command.line, is_live=not command.obstacle)
    if any(series.presence is RunPresence.IF_UNPAUSED for step in steps for series in step.series):
        yield ""
        yield "# With catchup off, a run exists only if its DAG was unpaused then. --history creates the rest."


def script_line(command: str, *, is_live: bool = True) -> str:
    # Airflow 2 runs a backfill's tasks itself, and one that reads its input would swallow the rest of the script.
    line = printable(command) + (" </dev/null" if command.startswith("airflow dags backfill") else "")
    return line if is_live else f"#   {line}"
