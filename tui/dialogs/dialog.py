"""What every dialog shares: a titled box that Esc closes."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import OptionList, Static

from dagwhen.engine.text import printable, printable_lines
from dagwhen.tui.jobs import Jobs

T = TypeVar("T")

_LINES_AROUND_A_LIST = 8


class Dialog(ModalScreen[T]):
    AUTO_FOCUS = "*"
    CSS_PATH = Path(__file__).with_name("dialogs.tcss")
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, heading: str, keys: str, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.jobs = Jobs(self.call_later)
        self.box = Vertical(id="box")
        self.box.border_title = Content(printable(heading))
        self.box.border_subtitle = Content(keys)

    @property
    def is_working(self) -> bool:
        return bool(self.jobs.running)

    @property
    def is_catching_up(self) -> bool:
        """While this is so, the next key waits a moment."""
        return self.is_working

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.body()

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Only the first answer counts. Textual would close the screen underneath with the second."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()

    def on_unmount(self) -> None:
        self.jobs.drop(*self.jobs.running)


class Feedback(Static):
    """A line under a text box: how its text is read, or why it cannot be."""

    def __init__(self) -> None:
        super().__init__(markup=False)

    def say(self, text: str, *, is_error: bool = False) -> None:
        self.update(printable_lines(f"✖ {text}" if is_error else text))
        self.set_class(is_error, "-invalid")
        _lay_out_again(self)


class Options(OptionList):
    def __init__(self, *prompts: Content | str, id: str | None = None) -> None:
        super().__init__(*prompts, id=id, compact=True, markup=False)

    def fill(self, prompts: Iterable[Content | None], highlighted: int = 0) -> None:
        """None is a line between two."""
        self.set_options(prompts)
        self.highlighted = highlighted if self.option_count else None
        self.styles.max_height = max(self.app.size.height - _LINES_AROUND_A_LIST, 1)
        _lay_out_again(self)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Textual raises on paging through a list that has no lines.
        return not action.startswith("page") or bool(self.option_count and self.scrollable_content_region.area)


def _lay_out_again(widget: Widget) -> None:
    """Textual keeps the old height where a layout was due already."""
    widget.call_after_refresh(widget.refresh, layout=True)
