"""One cron string, as croniter parses it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dagwhen.engine.cron.plain import Expanded, expand_plain
from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import CHARACTERS_A_CRON
from dagwhen.engine.text import did_you_mean, listed, quoted

AIRFLOW_PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}

MINUTE_FIELD, HOUR_FIELD, DAY_FIELD, MONTH_FIELD, WEEKDAY_FIELD, SECOND_FIELD, YEAR_FIELD = range(7)
FIELD_NAMES = ("minute", "hour", "day of month", "month", "weekday", "second", "year")
FIELD_VALUES = (range(60), range(24), range(1, 32), range(1, 13), range(7), range(60), range(1970, 2100))

_ACCEPTED = (
    "0 to 59",
    "0 to 23",
    "1 to 31, L for the last day, or 15W for the weekday nearest the 15th",
    "1 to 12 or JAN to DEC",
    "0 to 7 or SUN to SAT, FRI#2 for the second Friday, or L5 for the last Friday",
    "0 to 59",
    "1970 to 2099",
)
_RANDOM = r"r(\(.*\))?(/\d+)?"
_HINTS = (
    (r"(\d)l", "Write L{0} for the last such weekday of the month."),
    (r"lw|l-\d+", "That is Quartz syntax, which Airflow does not take."),
    (r"h(?:\(.*\))?(?:/\d+)?", "H is Jenkins syntax, which Airflow does not take."),
    (r"([a-z]{3})[a-z]+", "Names have three letters, as in {0}."),
    (r".*/0+", "A step cannot be 0."),
)


class InvalidCron(InputError):
    """Airflow would reject it too."""


@dataclass(frozen=True)
class Cron:
    text: str
    fields: tuple[str, ...] = field(compare=False)
    expanded: tuple[Expanded, ...] = field(compare=False)
    nth_weekdays: tuple[tuple[int, int | str], ...] = field(compare=False)  # (weekday, 1 to 5 or "l")
    nearest_weekday: bool = field(compare=False)

    def restricts(self, index: int) -> bool:
        return index < len(self.expanded) and "*" not in self.expanded[index]

    def values(self, index: int) -> list[int]:
        """The numbers that a field allows."""
        if index == SECOND_FIELD and not self.has_seconds:
            return [0]
        if not self.restricts(index):
            return list(FIELD_VALUES[index])
        return sorted(value for value in self.expanded[index] if isinstance(value, int))

    @property
    def has_seconds(self) -> bool:
        return len(self.fields) > SECOND_FIELD

    @property
    def every_hour(self) -> bool:
        """Airflow's own test, which `*,5` fails although it means every hour too."""
        return self.expanded[HOUR_FIELD] == ("*",)

    @property
    def ors_days(self) -> bool:
        both = self.restricts(DAY_FIELD) and self.restricts(WEEKDAY_FIELD)
        return both and not self.nth_weekdays and not self.nearest_weekday


@lru_cache(maxsize=256)
def parse_cron(text: str) -> Cron:
    """Accepts just what Airflow accepts, less the random `R`. Tidy typed text first."""
    if len(text) > CHARACTERS_A_CRON:
        raise InputError(f"{quoted(text)} is over the limit of {CHARACTERS_A_CRON:,} characters a cron.")
    fields = tuple(AIRFLOW_PRESETS.get(text, text).lower().split(" "))
    expanded = tuple(filter(None, map(expand_plain, fields, FIELD_VALUES)))
    if len(fields) == len(expanded) == SECOND_FIELD:
        return Cron(text, fields, expanded, nth_weekdays=(), nearest_weekday=False)
    if any(re.fullmatch(_RANDOM, part) for part in re.split(r"[\s,]", text.lower())):
        raise InputError(
            f"{quoted(text)} has an R, which Airflow draws at random for every run, so its runs "
            "cannot be predicted. Put a number in its place."
        )
    parsed = _try(AIRFLOW_PRESETS.get(text, text))
    if parsed is None:
        raise InvalidCron(f"{quoted(text)} is not a valid cron: {_fault(text)}")
    return Cron(
        text,
        fields=tuple(parsed.expressions),
        expanded=tuple(tuple(values) for values in parsed.expanded),
        nth_weekdays=tuple(
            (weekday, nth)
            for weekday, nths in sorted(parsed.nth_weekday_of_month.items())
            for nth in sorted(nths, key=str)
        ),
        nearest_weekday=bool(getattr(parsed, "nearest_weekday", None)),  # The plugin may meet an older croniter.
    )


def _try(text: str) -> Any:
    from croniter import croniter

    try:
        return croniter(text)
    except (ValueError, TypeError, IndexError):
        return None


def _fault(text: str) -> str:
    """croniter rarely says which field it refused, so each is tried on its own."""
    if text.lstrip().startswith("@"):
        presets = [*AIRFLOW_PRESETS, "@once"]
        return f"the presets are {listed(presets)}.{did_you_mean(text, presets, cutoff=0.75)}"
    if odd_space := re.search(r"[^\S \t\r\n]", text):
        return f"it has the character U+{ord(odd_space[0]):04X} where a plain space should be."
    fields = text.split()
    if not 5 <= len(fields) <= 7:
        return f"it needs five fields (minute, hour, day of month, month, weekday) and has {len(fields)}."
    for index, value in enumerate(fields):
        if _try(" ".join(value if at == index else "*" for at in range(len(fields)))) is None:
            accepted = f"the {FIELD_NAMES[index]} field is {quoted(value)}, but takes {_ACCEPTED[index]}."
            return accepted + _hint(value) + _quartz_hint(fields)
    return "its fields cannot be combined."


def _hint(value: str) -> str:
    for part in (value.lower(), *re.split("[,-]", value.lower())):
        for pattern, hint in _HINTS:
            if found := re.fullmatch(pattern, part):
                return " " + hint.format(*(group.upper() for group in found.groups()))
    return " Plain weekdays cannot be mixed with # or L." if "," in value and "#" in value else ""


def _quartz_hint(fields: list[str]) -> str:
    return " Airflow takes seconds as the sixth field, not the first." if len(fields) > 5 else ""
