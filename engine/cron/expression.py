"""Parses cron expressions with croniter, and explains why an invalid one is rejected."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_CRON_LENGTH
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

Expanded = tuple[int | str, ...]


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
    (r"lw|l-\d+", "That is Quartz syntax, which Airflow does not accept."),
    (r"h(?:\(.*\))?(?:/\d+)?", "H is Jenkins syntax, which Airflow does not accept."),
    (r"([a-z]{3})[a-z]+", "Names have three letters, as in {0}."),
    (r".*/0+", "A step cannot be 0."),
)


class InvalidCron(InputError):
    """A cron that Airflow would reject too."""


@dataclass(frozen=True)
class Cron:
    """A parsed cron. `fields` has the text of each field, and `expanded` the values that croniter gives it."""

    text: str
    fields: tuple[str, ...] = field(compare=False)
    expanded: tuple[Expanded, ...] = field(compare=False)
    nth_weekdays: tuple[tuple[int, int | str], ...] = field(compare=False)  # (weekday, 1 to 5 or "l")
    nearest_weekday: bool = field(compare=False)

    def restricts(self, index: int) -> bool:
        """Whether a field is present and is not `*`."""
        return index < len(self.expanded) and "*" not in self.expanded[index]

    def values(self, index: int) -> list[int]:
        """The numbers that a field allows."""
        if index == SECOND_FIELD and not self.has_seconds:
            return [0]
        if not self.restricts(index):
            return list(FIELD_VALUES[index])
        return sorted(value for value in self.expanded[index] if isinstance(value, int))

    @property
    def meaning(self) -> Hashable:
        """Equal for two spellings of one cron."""
        return self.expanded, self.nth_weekdays, self.nearest_weekday

    @property
    def has_seconds(self) -> bool:
        return len(self.fields) > SECOND_FIELD

    @property
    def every_hour(self) -> bool:
        """Whether the hour field is `*`. This is Airflow's own test, which `*,5` fails although it means the same."""
        return self.expanded[HOUR_FIELD] == ("*",)

    @property
    def ors_days(self) -> bool:
        """Whether a day fires if either the day of month or the weekday matches."""
        both = self.restricts(DAY_FIELD) and self.restricts(WEEKDAY_FIELD)
        return both and not self.nth_weekdays and not self.nearest_weekday


@lru_cache(maxsize=256)
def parse_cron(text: str) -> Cron:
    """Parse exactly the crons that Airflow accepts, except those with the random `R`. Tidy typed text first."""
    if len(text) > MAX_CRON_LENGTH:
        raise InputError(f"{quoted(text)} is over the limit of {MAX_CRON_LENGTH:,} characters per cron.")
    if any(re.fullmatch(_RANDOM, part) for part in re.split(r"[\s,]", text.lower())):
        raise InputError(
            f"{quoted(text)} has an R, which Airflow draws at random for every run, so its runs "
            "cannot be predicted. Use a number instead."
        )
    parsed = _croniter_or_none(AIRFLOW_PRESETS.get(text, text))
    if parsed is None:
        raise InvalidCron(f"{quoted(text)} is not a valid cron: {_explain_invalid(text)}")
    return Cron(
        text,
        fields=tuple(parsed.expressions),
        expanded=tuple(tuple(values) for values in parsed.expanded),
        nth_weekdays=tuple(
            (weekday, nth)
            for weekday, nths in sorted(parsed.nth_weekday_of_month.items())
            for nth in sorted(nths, key=str)
        ),
        nearest_weekday=bool(getattr(parsed, "nearest_weekday", None)),  # The plugin may run on an older croniter.
    )


def _croniter_or_none(text: str) -> Any:
    from croniter import croniter  # It is slow to import, and not every schedule has a cron.

    try:
        return croniter(text)
    except (ValueError, TypeError, IndexError):
        return None


def _explain_invalid(text: str) -> str:
    """Explain why a cron is invalid. croniter rarely names the field, so each field is tried separately."""
    if text.lstrip().startswith("@"):
        presets = [*AIRFLOW_PRESETS, "@once"]
        return f"the presets are {listed(presets)}.{did_you_mean(text, presets, cutoff=0.75)}"
    if odd_space := re.search(r"[^\S \t\r\n]", text):
        return f"it has the character U+{ord(odd_space[0]):04X} where a plain space should be."
    fields = text.split()
    if not 5 <= len(fields) <= 7:
        return f"it needs five fields (minute, hour, day of month, month, weekday) and has {len(fields)}."
    for index, value in enumerate(fields):
        if _croniter_or_none(" ".join(value if at == index else "*" for at in range(len(fields)))) is None:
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


@lru_cache(maxsize=256)
def cron_texts(typed: str) -> tuple[str, ...]:
    """Split a setting that may hold several crons, separated by semicolons."""
    texts = [re.sub(" ?, ?", ",", tidy(text)) for text in typed.split(";")]
    return tuple(text.lower() if " " not in text else text for text in texts if text)


def parse_crons(typed: str) -> tuple[Cron, ...]:
    if not (texts := cron_texts(typed)):
        raise InputError("The cron is empty. Write one like '0 6 * * *' or @daily.")
    return tuple(map(parse_cron, texts))
