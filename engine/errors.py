"""What the engine raises when it cannot give an answer."""

from dagwhen.engine.text import printable


class InputError(ValueError):
    """Bad input. The message names the value, the cause and what would work."""

    def __init__(self, message: str, key: str | None = None, traceback: str = "", *, beside: str = "") -> None:
        """The message becomes one printable line, whatever file names are in it. A traceback is the user's code's."""
        super().__init__(f"{printable(message)}\n{traceback}" if traceback else printable(message))
        self.key = key  # The setting at fault, where there is one.
        self.beside = beside  # The setting that it clashes with.


class Unresolved(InputError):
    """A file leaves part of a schedule unknown, or states what Airflow would reject."""


class Cancelled(Exception):
    """The answer stopped being wanted while it was being worked out."""
