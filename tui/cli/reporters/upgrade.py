"""Prints the upgrade report: the DAGs grouped by how they are affected, how to keep their runs, and the patch."""

import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.project.config_dirs import display_path
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.rules.sensors import SensorMisses
from dagwhen.engine.settings.date_values import DATE_VALUES
from dagwhen.engine.text import counted, listed, printable
from dagwhen.engine.times.formatting import format_datetime, format_duration
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.upgrade.impact import USUAL_VALUES, DateUse, Impact, UpgradeEffect, UpgradeVerdict
from dagwhen.engine.upgrade.project_upgrade import Upgrade
from dagwhen.tui.cli.messages import print_stderr
from dagwhen.tui.cli.reporters.tables import paragraph, styled
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS, UNKNOWN

if TYPE_CHECKING:
    from dagwhen.engine.upgrade.patch import Patch

_TITLES = {
    UpgradeEffect.RUNS: "Runs are created at other times",
    UpgradeEffect.DATA: "Tasks get other dates, and nothing fails",
    UpgradeEffect.SENSORS: "Sensors miss or wait",
    UpgradeEffect.FAILS: "Tasks fail, because a template value was removed",
    UpgradeEffect.IDS: "Tasks get other run ids",
    UpgradeEffect.CATCHUP: "Catchup turns off, so runs missed during a pause are never created",
    UpgradeEffect.ARGUMENTS: "The file does not import, because an argument was removed",
}
_MILD = (UpgradeEffect.IDS, UpgradeEffect.CATCHUP)
_NAMED_ONLY = (UpgradeEffect.CATCHUP, UpgradeEffect.ARGUMENTS)  # These have no location to show.
_MAX_ROWS = 20
_MAX_NAMES = 100
_MIN_DAGS_TO_GROUP = 4
_MAX_NAME_WIDTH = 40
_MIN_TEXT_WIDTH = 40
_INDENT = "    "
_RUFF = "For imports and operators that moved, run: ruff check --preview --select AIR3."
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class _DagRow(NamedTuple):
    names: list[str]  # Several if a factory or a loop gives them all the same text.
    words: str
    first: Impact


def describe(upgrade: Upgrade, *, verbose: bool) -> None:
    """Print the report. Each DAG has one row, under its worst effect, and is only counted under the others."""
    differing, unknown = upgrade.having(UpgradeVerdict.DIFFERS), upgrade.having(UpgradeVerdict.UNKNOWN)
    print(styled(_totals(upgrade), bold=True))
    if any(not spec.is_dag for spec in upgrade.specs):
        paragraph(f"A schedule with no tasks is assumed to use {listed(USUAL_VALUES)}.")
    rows = {
        effect: _rows((each, _changes(each)) for each in differing if min(each.effects) is effect)
        for effect in UpgradeEffect
    }
    unresolved = _rows((each, f"{each.problem} ({each.spec.place})") for each in unknown)
    sizes = [len(unresolved), *(len(rows[effect]) for effect in UpgradeEffect if effect not in _NAMED_ONLY)]
    most = sys.maxsize if verbose else _rows_per_section(sizes)
    for effect in UpgradeEffect:
        if having := [each for each in differing if effect in each.effects]:
            _heading(effect, len(having), above=sum(min(each.effects) is not effect for each in having))
            for sentence in _explanation(effect, having, upgrade):
                paragraph(sentence, _INDENT)
            _write(rows[effect], 0 if effect in _NAMED_ONLY and not verbose else most)
    if unknown:
        print(f"\n{styled(f'{UNKNOWN} Unresolved: {len(unknown)}', bold=True)}")
        _write(unresolved, most)
    _print_remedies(upgrade)
    if upgrade.leaves_airflow_2 and (differing or any(each.dag and each.dag.airflow_2_hint for each in upgrade.specs)):
        print()
        paragraph(_RUFF)


def _totals(upgrade: Upgrade) -> str:
    counts = Counter(impact.verdict for impact in upgrade.impacts)
    noun = "DAG" if all(spec.is_dag for spec in upgrade.specs) else "schedule"
    parts = [f"{counts[verdict]} {verdict}" for verdict in UpgradeVerdict if counts[verdict]]
    parts = [part.replace("differs", "differ") if counts[UpgradeVerdict.DIFFERS] > 1 else part for part in parts]
    today = f" {listed(upgrade.releases)}" if upgrade.releases else ""
    return f"{counted(len(upgrade.impacts), noun)} from Airflow{today} to {upgrade.to}: {', '.join(parts)}."


def _rows(cells: Iterable[tuple[Impact, str]]) -> list[_DagRow]:
    alike: dict[str, list[Impact]] = {}
    for impact, words in cells:
        alike.setdefault(words, []).append(impact)
    groups = {words: each for words, each in alike.items() if len(each) >= _MIN_DAGS_TO_GROUP}
    shared = [_DagRow([each.name for each in group], words, group[0]) for words, group in groups.items()]
    own = [_DagRow([each.name], words, each) for words, some in alike.items() if words not in groups for each in some]
    return [*sorted(shared, key=lambda row: -len(row.names)), *own]


