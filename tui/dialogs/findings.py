"""The findings for the year ahead. Enter jumps to one."""

from collections.abc import Iterable

from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from dagwhen.engine.answers.check import YEAR, check
from dagwhen.engine.errors import InputError
from dagwhen.engine.notes.codes import Note, Severity
from dagwhen.engine.times.wording import day_words
from dagwhen.tui.dialogs.dialog import Dialog, Remark
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS, TIMES
from dagwhen.tui.explorer.state import View
from dagwhen.tui.jobs import Jobs

SEVERITY_STYLES = {Severity.ERROR: "$text-error", Severity.WARNING: "$text-warning", Severity.INFO: "$text-primary"}


class Findings(Dialog[Note]):
    def __init__(self, view: View, jobs: Jobs) -> None:
        now, zone = view.forecast.settings.now, view.forecast.zone
        # The year from now, unless the cursor has left it.
        self._since = None if now <= view.at < YEAR.after(now) else view.at
        since = day_words(zone.day(now if self._since is None else view.at))
        super().__init__(f"Findings for a year from {since}", "Enter jumps there · Esc closes", "-list")
        self._view, self._jobs = view, jobs
        self._notes: list[Note] = []
        self._list, self._remark = OptionList(compact=True), Remark()
        self._list.display = False  # Textual raises on paging through an empty list.

    def body(self) -> Iterable[Widget]:
        return self._remark, self._list

    def on_mount(self) -> None:
        self._remark.say("Checking…")
        self._jobs.start("findings", "Checking", lambda _: check(self._view.forecast, self._since), self._show)

    def on_unmount(self) -> None:
        self._jobs.drop("findings")

    def _show(self, notes: list[Note] | InputError) -> None:
        if isinstance(notes, InputError):
            self._remark.say(str(notes), is_error=True)
            return
        self._notes = notes
        self._remark.say("Nothing is wrong, and nothing is unusual.")
        self._remark.display = not notes
        self._list.add_options([option for note in notes for option in (_prompt(note), None)][:-1])
        if notes:
            self._list.display, self._list.highlighted = True, 0
            self._list.focus()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._notes[event.option_index])


def _prompt(note: Note) -> Content:
    label = f"{SEVERITY_GLYPHS[note.severity]} {note.code}"
    count = f" {TIMES}{note.count:,}" if note.count > 1 else ""
    fix = f"\nFix: {note.fix}" if note.fix else ""
    return Content.assemble(
        (label, f"bold {SEVERITY_STYLES[note.severity]}"),
        (f"{count}  {note.severity}", "$foreground-muted"),
        f"\n{note.message}",
        (fix, "$foreground-muted"),
    )
