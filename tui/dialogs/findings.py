"""A list of findings. Enter jumps to one."""

from collections.abc import Callable, Iterable

from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from dagwhen.engine.errors import InputError
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.text import printable, printable_lines
from dagwhen.tui.dialogs.dialog import Dialog, Feedback, Options
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS, TIMES

_STYLES = {Severity.ERROR: "$text-error", Severity.WARNING: "$text-warning", Severity.INFO: "$text-primary"}


class Findings(Dialog[ProjectFinding]):
    def __init__(self, heading: str, find: Callable[[], list[ProjectFinding]], about: str | None = None) -> None:
        """`find` is called on a thread. Each finding is headed with its schedule's name, unless that is `about`."""
        super().__init__(heading, "Enter jumps there · Esc closes", "-list")
        self._find, self._about = find, about
        self._findings: list[ProjectFinding] = []
        self._list, self._feedback = Options(), Feedback()

    def body(self) -> Iterable[Widget]:
        return self._feedback, self._list

    def on_mount(self) -> None:
        self._feedback.say("Checking…")
        self.jobs.start("findings", "Checking", lambda _: self._find(), self._show)

    def _show(self, findings: list[ProjectFinding] | InputError) -> None:
        if isinstance(findings, InputError):
            self._feedback.say(str(findings), is_error=True)
            return
        self._findings = findings
        self._feedback.say("Nothing is wrong, and nothing is unusual.")
        self._feedback.display = not findings
        self._list.fill([option for finding in findings for option in (self._prompt(finding), None)][:-1])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._findings[event.option_index])

    def _prompt(self, finding: ProjectFinding) -> Content:
        note = finding.note
        count = f" {TIMES}{note.count:,}" if note.count > 1 else ""
        whose = " · ".join(filter(None, (finding.name * (finding.name != self._about), finding.task)))
        place = f"  {finding.file.name}:{finding.line}" if whose and finding.file and finding.line else ""
        return Content.assemble(
            (f"{SEVERITY_GLYPHS[note.severity]} {note.code}", f"bold {_STYLES[note.severity]}"),
            (f"{count}  {note.severity}  ", "$foreground-muted"),
            (printable(whose), "bold"),
            (printable(place), "$foreground-muted"),
            f"\n{printable_lines(note.message)}",
            (f"\nFix: {printable_lines(note.fix)}" if note.fix else "", "$foreground-muted"),
        )
