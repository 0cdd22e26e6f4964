"""The exceptions that the engine raises when it cannot give an answer."""

from dagwhen.engine.text import printable


class InputError(ValueError):
    """Invalid input. The message names the value, the cause and what would work."""

    def __init__(self, message: str, key: str | None = None, traceback: str = "", *, beside: str = "") -> None:
        """`message` is made into one printable line. `traceback` comes from the user's own code, if that failed."""
        super().__init__(f"{printable(message)}\n{traceback}" if traceback else printable(message))
        self.key = key  # The setting at fault, if there is one.
        self.beside = beside  # The other setting, if two conflict.


class Unresolved(InputError):
    """Part of a schedule cannot be determined from its file, or Airflow would reject it."""


class Cancelled(Exception):
    """The caller cancelled a computation that was still running."""
