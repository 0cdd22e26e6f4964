"""Saving a schedule, or both lanes. It asks before it replaces anything but what it has seen."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.binding import BindingType
from textual.widget import Widget

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.readers.saving import WouldReplace, save_schedule
from dagwhen.engine.readers.schedule_file import read_schedule_file
from dagwhen.engine.settings.portable import portable_values
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.settings.source import Source
from dagwhen.tui.dialogs.dialog import Dialog, Feedback
from dagwhen.tui.dialogs.text_box import TextBox
from dagwhen.tui.dialogs.widgets import UP_AND_DOWN, Labelled


class Saved(NamedTuple):
    path: Path
    sources: list[Source]  # One for each lane, as the file has it.


class SaveDialog(Dialog[Saved]):
    BINDINGS: ClassVar[list[BindingType]] = UP_AND_DOWN

    def __init__(self, first: Settings, second: Settings | None, last: Saved | None) -> None:
        super().__init__("Save both lanes" if second else "Save the schedule", "Tab next · Enter saves · Esc cancels")
        source = first.source
        if source.custom:
            raise InputError("A schedule file cannot name a class of your own, since opening one runs no code.")
        self._lanes = [first, *filter(None, [second])]
        own = source.file if not source.is_dag else None
        self._file = TextBox(str(own or (last.path if last else "schedules.toml")))
        name = source.name or "my_schedule"
        self._names = [TextBox(each) for each in (name, f"{name}_b")[: len(self._lanes)]]
        self._feedback = Feedback()
        self._confirming = False

    def body(self) -> Iterable[Widget]:
        labels = ("Name of A", "Name of B") if len(self._names) > 1 else ("Name",)
        return Labelled("File", self._file), *map(Labelled, labels, self._names), self._feedback

    def on_input_changed(self) -> None:
        self._confirming = False
        self._feedback.say("The file's comments and other schedules are kept.")

    def on_input_submitted(self) -> None:
        path, names = user_path(self._file.value.strip()), [box.value.strip() for box in self._names]
        source = self._lanes[0].source
        try:
            if path.suffix != ".toml" or not all(names):
                raise InputError("The file must end in .toml." if all(names) else "Give the schedule a name.")
            for name, lane in zip(names, self._lanes, strict=True):
                own = (path, name) == (source.file, source.name)
                save_schedule(
                    path,
                    name,
                    portable_values(lane),
                    replace_name=own or self._confirming,
                    replace_file=self._confirming,
                )
            found = {each.name: each for each in read_schedule_file(path)}
        except WouldReplace as question:
            self._confirming = True
            self._feedback.say(f"{question} Press Enter again to replace it.", is_error=True)
        except InputError as error:
            self._feedback.say(str(error), is_error=True)
        else:
            self.dismiss(Saved(path, [found[name] for name in names]))
