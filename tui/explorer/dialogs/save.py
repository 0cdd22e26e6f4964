"""Saving a schedule, or both lanes. It asks before it replaces anything but what it has seen."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.readers.saving import WouldReplace, save_schedules
from dagwhen.engine.settings.portable import portable_values
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.settings.source import Source
from dagwhen.tui.dialogs.dialog import Dialog, Feedback
from dagwhen.tui.dialogs.text_box import TextBox
from dagwhen.tui.dialogs.widgets import UP_AND_DOWN, Labelled


class SaveDialog(Dialog[list[Source]]):
    """Its answer is each lane as the file has it."""

    BINDINGS: ClassVar[list[BindingType]] = UP_AND_DOWN

    def __init__(self, lanes: list[Settings], seen: list[Source]) -> None:
        """`seen` are the lanes as their file had them when it was last read or written."""
        heading = "Save both lanes" if len(lanes) > 1 else "Save the schedule"
        super().__init__(heading, "Tab next · Enter saves · Esc cancels")
        if any(lane.spec.custom for lane in lanes):
            raise InputError("A schedule file cannot name a class of your own, since opening one runs no code.")
        self._lanes, self._seen = lanes, seen
        self._file = TextBox(str(seen[0].file) if seen else "schedules.toml")
        names = [each.name for each in seen] or [lanes[0].spec.name or "my_schedule"]
        self._names = [TextBox(name) for name in [*names, f"{names[0]}_b"][: len(lanes)]]
        self._feedback = Feedback()
        self._replacing: str | None = None

    def body(self) -> Iterable[Widget]:
        labels = ("Name of A", "Name of B") if len(self._names) > 1 else ("Name",)
        return Labelled("File", self._file), *map(Labelled, labels, self._names), self._feedback

    def on_input_changed(self) -> None:
        self._replacing = None
        frozen = " Switched on is saved too, which stops the clock: clear it in the form for the real time."
        is_frozen = "now" in self._lanes[0].spec.stated
        self._feedback.say("The file's comments and other schedules are kept." + frozen * is_frozen)

    def on_input_submitted(self) -> None:
        path, names = user_path(self._file.value.strip()), [box.value.strip() for box in self._names]
        try:
            if path.suffix != ".toml":
                raise InputError("The file must end in .toml.")
            if not all(names) or len(set(names)) < len(names):
                raise InputError("Give each lane a name of its own." if names[1:] else "Give the schedule a name.")
            schedules = dict(zip(names, map(portable_values, self._lanes), strict=True))
            self.dismiss(save_schedules(path, schedules, self._seen, self._replacing))
        except WouldReplace as question:
            self._replacing = question.text
            self._feedback.say(f"{question} Press Enter again to save all the same.", is_error=True)
        except InputError as error:
            self._feedback.say(str(error), is_error=True)
