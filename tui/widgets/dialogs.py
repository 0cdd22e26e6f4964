"""The base class of dialogs, their widgets, and the dialogs that both screens use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Label, OptionList, Static

from dagwhen.engine.errors import InputError
from dagwhen.engine.queries.search import find_instant
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.rule import Severity
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.text import listed, printable, printable_lines
from dagwhen.engine.times.formatting import format_datetime
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import UTC
from dagwhen.tui.widgets.glyphs import SEVERITY_GLYPHS, TIMES
from dagwhen.tui.widgets.jobs import JobRunner
from dagwhen.tui.widgets.text_box import CHOICE_STEPS, TextBox

T = TypeVar("T")

_LIST_MARGIN_LINES = 8


class Dialog(ModalScreen[T]):
    AUTO_FOCUS = "*"
    CSS_PATH = Path(__file__).with_name("dialogs.tcss")
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, heading: str, keys: str, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.jobs = JobRunner(self.call_later)
        self.box = Vertical(id="box")
        self.box.border_title = Content(printable(heading))
        self.box.border_subtitle = Content(keys)

    @property
    def is_working(self) -> bool:
        return bool(self.jobs.running)

    @property
    def is_blocking_input(self) -> bool:
        """Whether the next key should wait for background work to finish."""
        return self.is_working

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.body()

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Ignore every call after the first, which would otherwise close the screen underneath."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()

    def on_unmount(self) -> None:
        self.jobs.cancel(*self.jobs.running)


class FeedbackLine(Static):
    """A line under a text box that says how the text was understood, or why it is invalid."""

    def __init__(self) -> None:
        super().__init__(markup=False)

    def show_message(self, text: str, *, is_error: bool = False) -> None:
        self.update(printable_lines(f"✖ {text}" if is_error else text))
        self.set_class(is_error, "-invalid")
        _lay_out_again(self)


class DialogList(OptionList):
    def __init__(self, *prompts: Content | str, id: str | None = None) -> None:
        super().__init__(*prompts, id=id, compact=True, markup=False)

    def fill(self, prompts: Iterable[Content | None], highlighted: int = 0) -> None:
        """Replace the options. None is a separator."""
        self.set_options(prompts)
        self.highlighted = highlighted if self.option_count else None
        self.styles.max_height = max(self.app.size.height - _LIST_MARGIN_LINES, 1)
        _lay_out_again(self)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Textual raises an exception when paging through an empty list.
        return not action.startswith("page") or bool(self.option_count and self.scrollable_content_region.area)


def _lay_out_again(widget: Widget) -> None:
    """Textual keeps a widget's old height if its content changes while a layout is already pending."""
    widget.call_after_refresh(widget.refresh, layout=True)


UP_AND_DOWN: list[BindingType] = [Binding("up", "app.focus_previous"), Binding("down", "app.focus_next")]


class ChoiceBox(Widget, can_focus=True):
    """A choice that the arrow keys cycle through. A drop-down list would need Enter, which accepts the dialog."""

    ALLOW_SELECT = False

    class Changed(Message):
        pass

    def __init__(self, options: Sequence[str], value: str) -> None:
        super().__init__()
        self.options = list(options)
        self.value = value

    def render(self) -> Content:
        return Content(f"‹ {self.value} ›")

    def on_click(self) -> None:
        self._cycle(1)

    def on_key(self, event: events.Key) -> None:
        if event.key in CHOICE_STEPS:
            event.stop()
            self._cycle(CHOICE_STEPS[event.key])

    def _cycle(self, step: int) -> None:
        self.value = self.options[(self.options.index(self.value) + step) % len(self.options)]
        self.refresh()
        self.post_message(self.Changed())


class LabelledField(HorizontalGroup):
    def __init__(self, label: str, editor: ChoiceBox | TextBox) -> None:
        super().__init__(Label(label), editor)


class PromptDialog(Dialog[T]):
    def __init__(self, heading: str, text: str, examples: str, read: Callable[[str], tuple[T, str]]) -> None:
        """`read` runs on a thread. It returns the value and a description of it, or raises InputError."""
        super().__init__(heading, "Enter accepts · Esc cancels", "-prompt")
        self._box, self._feedback = TextBox(text), FeedbackLine()
        self._examples, self._read = examples, read
        self._accepted = False

    @property
    def is_blocking_input(self) -> bool:
        return self._accepted and self.is_working

    def body(self) -> Iterable[Widget]:
        return self._box, self._feedback

    def on_mount(self) -> None:
        self._parse_input(accepted=False)

    def on_input_changed(self) -> None:
        self._parse_input(accepted=False)

    def on_input_submitted(self) -> None:
        self._parse_input(accepted=True)

    def _parse_input(self, *, accepted: bool) -> None:
        self._accepted = accepted
        if (typed := self._box.value).strip():
            self.jobs.start("read", "Reading", lambda _: self._read(typed), self._show)
        else:
            self.jobs.cancel("read")
            self._feedback.show_message(self._examples)

    def _show(self, outcome: tuple[T, str] | InputError) -> None:
        if isinstance(outcome, InputError):
            self._feedback.show_message(str(outcome), is_error=True)
        elif self._accepted:
            self.dismiss(outcome[0])
        else:
            self._feedback.show_message(outcome[1])


