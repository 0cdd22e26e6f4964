"""An upgrade for people: the DAGs by harm, the two ways out, and what a patch leaves to do."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dagwhen.engine.answers.upgrade.impact import USUAL_VALUES, Harm, Impact, Use, Verdict
from dagwhen.engine.answers.upgrade.survey import Upgrade
from dagwhen.engine.notes.codes import Code, Severity
from dagwhen.engine.project.surroundings import shown
from dagwhen.engine.settings.date_values import DATE_VALUES
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.times.wording import length_words, moment_words
from dagwhen.tui.commands.reporters.tables import paragraph, styled, table
from dagwhen.tui.commands.speaking import tell
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS, UNKNOWN

if TYPE_CHECKING:
    from dagwhen.engine.answers.upgrade.patch import Patch

_TITLES = {
    Harm.RUNS: "Runs are created at other times",
    Harm.DATA: "Tasks get other dates, and nothing fails",
    Harm.SENSORS: "Sensors miss or wait",
    Harm.FAILS: "Tasks fail on a value that is gone",
    Harm.IDS: "Tasks get other run ids",
    Harm.CATCHUP: "Catchup turns off, so runs missed in a pause are never made",
    Harm.ARGUMENTS: "The file does not import, for an argument that is gone",
}
_MILD = (Harm.IDS, Harm.CATCHUP)
_NAMED_ONLY = (Harm.CATCHUP, Harm.ARGUMENTS)  # These have no use whose place to give.
_ROWS = 60
_NAMES = 40
_INDENT = "    "
_RUFF = "Imports and operators that moved are ruff's job: ruff check --preview --select AIR3."
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def describe(upgrade: Upgrade, *, verbose: bool) -> None:
    differing, unknown = upgrade.having(Verdict.DIFFERS), upgrade.having(Verdict.UNKNOWN)
    print(styled(_totals(upgrade), bold=True))
    if any(not source.is_dag for source in upgrade.sources):
        paragraph(f"With no tasks to read, a schedule is taken to use {listed(USUAL_VALUES)}.")
    sections = {harm: [each for each in differing if min(each.harms) is harm] for harm in Harm}
    most = _rows_a_section([len(unknown), *(len(sections[harm]) for harm in Harm if harm not in _NAMED_ONLY)])
    for harm in Harm:
        if having := [each for each in differing if harm in each.harms]:
            _section(harm, having, sections[harm], sys.maxsize if verbose else 0 if harm in _NAMED_ONLY else most)
    if unknown:
        print(f"\n{styled(f'{UNKNOWN} Unresolved: {len(unknown)}', bold=True)}")
        _rows([(each, f"{each.source.place}  {each.problem}") for each in unknown], sys.maxsize if verbose else most)
    if differing:
        print()
        _ways_out(upgrade)


def _totals(upgrade: Upgrade) -> str:
    counts = Counter(impact.verdict for impact in upgrade.impacts)
    noun = "DAG" if all(source.is_dag for source in upgrade.sources) else "schedule"
    parts = [f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]]
    parts = [part.replace("differs", "differ") if counts[Verdict.DIFFERS] > 1 else part for part in parts]
    today = f" {listed(upgrade.releases)}" if upgrade.releases else ""
    return f"{counted(len(upgrade.impacts), noun)} from Airflow{today} to {upgrade.to}: {', '.join(parts)}."


def _rows_a_section(sizes: Sequence[int]) -> int:
    """The longest sections give way, until all of them fit."""
    return next(most for most in range(_ROWS, 0, -1) if sum(min(size, most) for size in sizes) <= _ROWS)


def _section(harm: Harm, having: Sequence[Impact], worst: Sequence[Impact], most: int) -> None:
    """A DAG has one row, under its worst harm, and is only counted under the others."""
    severity, colour = (Severity.WARNING, "yellow") if harm in _MILD else (Severity.ERROR, "red")
    above = len(having) - len(worst)
    where = "" if not above else f" ({'all' if not worst else f'{above} of them'} listed above)"
    where = " (listed above)" if above == len(having) == 1 else where
    print(f"\n{styled(f'{SEVERITY_GLYPHS[severity]} {_TITLES[harm]}: {len(having)}', colour, bold=True)}{where}")
    for sentence in _explanation(harm, having):
        paragraph(sentence, _INDENT)
    _rows([(impact, _changes(impact)) for impact in worst], most)


def _rows(rows: Sequence[tuple[Impact, str]], most: int) -> None:
    table(("", ""), [(_INDENT + impact.name, words) for impact, words in rows[:most]])
    if rest := [impact.name for impact, _ in rows[most:]]:
        paragraph(
            f"{'Also ' if most else ''}{_names(rest)}." + (" --verbose gives each a row." if most else ""), _INDENT
        )


def _names(names: Sequence[str]) -> str:
    return listed([*names[:_NAMES], f"{len(names) - _NAMES} more"] if len(names) > _NAMES else names)


def _explanation(harm: Harm, impacts: Sequence[Impact]) -> Iterator[str]:
    uses = [(impact, use) for impact in impacts for use in impact.uses if use.harm is harm]
    if harm in (Harm.DATA, Harm.IDS):
        yield from _example(*min(uses, key=lambda pair: (pair[1].shift is None, pair[1].name != "ds")))
    elif harm is Harm.FAILS:
        gone = sorted({use.name for _, use in uses if use.removed})
        yield from [f"Write {listed(f'{name} as {DATE_VALUES[name].successor}' for name in gone)}."] if gone else []
        if any(use.undefined and not use.removed for _, use in uses):
            yield "A run that assets start has no logical date and no window. Use dag_run.run_after."
    elif harm is Harm.SENSORS:
        yield "`dagwhen check` with --airflow set to the new release gives each one's dates and fix."
    elif harm is Harm.ARGUMENTS:
        arguments = sorted({each for impact in impacts for each in impact.arguments.items()})
        advice = listed(f"write {old} as {new}" if new else f"leave {old} out" for old, new in arguments)
        yield f"{advice[0].upper()}{advice[1:]}."


def _example(impact: Impact, use: Use) -> Iterator[str]:
    if not (impact.runs and use.shift):
        return
    zone, (run_after, was, becomes, _) = impact.runs.old.zone, use.shift
    yield f"For example, {impact.name}'s run of {moment_words(run_after, zone)} has {use.name} {becomes}, not {was}."
    if use.harm is Harm.DATA and (lost := impact.runs.lost_date) is not None:
        yield (
            "A bare schedule is read as a trigger: a run is dated for its own time, and its window is empty. "
            f"At the upgrade one date gets no run: here {moment_words(lost, zone)}."
        )


def _changes(impact: Impact) -> str:
    """Each change with its place. Those on one line share it, and a file is named once."""
    source, runs = impact.source, impact.runs
    at: dict[tuple[Path | None, int | None], list[str]] = {}
    own = at.setdefault((source.file, source.line), [runs.moved] if runs and runs.moved else [])
    for use in sorted((use for use in impact.uses if use.harm), key=lambda use: use.harm or 0):
        (at.setdefault(use.site[:2], []) if use.site else own).append(_use_words(use))
    for finding in impact.sensors:
        verb = "misses" if finding.code is Code.SENSOR_MISSES else "waits"
        at.setdefault((finding.file, finding.line), []).append(f"{finding.task} {verb}")
    if min(impact.harms) in _NAMED_ONLY:
        own += [*(["catchup"] if runs and runs.catchup else []), *impact.arguments]
    parts, named = [], None
    for (file, line), words in at.items():
        if words:
            place = "" if file is None else f" (:{line})" if shown(file) == named else f" ({shown(file)}:{line})"
            parts.append(printable(", ".join(words)) + place)
            named = file and shown(file)
    return "; ".join(parts)


def _use_words(use: Use) -> str:
    if use.removed or not use.shift:
        return f"{use.name} is gone"
    if not (by := use.shift.by):
        return f"{use.name} differs"
    return f"{use.name} {'+' if by > 0 else '-'}{length_words(by) if by % DAY else f'{abs(by) // DAY} d'}"


def _ways_out(upgrade: Upgrade) -> None:
    if variables := upgrade.keeping.variables:
        print(styled("Two ways to keep today's runs", bold=True))
        paragraph("1. Set these in the deployment, before the upgrade:")
        print("\n".join(f"{_INDENT}{variable}=True" for variable in variables))
        options = listed(variable.rpartition("__")[2].lower() for variable in variables)
        paragraph(f"In airflow.cfg that is {options}, under [scheduler]. {_left(upgrade.keeping.left)}", "   ")
    if any(release.major < upgrade.to.major for release in upgrade.releases) and upgrade.sources[0].is_dag:
        opening = "2. Or patch the DAGs" if variables else "To patch the DAGs"
        paragraph(f"{opening}, so that each names its timetable and states catchup: add --diff, and git apply it.")
        paragraph(_RUFF)


def _left(impacts: Sequence[Impact]) -> str:
    counts = Counter(name for impact in impacts for name in (*impact.removed, *impact.changed))
    left = listed(f"{name} in {counted(count, 'DAG')}" for name, count in counts.most_common())
    return f"That leaves {left}." if left else "Then nothing differs."


def write_patch(upgrade: Upgrade, patch: "Patch") -> None:
    """The patch alone goes to stdout, byte for byte."""
    if sys.stdout.isatty():
        for line in patch.text.decode(errors="replace").splitlines():
            print(styled(printable(line.expandtabs(4)), _DIFF_COLOURS.get(line[:1])))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(patch.text)
    else:
        sys.stdout.write(os.fsdecode(patch.text))
    for line in _about(upgrade, patch):
        tell(line)


def _about(upgrade: Upgrade, patch: "Patch") -> Iterable[str]:
    if patch.patched:
        folder = "" if patch.folder == Path.cwd().resolve() else f" Apply it in {shown(patch.folder)}."
        yield (
            f"The patch changes {counted(len(patch.patched), 'DAG')} in {counted(patch.files, 'file')}. Read again, "
            f"each has today's runs on both {listed(upgrade.releases)} and {upgrade.to}.{folder}"
        )
        stated = [{**each.source.deployment, **each.source.stated} for each in patch.patched if each.kind.crons]
        if zoneless := sum("tz" not in each for each in stated):
            yield f"It writes UTC for {counted(zoneless, 'DAG')} with no zone: check your default_timezone."
    else:
        yield "Nothing could be patched." if patch.refused else "There is nothing to patch."
    for source, why in patch.refused:
        yield f"{source.place}: {source.name} is not patched: {why}."
    refused = {id(source) for source, _ in patch.refused}
    for impact in (each for each in upgrade.having(Verdict.UNKNOWN) if id(each.source) not in refused):
        yield f"{impact.source.place}: {impact.name} is not patched, since it is unresolved. {impact.problem}"
    for impact in patch.left:
        arguments = [] if min(impact.harms) in _NAMED_ONLY else [f"; {name} is gone" for name in impact.arguments]
        yield f"{impact.name} still needs a hand: {_changes(impact)}{''.join(arguments)}."
    if patch.patched or patch.refused:
        yield _RUFF