def _rows_per_section(sizes: Sequence[int]) -> int:
    """The most rows per section with which all the sections fit. The longest ones are shortened."""
    return next(most for most in range(_MAX_ROWS, 0, -1) if sum(min(size, most) for size in sizes) <= _MAX_ROWS)


def _heading(effect: UpgradeEffect, count: int, above: int) -> None:
    severity, colour = (Severity.WARNING, "yellow") if effect in _MILD else (Severity.ERROR, "red")
    where = "" if not above else " (listed above)" if above == count else f" ({above} of them listed above)"
    print(f"\n{styled(f'{SEVERITY_GLYPHS[severity]} {_TITLES[effect]}: {count}', colour, bold=True)}{where}")


def _write(rows: Sequence[_DagRow], most: int) -> None:
    labels = [names[0] if len(names) == 1 else counted(len(names), "DAG") for names, *_ in rows[:most]]
    width = min(max(map(len, labels), default=0), _MAX_NAME_WIDTH)
    for label, (names, words, first) in zip(labels, rows, strict=False):
        hanging = " " * len(f"{_INDENT}{label:{width}}  ")
        room = shutil.get_terminal_size().columns - len(hanging) if sys.stdout.isatty() else sys.maxsize
        lines = _wrapped(words, max(room, _MIN_TEXT_WIDTH))
        print(f"{_INDENT}{styled(f'{label:{width}}', bold=True)}  " + f"\n{hanging}".join(lines))
        if len(names) > 1:
            paragraph(f"{_names(names, most)}.", f"{_INDENT}  ")
        if example := first.example:
            owner = ".".join(filter(None, (first.name * (len(names) > 1), example.task)))
            owner = owner and f"{owner}: "
            print(hanging + styled(f"- {owner}{example.was}", "red"))
            print(hanging + styled(f"+ {owner}{example.becomes}", "green"))
    if rest := [name for names, *_ in rows[most:] for name in names]:
        words = f"Also {_names(rest, most)}. --verbose gives each a row." if most else f"{_names(rest, most)}."
        paragraph(words, _INDENT)


def _wrapped(words: str, room: int) -> list[str]:
    """Wrap the text, keeping each change on one line with its location where that fits."""
    glued = "; ".join(part.replace(" ", "\0") if len(part) < room else part for part in words.split("; "))
    lines = textwrap.wrap(glued, room, break_on_hyphens=False, break_long_words=False)
    return [line.replace("\0", " ") for line in lines]


def _names(names: Sequence[str], most_rows: int) -> str:
    most = max(most_rows, _MAX_NAMES)
    return listed([*names[:most], f"{len(names) - most} more"] if len(names) > most else names)


def _explanation(effect: UpgradeEffect, impacts: Sequence[Impact], upgrade: Upgrade) -> Iterator[str]:
    uses = [(impact, use) for impact in impacts for use in impact.uses if use.effect is effect]
    if effect in (UpgradeEffect.DATA, UpgradeEffect.IDS):
        yield from _example(*min(uses, key=lambda pair: (pair[1].shift is None, pair[1].name != "ds")))
    elif effect is UpgradeEffect.FAILS:
        gone = sorted({use.name for _, use in uses if use.removed})
        yield from [f"Write {listed(f'{name} as {DATE_VALUES[name].replacement}' for name in gone)}."] if gone else []
        if any(use.removed and use.shift for _, use in uses):
            yield "That keeps the dates only if you also keep the runs, as shown below."
        if any(use.undefined and not use.removed for _, use in uses):
            yield "A run that assets start has no logical date and no window. Use dag_run.run_after."
    elif effect is UpgradeEffect.SENSORS:
        yield f"`dagwhen check --airflow {upgrade.to}` shows the dates and the fix for each."
    elif effect is UpgradeEffect.ARGUMENTS:
        arguments = sorted({each for impact in impacts for each in impact.arguments.items()})
        if renamed := [f"{old} as {new}" for old, new in arguments if new]:
            yield f"Write {listed(renamed)}."
        if dropped := [old for old, new in arguments if not new]:
            yield f"Leave out {listed(dropped)}."


def _example(impact: Impact, use: DateUse) -> Iterator[str]:
    if not (impact.runs and use.shift):
        return
    zone, (run_after, was, becomes, _) = impact.runs.old.zone, use.shift
    example = f"{impact.name}'s run of {format_datetime(run_after, zone)} gets {use.name} {becomes}, not {was}."
    if use.effect is UpgradeEffect.DATA and (lost := impact.runs.lost_date) is not None:
        yield "A bare schedule becomes a trigger: each run is dated for its own time, and its window is empty."
        example += f" No run is ever dated {format_datetime(lost, zone)}."
    elif use.effect is UpgradeEffect.IDS:
        yield "From 3.2 an id has the run's own time, and no setting keeps the logical date there."
    yield f"For example, {example}"


