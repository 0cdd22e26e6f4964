"""What-ifs: edits that exist only in the app. They are stored as changes to settings, so they survive a reload."""

from contextlib import suppress
from pathlib import Path

from dagwhen.engine.cron.expression import parse_crons
from dagwhen.engine.cron.shift import shifted_cron
from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.overview import Identity, Overview, OverviewEntry, identity_of
from dagwhen.engine.settings.as_text import portable_values
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.widgets.command_line import opening_command

_State = tuple[dict[Identity, dict[str, str]], dict[Identity, list[str]]]


class WhatIfs:
    def __init__(self) -> None:
        self.changes: dict[Identity, dict[str, str]] = {}
        self._commands: dict[Identity, list[str]] = {}
        self._in_explorer: Identity | None = None
        self._steps: dict[int, list[_State]] = {-1: [], 1: []}  # The undo stack and the redo stack.

    @property
    def commands(self) -> list[str]:
        """The commands that reopen each what-if in the explorer."""
        return [command for key in self.changes if key != self._in_explorer for command in self._commands[key]]

    def hand_to_explorer(self, spec: ScheduleSpec) -> None:
        """While a schedule is open in the explorer, the explorer reports the command that reopens it."""
        self._in_explorer = identity_of(spec)

    def update(self, spec: ScheduleSpec, edited: ScheduleSpec | None, commands: list[str]) -> None:
        old, new, key = spec.stated, (edited or spec).stated, identity_of(spec)
        changes = {each: new.get(each, "") for each in FIELDS if old.get(each) != new.get(each)}
        if changes != self.changes.get(key, {}):
            self._remember()
        self._in_explorer = None
        self.changes.pop(key, None)
        if changes:
            self.changes[key], self._commands[key] = changes, commands

    def shift(self, entry: OverviewEntry, hours: int, project: LoadedProject) -> None:
        """Move the entry's crons by whole hours. Raises InputError if that cannot be done."""
        original = entry.original or entry.spec
        kind = entry.prediction.settings.kind if entry.prediction else None
        if kind is None or not kind.crons or kind.cutoffs or "cron" not in entry.spec.stated:
            raise InputError(f"{entry.name} has no cron to move. Press Enter to change its schedule.")
        crons = [shifted_cron(cron, hours) for cron in kind.crons]
        text = "; ".join(cron.text for cron in crons)
        with suppress(InputError):  # Back where it began, it gets its own spelling again, such as @daily.
            own = original.stated.get("cron", "")
            if [cron.meaning for cron in parse_crons(own)] == [cron.meaning for cron in crons]:
                text = own
        edited = entry.spec.changed({"cron": text})
        self.update(original, edited, [opening_command(project.prediction(edited).settings, project)])

    def reset(self, entry: OverviewEntry | None) -> int:
        """Remove the entry's what-if, or all what-ifs if it has none. Return the number removed."""
        own = identity_of(entry.spec) if entry and entry.original else None
        kept = {key: each for key, each in self.changes.items() if own and key != own}
        if count := len(self.changes) - len(kept):
            self._remember()
        self.changes = kept
        return count

    def can_step(self, step: int) -> bool:
        return bool(self._steps[step])

    def step(self, step: int) -> None:
        """Undo with -1, and redo with 1."""
        self._steps[-step].append((self.changes, self._commands))
        self.changes, self._commands = self._steps[step].pop()

    def _remember(self) -> None:
        self._steps = {-1: [*self._steps[-1], (self.changes.copy(), self._commands.copy())], 1: []}

    def drop_already_applied(self, overview: Overview) -> None:
        """Drop the what-ifs that the files now match. One whose DAG is missing stays: its file may be half edited."""
        for entry in overview.entries:
            if not entry.original:
                self.changes.pop(identity_of(entry.spec), None)

    def unsaved(self, overview: Overview) -> list[tuple[Path, OverviewEntry]]:
        """The what-ifs on schedules from schedule files. DAG files are never written."""
        standing = (entry for entry in overview.edited if identity_of(entry.spec) in self.changes)
        return [(entry.spec.file, entry) for entry in standing if entry.spec.file and not entry.spec.is_dag]

    def save(self, overview: Overview) -> None:
        """This does not ask before replacing a schedule, because the board reloads each file when it changes."""
        from dagwhen.engine.settings.schedule_file import (  # Few sessions use schedule files.
            read_schedule_file,
            save_schedules,
        )

        for file, entry in self.unsaved(overview):
            if entry.prediction is None:
                raise InputError(f"{entry.name} cannot be saved. {entry.problem}")
            save_schedules(file, {entry.name: portable_values(entry.prediction.settings)}, read_schedule_file(file))
            del self.changes[identity_of(entry.spec)]
