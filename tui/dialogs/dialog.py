"""What every dialog shares: a titled box that Esc closes."""

from collections.abc import Iterable
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from dagwhen.engine.text import printable

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, heading: str, keys: str, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.box = Vertical(id="box")
        self.box.border_title = Content(printable(heading))
        self.box.border_subtitle = Content(keys)

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.body()

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError


class Remark(Static):
    """A line under a text box: how its text is read, or why it cannot be."""

    def __init__(self) -> None:
        super().__init__(markup=False)

    def say(self, text: str, *, is_error: bool = False) -> None:
        self.update(printable(f"✖ {text}" if is_error else text))
        self.set_class(is_error, "-invalid")
