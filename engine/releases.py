"""An Airflow release, and what differs between releases."""

import re
from dataclasses import dataclass
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted, tidy

Version = tuple[int, int, int]

KNOWN: tuple[Version, ...] = ((2, 8, 4), (2, 9, 3), (2, 10, 5), (2, 11, 2), (3, 0, 6), (3, 1, 8), (3, 2, 2), (3, 3, 2))
"""The newest release of each series that dagwhen has been compared with."""

_OLDEST: Version = (2, 8, 0)
_SPELLING = re.compile(r"v?(\d{1,3})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?(?:\.[x*])*\.?(?:(?:a|b|rc|\.?dev|\.?post)\d+)?")


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


@dataclass(frozen=True)
class Release:
    text: str  # As it was given or pinned.
    rules: Version  # The release whose rules apply.
    caveat: str = ""  # Why those are not its own.

    @classmethod
    def parse(cls, typed: str) -> Self:
        """`2` and `2.10` stand for the newest known release that begins so."""
        text = tidy(typed).lower()
        found = _SPELLING.fullmatch(text)
        given = tuple(int(part) for part in found.groups() if part) if found else (0,)
        if not 1 <= given[0] <= KNOWN[-1][0]:
            span = f"{_dotted(_OLDEST[:2])} to {_dotted(KNOWN[-1][:2])}"
            raise InputError(f"{quoted(typed)} is not a release that dagwhen knows. Give one from {span}, or 2 or 3.")
        text = text.removeprefix("v")
        if begun := [known for known in KNOWN if known[: len(given)] == given]:
            return cls(text, begun[-1])
        if given < _OLDEST:
            return cls(text, _OLDEST, f"Airflow {text} is older than dagwhen knows, so it gets the rules of 2.8.")
        newest = max(known for known in KNOWN if known[0] == given[0])
        if given > newest:
            caveat = f"Airflow {text} is newer than dagwhen knows, so it gets the rules of {_dotted(newest)}."
            return cls(text, newest, caveat)
        return cls(text, (given[0], given[1], given[2]))

    def __str__(self) -> str:
        return self.text

    @property
    def major(self) -> int:
        return self.rules[0]

    @property
    def names_runs_for_logical_date(self) -> bool:
        """Later releases put run_after in a scheduled run's id."""
        return self.rules < (3, 2, 0)


NEWEST = Release.parse(_dotted(KNOWN[-1]))
