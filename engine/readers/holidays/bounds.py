"""How large a holiday list may be, so that any file is read or refused in a moment."""

import re

from dagwhen.engine.errors import InputError

ROWS = 10_000
CELLS = 100_000
CHARACTERS = 500_000
CHARACTERS_A_LINE = 2_000
NUMBERS = 40_000
WORDS = 150_000
EVENTS = 2_000
CALENDAR_LINES = 40_000
DAYS = 200_000
DAYS_TRIED = 500_000  # By all the repeat rules of one file.
LONGEST_CLOSURE = 366


def within(count: int, limit: int, things: str, subject: str = "it") -> None:
    if count > limit:
        raise InputError(f"{subject} is over the limit of {limit:,} {things} for a holiday list.")


def check_text(text: str) -> None:
    within(len(text), CHARACTERS, "characters")
    within(len(re.findall(r"\d+", text)), NUMBERS, "numbers")
    within(len(re.findall(r"\S+", text)), WORDS, "words")
