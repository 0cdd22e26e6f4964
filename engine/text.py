"""Helpers for English messages, and for cleaning text that comes from users."""

import difflib
import re
from collections.abc import Iterable, Sequence

# Control characters, bidirectional overrides and lone surrogates: a terminal would act on them.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_COLOUR_CODE = r"\x1b\[[0-9;]*m"
_ZERO_WIDTH = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))
_QUOTES = "\"'`“”‘’"


def printable(text: str) -> str:
    """Replace the characters that a terminal would act on, including line breaks."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: " " if found[0].isspace() else "\ufffd", re.sub(_COLOUR_CODE, "", text))


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def tidy(text: str) -> str:
    """Remove what copying and pasting adds: unusual or repeated spaces, zero-width marks and surrounding quotes."""
    text = " ".join((text if text.isascii() else text.translate(_ZERO_WIDTH)).split())
    return printable(text.strip(_QUOTES + " "))


def quoted(text: str) -> str:
    """Quote a user's value for a message, shortening it if it is long."""
    text = printable(text)
    return f"'{text}'" if len(text) <= 80 else f"'{text[:77]}…'"


def listed(items: Iterable[object], last: str = "and") -> str:
    """Join items as in a sentence: "a, b and c"."""
    *others, final = [str(item) for item in items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def listed_briefly(items: Sequence[object], most: int = 6) -> str:
    """a, b, c and 12 more"""
    return listed(items if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"])


def counted(count: int, noun: str) -> str:
    """A number with its noun: "1 run", "2 runs"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def did_you_mean(typed: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append to an error message, or "" if no known name is similar."""
    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(typed.lower()[:80], spellings, n=3, cutoff=cutoff)
    # Swapped letters are the most common typo, but difflib ranks them no higher than wrong letters.
    swapped = [name for name in spellings if sorted(name) == sorted(typed.lower())]
    best = [spellings[name] for name in dict.fromkeys(swapped + close)][:3]
    return f" Did you mean {listed(best, 'or')}?" if best else ""


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z])", text) if text else []
