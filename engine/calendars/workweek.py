"""The days of the week that are worked."""

import re
from dataclasses import dataclass
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.times.wording import WEEKDAYS


@dataclass(frozen=True)
class Workweek:
    weekdays: frozenset[int] = frozenset(range(5))  # Monday is 0.

    @classmethod
    def parse(cls, typed: str) -> Self:
        weekdays: set[int] = set()
        text = re.sub(r" ?[-–] ?| to ", "-", tidy(typed).lower())
        for part in re.split(r" and | ?[,;] ?| ", text):
            ends = [_weekday(name, typed) for name in part.split("-", 1)]
            weekdays |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
        return cls(frozenset(weekdays))

    def _spans(self) -> list[tuple[str, str]]:
        starts = [day for day in sorted(self.weekdays) if (day - 1) % 7 not in self.weekdays]
        ends = [next(end % 7 for end in range(day, day + 7) if (end + 1) % 7 not in self.weekdays) for day in starts]
        return [(WEEKDAYS[start], WEEKDAYS[end]) for start, end in zip(starts or [0], ends or [6], strict=True)]

    def __str__(self) -> str:
        return ",".join("-".join(name[:3].lower() for name in dict.fromkeys(span)) for span in self._spans())

    @property
    def words(self) -> str:
        return listed(" to ".join(dict.fromkeys(span)) for span in self._spans())


def _weekday(name: str, typed: str) -> int:
    for weekday, full in enumerate(WEEKDAYS):
        if len(name) > 1 and full.lower().startswith(name):
            return weekday
    raise InputError(f"{quoted(typed)} is not a working week. Write it like mon-fri, sun-thu or mon,wed,fri.")
