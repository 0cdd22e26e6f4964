"""Parses cron expressions with croniter, and explains why an invalid one is rejected."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_CRON_LENGTH
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy

Expanded = tuple[int | str, ...]

_WEEKDAYS = {name: at for at, name in enumerate(("sun", "mon", "tue", "wed", "thu", "fri", "sat"))}


@lru_cache(maxsize=512)
def expand_plain(text: str, allowed: range) -> Expanded | None:
    """As croniter expands a `*`, or a list of numbers, weekdays, rising ranges and `*/step`. None for anything else."""
    if text == "*":
        return ("*",)
    parts = [_values(part, allowed) for part in text.lower().split(",")]
    values = sorted({value for part in parts for value in part})
    # What croniter makes of a field that names every value depends on the other fields.
    return tuple(values) if all(parts) and len(values) < len(allowed) else None


def _values(part: str, allowed: range) -> range:
    names = _WEEKDAYS if len(allowed) == len(_WEEKDAYS) and "/" not in part else {}
    numbers = [names.get(each, _number(each)) for each in part.removeprefix("*/").split("-")]
    if len(numbers) > 2 or not all(each in allowed for each in numbers):
        return range(0)
    first, last = numbers[0], numbers[-1]
    if part.startswith("*/"):
        return allowed[::first] if len(numbers) == 1 and first else range(0)
    return range(first, last + 1) if len(numbers) == 1 or first < last else range(0)


def _number(text: str) -> int:
    return int(text) if len(text) <= 2 and text.isascii() and text.isdigit() else -1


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
    if len(text) > MAX_CRON_LENGTH:
        raise InputError(f"{quoted(text)} is over the limit of {MAX_CRON_LENGTH:,} characters a cron.")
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


_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@lru_cache(maxsize=256)
def cron_texts(typed: str) -> tuple[str, ...]:
    """Several crons are set apart by semicolons."""
    texts = [re.sub(" ?, ?", ",", tidy(text)) for text in typed.split(";")]
    return tuple(text.lower() if " " not in text else text for text in texts if text)


def parse_crons(typed: str) -> tuple[Cron, ...]:
    if not (texts := cron_texts(typed)):
        raise InputError("The cron is empty. Write one like '0 6 * * *' or @daily.")
    return tuple(map(parse_cron, texts))


def is_switch(typed: str) -> bool:
    return tidy(typed).lower() in _SWITCH


def parse_switch(typed: str) -> bool:
    if not is_switch(typed):
        raise InputError(f"{quoted(typed)} is neither true nor false.")
    return _SWITCH[tidy(typed).lower()]


def parse_choice(typed: str, choices: Sequence[str]) -> str:
    if (choice := tidy(typed).lower().replace("_", "-")) not in choices:
        raise InputError(f"{quoted(typed)} is not one of {listed(choices, 'or')}.")
    return choice
