"""How large a holiday list may be, so that any file is read or refused in a moment."""

import re
from collections.abc import Iterable

from dagwhen.engine.errors import InputError

ROWS = 20_000
CELLS = 200_000
CHARACTERS = 1_500_000
CHARACTERS_A_LINE = 2_000
NUMBERS = 60_000
WORDS = 150_000
EVENTS = 5_000
REPEATS = 40_000
CALENDAR_LINES = 42_000
DAYS = 200_000
DAYS_TRIED = 500_000  # By all the repeat rules of one file.
LONGEST_CLOSURE = 366
LONGEST_DATES = 200  # Characters, in one cell.
SHORTEST_DATE = 5  # Characters, as in a spreadsheet's serial number.


def within(count: int, limit: int, things: str, subject: str = "it") -> None:
    if count > limit:
        raise InputError(f"{subject} is over the limit of {limit:,} {things} for a holiday list.")


def check_texts(texts: Iterable[str]) -> None:
    """The lines or cells that are to be searched for dates. One that is repeated is searched once."""
    text = "\n".join(each for each in set(texts) if len(each) >= SHORTEST_DATE)
    within(len(text), CHARACTERS, "characters")
    # An ISO date that opens its text is quick to read, and counts as one.
    within(len(re.findall(r"(?m)^\d{4}-\d\d-\d\d|\d+", text)), NUMBERS, "numbers")
    within(len(re.findall(r"\S+", text)), WORDS, "words")
