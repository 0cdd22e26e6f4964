"""Notes about what a DAG's file says, apart from its runs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from dagwhen.engine.notes.codes import Code, Note, Severity
from dagwhen.engine.settings.code_writer import CodeWriter
from dagwhen.engine.settings.dag_facts import DagFacts
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import listed, quoted
from dagwhen.engine.timeline.timeline import Timeline
from dagwhen.engine.times.instants import DAY, MINUTE, Instant
from dagwhen.engine.times.wording import clock_words, iso_day

_RUNS_SAMPLED = 50


def dag_notes(settings: Settings, timeline: Timeline) -> Iterator[Note]:
    if (dag := settings.source.dag) is None:
        return
    if dag.moving_start and settings.kind.on_a_clock:
        note = _moving_start(settings, dag)
        yield replace(note, level=Severity.INFO) if _is_a_safe_idiom(settings, timeline) else note
    if dag.ignored_arguments:
        yield _ignored_arguments(settings, dag)
    yield from filter(None, [import_fault(settings.source)])


def import_fault(source: Source) -> Note | None:
    """Why the DAG's file does not import on its release."""
    if (dag := source.dag) is None:
        return None
    if source.release.major == 3 and dag.airflow_2_sign:
        code, sign = Code.NEEDS_AIRFLOW_2, dag.airflow_2_sign
        fix = "Port the file to Airflow 3. If it runs on Airflow 2, set that release for the project."
    elif source.release.major == 2 and dag.airflow_3_sign:
        code, sign = Code.NEEDS_AIRFLOW_3, dag.airflow_3_sign
        fix = "Write the file for Airflow 2. If it runs on Airflow 3, set that release for the project."
    else:
        return None
    return Note(
        code, f"The file uses {sign}, which Airflow {source.release} does not have, so it does not import.", fix
    )


def _moving_start(settings: Settings, dag: DagFacts) -> Note:
    zone, start = settings.zone, settings.restriction.earliest
    start = settings.now if start is None else start
    # A period's runs hang on the start's time of day, and a cron's only on its zone.
    fixed = start - start % MINUTE if settings.kind.every else zone.day_start(zone.day(start))
    return Note(
        Code.MOVING_START,
        f"The start date, {quoted(dag.moving_start)}, moves each time the file is parsed, so runs can be lost.",
        f"Write a fixed date in the same zone, so that the runs stay where they are: {_start_code(settings, fixed)}.",
    )


def _start_code(settings: Settings, start: Instant) -> str:
    if not is_yaml(settings.source.file):
        return f"start_date={CodeWriter(settings.release, settings.zone).moment(start)}"
    wall = settings.zone.wall(start)  # dag-factory takes the zone from the `timezone` beside it.
    return f"start_date: {iso_day(wall // DAY)}" + (f" {clock_words(wall)}:00" if wall % DAY else "")


def is_yaml(file: Path | None) -> bool:
    """Whether code for this file must be written as dag-factory reads it."""
    return file is not None and file.suffix.lower() in (".yml", ".yaml")


def _is_a_safe_idiom(settings: Settings, timeline: Timeline) -> bool:
    """dag-factory's `start_date: 2 days` is its own way to write a date, and loses no run if it is far enough back."""
    if not is_yaml(settings.source.file) or (start := settings.restriction.earliest) is None:
        return False
    first = timeline.coming_position()
    coming = [run.run_after for run in timeline.runs(first, first + _RUNS_SAMPLED)]
    longest = max((later - earlier for earlier, later in pairwise(coming)), default=None)
    return longest is not None and settings.now - start >= 2 * longest


def _ignored_arguments(settings: Settings, dag: DagFacts) -> Note:
    given = listed(f"{name}={code}" for name, code in dag.ignored_arguments.items())
    effects = dict.fromkeys(
        f"catchup is {'on' if settings.restriction.catchup else 'off'}"
        if name == "catchup"
        else f"the schedule is {settings.kind.summary}"
        for name in dag.ignored_arguments
    )
    return Note(
        Code.IGNORED_ARGUMENT,
        f"default_args has {given}, but Airflow does not look there, so {listed(effects)}.",
        "Pass it to the DAG itself, or take it out of default_args.",
        count=len(dag.ignored_arguments),
        causes=frozenset(dag.ignored_arguments),
    )
