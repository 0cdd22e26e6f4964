"""Names of places, however they are typed."""

import re
import unicodedata
from collections.abc import Iterable

from dagwhen.engine.text import tidy


def items_in(typed: str) -> list[str]:
    """Never none, so that an empty list is refused as a name that nothing has."""
    return [item for piece in re.split("[,;]", typed) if (item := tidy(piece))] or [typed]


def folded(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def look_up(typed: str, names: Iterable[tuple[str, str]]) -> str | None:
    """The code beside the first name that is spelt so."""
    wanted = folded(typed)
    return next((code for name, code in names if folded(name) == wanted), None)