class TypedInstant(NamedTuple):
    text: str
    at: Instant


def instant_prompt(
    heading: str, settings: Settings, cursor: Instant, now: Instant, text: str = ""
) -> PromptDialog[TypedInstant]:
    """A prompt for a time in the zone of `settings`, or for the name of one of its holidays."""

    def read(typed: str) -> tuple[TypedInstant, str]:
        at, how = find_instant(settings, typed, cursor, now)
        moments = "  ".join(f"= {format_datetime(at, zone)}" for zone in dict.fromkeys((settings.zone, UTC)))
        return TypedInstant(typed, at), f"{moments}\n{how[:1].upper()}{how[1:]}"

    examples = (
        "For example: 2026-11-28 10:00, saturday, 16:00, +2h, october, thanksgiving or next clock change. "
        f"Times are in {settings.zone.name}."
    )
    return PromptDialog(heading, text, examples, read)


class HelpDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss")]

    def __init__(self, sections: Mapping[str, Iterable[tuple[str, str]]]) -> None:
        super().__init__("Help", "↑ ↓ scroll · Esc closes", "-large")
        self._sections = {title: list(rows) for title, rows in sections.items()}

    def body(self) -> Iterable[Widget]:
        width = max(len(shown) for rows in self._sections.values() for shown, _ in rows) + 2
        lines = []
        for title, rows in self._sections.items():
            lines += [Content.styled(title, "bold")]
            lines += [Content.assemble((shown.ljust(width), "bold $text-accent"), words) for shown, words in rows]
            lines.append(Content())
        yield VerticalScroll(Static(Content("\n").join(lines[:-1])))


class UnsavedChoice(Enum):
    SAVE = "s  Save them"
    DISCARD = "d  Discard them"
    STAY = "   Go back"


class UnsavedDialog(Dialog[UnsavedChoice]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("s,ctrl+s", "answer(0)"), Binding("d", "answer(1)")]

    def __init__(self, files: list[Path]) -> None:
        super().__init__(f"Your edits to {listed(files)} are not saved", "Enter accepts · Esc goes back", "-question")

    def body(self) -> Iterable[Widget]:
        yield DialogList(*(answer.value for answer in UnsavedChoice))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_answer(event.option_index)

    def action_answer(self, index: int) -> None:
        self.dismiss(list(UnsavedChoice)[index])


_SEVERITY_COLOURS = {Severity.ERROR: "$text-error", Severity.WARNING: "$text-warning", Severity.INFO: "$text-primary"}


class FindingsDialog(Dialog[ProjectFinding]):
    def __init__(
        self,
        heading: str,
        find: Callable[[], list[ProjectFinding]],
        about: str | None = None,
        remarks: Sequence[str] = (),
    ) -> None:
        """`find` runs on a thread. Each finding shows its schedule's name, unless that name is `about`."""
        super().__init__(heading, "Enter jumps there · Esc closes", "-list")
        self._find, self._about, self._remarks = find, about, remarks
        self._findings: list[ProjectFinding] = []
        self._list, self._feedback = DialogList(), FeedbackLine()

    def body(self) -> Iterable[Widget]:
        return self._feedback, self._list

    def on_mount(self) -> None:
        self._feedback.show_message("Checking…")
        self.jobs.start("findings", "Checking", lambda _: self._find(), self._show)

    def _show(self, findings: list[ProjectFinding] | InputError) -> None:
        if isinstance(findings, InputError):
            self._feedback.show_message(str(findings), is_error=True)
            return
        self._findings = findings
        lines = [*([] if findings else ["Nothing is wrong, and nothing is unusual."]), *self._remarks]
        self._feedback.show_message("\n".join(lines))
        self._feedback.display = bool(lines)
        self._list.fill([option for finding in findings for option in (self._option_text(finding), None)][:-1])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._findings[event.option_index])

    def _option_text(self, finding: ProjectFinding) -> Content:
        note = finding.note
        count = f" {TIMES}{note.count:,}" if note.count > 1 else ""
        whose = " · ".join(filter(None, (finding.name * (finding.name != self._about), finding.task)))
        place = f"  {finding.file.name}:{finding.line}" if whose and finding.file and finding.line else ""
        return Content.assemble(
            (f"{SEVERITY_GLYPHS[note.severity]} {note.code}", f"bold {_SEVERITY_COLOURS[note.severity]}"),
            (f"{count}  {note.severity}  ", "$foreground-muted"),
            (printable(whose), "bold"),
            (printable(place), "$foreground-muted"),
            f"\n{printable_lines(note.message)}",
            (f"\nFix: {printable_lines(note.fix)}" if note.fix else "", "$foreground-muted"),
        )
