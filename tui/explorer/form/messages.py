"""What the form tells the screen."""

from textual.message import Message

from dagwhen.tui.explorer.form.rows import FormRow


class Edited(Message):
    def __init__(self, key: str, text: str, typing: object = None) -> None:
        super().__init__()
        self.key, self.text = key, text
        self.typing = typing  # The same for all that is typed in one visit to a field.


class ListWanted(Message):
    def __init__(self, row: FormRow, typed: str = "") -> None:
        super().__init__()
        self.row, self.typed = row, typed
