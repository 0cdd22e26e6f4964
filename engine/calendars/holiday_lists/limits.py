"""Size limits for holiday lists, which ensure that any file is read or rejected quickly."""

import re
from collections.abc import Iterable

from dagwhen.engine.errors import InputError

ROWS = 20_000
CELLS = 200_000
CHARACTERS = 1_500_000
LINE_LENGTH = 2_000
NUMBERS = 60_000
WORDS = 150_000
EVENTS = 5_000
REPEATS = 40_000
CALENDAR_LINES = 42_000
DAYS = 200_000
DAYS_TRIED = 500_000  # By all the recurrence rules of one file together.
LONGEST_CLOSURE = 366
LONGEST_DATES = 200  # Characters, in one cell.
SHORTEST_DATE = 5  # Characters, as in a spreadsheet's serial number.


def require_at_most(count: int, limit: int, things: str, subject: str = "it") -> None:
    if count > limit:
        raise InputError(f"{subject} is over the limit of {limit:,} {things} for a holiday list.")


def require_searchable_size(texts: Iterable[str]) -> None:
    """Check the size of the lines or cells that will be searched for dates. Duplicates count once."""
    text = "\n".join(each for each in set(texts) if len(each) >= SHORTEST_DATE)
    require_at_most(len(text), CHARACTERS, "characters")
    # An ISO date at the start of a text is quick to parse, so it counts as one number.
    require_at_most(len(re.findall(r"(?m)^\d{4}-\d\d-\d\d|\d+", text)), NUMBERS, "numbers")
    require_at_most(len(re.findall(r"\S+", text)), WORDS, "words")
