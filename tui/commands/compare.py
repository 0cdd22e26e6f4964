"""`compare`: two schedules side by side, a switch from one to the other, or a whole folder's upgrade."""

from collections.abc import Iterator
from typing import Any

import click

from dagwhen.engine.answers.compare import (
    Comparison,
    across_a_switch,
    counterpart,
    how_to_keep,
    on_the_same_clock,
    pair_by_name,
    side_by_side,
)
from dagwhen.engine.answers.records import Record, records
from dagwhen.engine.answers.runs import DEFAULT_COUNT, total_within_limit
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Severity
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import counted, listed
from dagwhen.tui.commands import options
from dagwhen.tui.commands.reporters import tables
from dagwhen.tui.commands.reporters.formats import finding_fields, write_json_list, write_rows
from dagwhen.tui.commands.session import Session, instant, tell, tell_assumptions, with_progress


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
    """Show what changes between two schedules.

    With one source and no --with, they are its two readings. It exits with 1 where the change brings an error.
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
    partners = list(_partners(session, olds, typed)) if len(typed) == 2 else [(old, old) for old in olds]
    changed = [new.changed(changes, lenient=len(partners) > 1) for _, new in partners]
    if unused := [key for key in changes if changes[key] and changed and not any(key in new.stated for new in changed)]:
        raise InputError(f"{unused[0]} applies to none of these schedules. Leave it out.", "with")
    for (old_source, _), new_source in zip(partners, changed, strict=True):
        if (old := session.try_open(old_source)) is None:
            continue
        if len(typed) < 2 and not changes:
            try:
                new_source = counterpart(old)
            except InputError as error:
                if len(partners) > 1:
                    continue
                raise InputError(f"{error} Give a second source, or --with KEY=VALUE.") from None
        if new := session.try_open(on_the_same_clock(old, new_source), changes):
            yield old, new


def _partners(session: Session, olds: list[Source], typed: tuple[str, ...]) -> Iterator[tuple[Source, Source]]:
    pairs = pair_by_name(olds, session.sources(typed[1]))
    yield from ((old, new) for old, new in pairs if old and new)
    for side, name in enumerate(typed):
        # A broken file has no DAG id to be paired by, and must not pass for a DAG that was added.
        alone = [each for pair in pairs if not all(pair) and (each := pair[side]) and session.try_open(each)]
        if alone:
            tell(f"Only in {name}: {listed(each.name or name for each in alone)}.")


def _compare(old: Forecast, new: Forecast, since: str | None, switch_at: str | None, count: int) -> Comparison:
    if (at := instant(old, "switch_at", switch_at)) is None:
        return side_by_side(old, new, instant(old, "from", since), count)
    return across_a_switch(old, new, at, count)


def _export(comparisons: list[Comparison], output: str) -> None:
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


def _describe(comparisons: list[Comparison]) -> None:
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


def _describe_runs(comparison: Comparison) -> None:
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


def _describe_findings(comparison: Comparison) -> None:
    tables.findings(comparison.findings)
    if comparison.findings and (line := how_to_keep(comparison.old)):
        print(f"To keep the old behaviour, write:\n    {line}")