def _changes(impact: Impact, *, whole: bool = False) -> str:
    """Describe each change with its location. Changes on one line share it, and each file is named once."""
    spec, runs = impact.spec, impact.runs
    at: dict[tuple[Path | None, int | None], list[str]] = {}
    own = at.setdefault((spec.file, spec.line), [runs.moved] if runs and runs.moved else [])
    for use in sorted((use for use in impact.uses if use.effect), key=lambda use: use.effect or 0):
        (at.setdefault(use.location[:2], []) if use.location else own).append(_use_words(use))
    for finding in impact.sensors:
        verb = "misses" if finding.code == SensorMisses.code else "waits"
        at.setdefault((finding.file, finding.line), []).append(f"{finding.task} {verb}")
    if whole or min(impact.effects) in _NAMED_ONLY:
        own += [*(["catchup"] if runs and runs.catchup else []), *impact.arguments]
    parts, named = [], None
    for (file, line), words in at.items():
        if words:
            place = (
                ""
                if file is None
                else f" (:{line})"
                if display_path(file) == named
                else f" ({display_path(file)}:{line})"
            )
            parts.append(printable(", ".join(words)) + place)
            named = file and display_path(file)
    return "; ".join(parts)


def _use_words(use: DateUse) -> str:
    if use.effect is UpgradeEffect.IDS:
        return f"{use.name} differs"
    if use.removed or not use.shift:
        return f"{use.name} is gone"
    by = use.shift.by
    return f"{use.name} {'+' if by > 0 else '-'}{format_duration(by) if by % DAY else f'{abs(by) // DAY} d'}"


def _print_remedies(upgrade: Upgrade) -> None:
    ways = []
    if variables := upgrade.compatibility_settings.variables:
        options = listed(variable.rpartition("__")[2].lower() for variable in variables)
        settings = [f"  {variable}=True" for variable in variables]
        remaining = _remaining_differences(upgrade.compatibility_settings.left)
        after = f"In airflow.cfg that is {options}, under [scheduler]. {remaining}"
        ways.append(["Before the upgrade, set in the deployment:", *settings, after])
    if upgrade.is_worth_patching:
        ways.append(["Patch the DAGs to name their timetables and state catchup: add --diff | git apply"])
    if ways:
        print("\n" + styled("Two ways to keep today's runs" if ways[1:] else "To keep today's runs", bold=True))
    for number, (first, *rest) in enumerate(ways, 1):
        paragraph(f"{number}.  {first}" if ways[1:] else first, "" if ways[1:] else _INDENT)
        for line in rest:
            paragraph(line, _INDENT)


def _remaining_differences(impacts: Sequence[Impact]) -> str:
    counts = Counter(name for impact in impacts for name in (*impact.removed, *impact.changed))
    left = listed(f"{name} in {counted(count, 'DAG')}" for name, count in counts.most_common())
    return f"That leaves {left}." if left else "Then nothing differs."


def write_patch(upgrade: Upgrade, patch: "Patch") -> None:
    """Write the patch to stdout byte for byte, and everything else to stderr."""
    if sys.stdout.isatty():
        for line in patch.text.decode(errors="replace").splitlines():
            print(styled(printable(line.expandtabs(4)), _DIFF_COLOURS.get(line[:1])))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(patch.text)
    else:
        sys.stdout.write(os.fsdecode(patch.text))
    for line in _patch_messages(upgrade, patch):
        print_stderr(line)


def _patch_messages(upgrade: Upgrade, patch: "Patch") -> Iterable[str]:
    if patch.patched:
        folder = "" if patch.folder == Path.cwd().resolve() else f" Apply it in {display_path(patch.folder)}."
        yield (
            f"The patch changes {counted(len(patch.patched), 'DAG')} in {counted(patch.files, 'file')}. Read again, "
            f"each has today's runs on both Airflow {listed(upgrade.releases)} and {upgrade.to}.{folder}"
        )
        for variable, value, dags in patch.assumed_settings:
            option = variable.rpartition("__")[2].lower()
            yield f"For {counted(dags, 'DAG')} it assumes Airflow's default, {option} = {value} ({variable})."
        if patch.assumed_settings:
            yield (
                "If your deployment has another value, export that variable or put the setting in the project's "
                "airflow.cfg, and make the patch again."
            )
    else:
        yield "Nothing could be patched." if patch.refused else "There is nothing to patch."
    for spec, why in patch.refused:
        yield f"{spec.place}: {spec.name} is not patched: {why}."
    refused = {spec.key for spec, _ in patch.refused}
    for impact in (each for each in upgrade.having(UpgradeVerdict.UNKNOWN) if each.spec.key not in refused):
        yield f"{impact.spec.place}: {impact.name} is not patched, since it is unresolved. {impact.problem}"
    for names, words, _ in _rows((impact, _changes(impact, whole=True)) for impact in patch.left):
        yield f"Left to do in {_names(names, _MAX_NAMES)}: {words}."
    if patch.patched or patch.refused:
        yield _RUFF
