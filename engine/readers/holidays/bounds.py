"""How large a holiday list may be, so that any file is read or refused in a moment."""

from dagwhen.engine.errors import InputError

ROWS = 20_000
CELLS = 200_000
CHARACTERS_A_LINE = 2_000
NUMBERS = 150_000
EVENTS = 3_000
CALENDAR_LINES = 40_000
DAYS = 200_000
DAYS_TRIED = 500_000  # By all the repeat rules of one file.
LONGEST_CLOSURE = 366


def within(count: int, limit: int, things: str, subject: str = "it") -> None:
    if count > limit:
        raise InputError(f"{subject} is over the limit of {limit:,} {things} for a holiday list.")
