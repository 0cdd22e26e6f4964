"""The cron fields that are too plain to need croniter, which is slow to import."""

from functools import lru_cache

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
