"""Saving a schedule. It asks before it replaces anything but the schedule that is open."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType
from textual.widget import Widget

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.readers.saving import WouldReplace, save_schedule
from dagwhen.engine.settings.portable import portable_values
from dagwhen.engine.settings.settings import Settings
from dagwhen.tui.dialogs.dialog import Dialog, Remark
from dagwhen.tui.dialogs.widgets import ROW_BINDINGS, Row
from dagwhen.tui.drawing.text_box import TextBox


class SaveDialog(Dialog[Path]):
    BINDINGS: ClassVar[list[BindingType]] = ROW_BINDINGS

    def __init__(self, settings: Settings, lane: str | None) -> None:
        super().__init__(f"Save lane {lane}" if lane else "Save the schedule", "Tab next · Enter saves · Esc cancels")
        self._settings = settings
        source = settings.source
        self._file = TextBox(str(source.file) if source.file and not source.is_dag else "schedules.toml")
        self._name_box, self._remark = TextBox((source.name or "my_schedule") + ("_b" if lane == "B" else "")), Remark()
        self._confirming = False

    def body(self) -> Iterable[Widget]:
        return Row("File", self._file), Row("Name", self._name_box), self._remark

    def on_input_changed(self) -> None:
        self._confirming = False
        frozen = " Now is saved too, which stops the clock: clear it in the form for the real time."
        self._remark.say(
            "The file's comments and other schedules are kept." + frozen * ("now" in self._settings.source.stated)
        )

    def on_input_submitted(self) -> None:
        path, name, source = user_path(self._file.value.strip()), self._name_box.value.strip(), self._settings.source
        try:
            if path.suffix != ".toml" or not name:
                raise InputError("The file must end in .toml." if name else "Give the schedule a name.")
            own = (path, name) == (source.file, source.name)
            save_schedule(
                path,
                name,
                portable_values(self._settings),
                replace_name=own or self._confirming,
                replace_file=self._confirming,
            )
        except WouldReplace as question:
            self._confirming = True
            self._remark.say(f"{question} Press Enter again to replace it.", is_error=True)
        except InputError as error:
            self._remark.say(str(error), is_error=True)
        else:
            self.dismiss(path)
