"""`compare`: two schedules side by side, a switch from one to the other, or a whole folder's upgrade."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import click

from dagwhen.engine.answers.compare import counterpart, differences, how_to_keep
from dagwhen.engine.answers.runs import Record, records, select, total_within_limit
from dagwhen.engine.answers.switch import SwitchOver, switch_over
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Note, Severity
from dagwhen.engine.sources.source import Source
from dagwhen.engine.text import counted, listed
from dagwhen.tui.commands import options, tables
from dagwhen.tui.commands.formats import finding_fields, write_json_list, write_rows
from dagwhen.tui.commands.runs import DEFAULT_COUNT
from dagwhen.tui.commands.session import Session, instant, tell, tell_assumptions, with_progress


@dataclass(frozen=True)
class _Comparison:
    old: Forecast
    old_runs: range
    new: Forecast
    new_runs: range
    findings: list[Note]
    switch: SwitchOver | None

    @property
    def sides(self) -> dict[str, tuple[Forecast, range]]:
        return {"old": (self.old, self.old_runs), "new": (self.new, self.new_runs)}


@click.command(
    cls=options.Command,
    epilog="""\b
Examples:
  dagwhen compare "0 6 * * *"                              its two readings
  dagwhen compare @hourly --reading interval --with cron=@daily --switch-at "tomorrow 01:30"
  dagwhen compare dags/ --airflow 2 --with airflow=3       the upgrade report
  dagwhen compare old/ new/                                DAGs paired by id""",
)
@options.sources
@options.changes
@click.option("--switch-at", metavar="T", help="Play a change from the old schedule to the new one at this instant.")
@options.since
@options.count
@options.strict
@options.output
@options.settings
def compare(
    sources: tuple[str, ...],
    changes: tuple[str, ...],
    switch_at: str | None,
    since: str | None,
    count: int | None,
    strict: bool,
    output: str,
    **given: Any,
) -> int:
    """Show what changes between two schedules, or a schedule's two readings.

    It exits with 1 where the change brings an error.
    """
    if len(sources) > 2:
        raise InputError(
            f"compare takes one or two sources, not {len(sources)}. If one is a cron, put quotes round it."
        )
    if since and switch_at:
        raise InputError("It does not apply with --switch-at, where the runs are those around the switch.", "from")
    session = Session(given)
    pairs = list(_pairs(session, sources, options.changes_in(changes)))
    most = DEFAULT_COUNT if count is None else count
    comparisons = [_compare(*pair, since, switch_at, most) for pair in with_progress(pairs, "Comparing", len(pairs))]
    total_within_limit(runs for each in comparisons for _, runs in each.sides.values())
    session.judge((note for each in comparisons for note in each.findings), strict=strict)
    if output == "table":
        _describe(comparisons)
    else:
        _export(comparisons, output)
    return session.status


def _pairs(session: Session, typed: tuple[str, ...], changes: dict[str, str]) -> Iterator[tuple[Forecast, Forecast]]:
    olds = session.sources(typed[0] if typed else None)
    partners: list[tuple[Source, Source | None]] = [(old, None) for old in olds]
    if len(typed) == 2:
        partners = list(_by_name(olds, session.sources(typed[1]), typed))
    for old_source, new_source in partners:
        if (old := session.try_open(old_source)) is None:
            continue
        if new_source is None and not changes:
            try:
                new_source = counterpart(old)
            except InputError as error:
                if len(partners) > 1:
                    continue
                raise InputError(f"{error} Give a second source, or --with KEY=VALUE.") from None
        changed = (new_source or old_source).changed(changes, lenient=len(partners) > 1)
        if new := session.try_open(changed, changes):
            yield old, new


def _by_name(olds: list[Source], news: list[Source], typed: tuple[str, ...]) -> Iterator[tuple[Source, Source]]:
    if len(olds) == len(news) == 1 and not all(map(os.path.isdir, typed)):
        yield olds[0], news[0]
        return
    named = {source.name: source for source in news}
    yield from ((old, named[old.name]) for old in olds if old.name in named)
    for side, own, other in ((typed[0], olds, news), (typed[1], news, olds)):
        others = {source.name for source in other}
        if alone := [source.name or side for source in own if source.name not in others]:
            tell(f"Only in {side}: {listed(alone)}.")


def _compare(old: Forecast, new: Forecast, since: str | None, switch_at: str | None, most: int) -> _Comparison:
    if (at := instant(old, "switch_at", switch_at)) is None:
        old_runs, new_runs = (select(each, instant(old, "from", since), None, most) for each in (old, new))
        return _Comparison(old, old_runs, new, new_runs, differences(old, new), None)
    switch = switch_over(old, new, at)
    stop = switch.last_old.position + 1 if switch.last_old else 1
    return _Comparison(
        switch.before, range(max(stop - most, 1), stop), switch.after, range(1, most + 1), switch.findings, switch
    )


def _export(comparisons: list[_Comparison], output: str) -> None:
    def runs(side: str) -> Iterator[dict[str, Any]]:
        return (record._asdict() for each in comparisons for record in records(*each.sides[side]))

    found = sorted(((each.new, note) for each in comparisons for note in each.findings), key=lambda pair: pair[1].harm)
    findings = [finding_fields(*pair) for pair in found]
    if output == "json":
        for opening, rows in (
            ('{\n  "old": ', runs("old")),
            (',\n  "new": ', runs("new")),
            (',\n  "findings": ', iter(findings)),
        ):
            print(opening, end="")
            write_json_list(rows, "  ", end="")
        print("\n}")
    else:
        write_rows(
            output, ("side", *Record._fields), (row | {"side": side} for side in ("old", "new") for row in runs(side))
        )
        for finding in findings:
            tell("{schedule}: {severity} {code}: {message}".format(**finding))
    for each in comparisons:
        tell_assumptions(each.old)


def _describe(comparisons: list[_Comparison]) -> None:
    if len(comparisons) == 1:
        _describe_runs(comparisons[0])
        _describe_findings(comparisons[0])
        return
    changed = sorted((each for each in comparisons if each.findings), key=lambda each: each.findings[0].harm)
    for each in changed:
        print(f"{tables.styled(each.new.name, bold=True)}  {each.new.source.place}")
        tables.paragraph(f"From {each.old.summary}; to {each.new.summary}.")
        for assumption in dict.fromkeys((*each.old.assumptions, *each.new.assumptions)):
            tables.paragraph(f"Assumed: {assumption}")
        _describe_findings(each)
        print()
    errors = sum(each.findings[0].severity is Severity.ERROR for each in changed)
    print(f"Compared {counted(len(comparisons), 'schedule')}: {len(changed)} with findings, {errors} with errors.")


def _describe_runs(comparison: _Comparison) -> None:
    for side, (forecast, positions) in comparison.sides.items():
        tables.heading(forecast, f"{side.title()}: ")
        # A schedule that has been running since no date in particular has no first run to count from.
        numbered = not (comparison.switch and side == "old" and forecast.settings.restriction.earliest is None)
        tables.table(tables.RUN_HEADER, tables.run_rows(forecast, positions, numbered=numbered))
        print()
    if comparison.switch:
        tables.paragraph(comparison.switch.summary)
    if not comparison.findings:
        print("The change brings no findings.")


def _describe_findings(comparison: _Comparison) -> None:
    tables.findings(comparison.findings)
    if comparison.findings and (line := how_to_keep(comparison.old)):
        print(f"To keep the old behaviour, write:\n    {line}")
