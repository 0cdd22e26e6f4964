"""What a template may call and read, and how much time and text it may take. It may be untrusted."""

import datetime as dt
import re
import time
from collections.abc import ItemsView, Iterable, KeysView, Mapping, Sequence, ValuesView

from dateutil.relativedelta import relativedelta, weekday

from dagwhen.engine.settings.template_facts import NeedsRunTime, OpaqueObject

MAX_SECONDS = 1
MAX_CHARACTERS = 2_000_000
_MAX_ITEMS = 100_000
_MAX_TOTAL_SIZE = 50 * MAX_CHARACTERS
_MAX_BITS = 10_000
_MAX_SLOW_INPUT = 20_000

_CONTAINERS = (list, tuple, set, frozenset, ItemsView, KeysView, ValuesView)
_DATA = (str, bytes, int, float, range, dict, *_CONTAINERS, dt.date, dt.time, dt.timedelta, relativedelta, weekday)
_ZONE_ATTRIBUTES = {"name", "key", "convert", "datetime", "utcoffset", "tzname", "dst"}
# These read the clock, the machine's settings or a random number.
_RUN_TIME_NAMES = {
    *("now", "today", "utcnow", "age", "is_past", "is_future", "is_anniversary", "is_birthday", "diff_for_humans"),
    *("random", "lipsum", "mro"),
}
_NEED_AN_ARGUMENT = {"astimezone", "diff", "average"}  # Without one, they use the machine's zone or the clock.
# Their result grows with a number that they are given.
_PADDING = {"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice", "to_bytes", "round"}
_PADDING |= {"tojson", "dumps", "truncate"}
_FORMATTING = {"format", "format_map", "strftime", "ds_format", "%"}
_WIDE_FORMAT = re.compile(r"[%)][-+#_^ .]{0,9}(\d{4}|[\d.]{0,9}\*)|\{[^{}:]{0,99}:[^{}]{0,99}(\d{4}|\{)")
_QUADRATIC = {"urlize", "striptags", "wordwrap", "pprint", "sum", "encode", "decode", "parse", "strptime", "ds_format"}


class OverLimit(Exception):
    """A template takes too long or makes too much text. The message continues "the template..."."""


def too_large() -> OverLimit:
    return OverLimit(f"makes a value of over {MAX_CHARACTERS:,} characters or {_MAX_ITEMS:,} items")


def is_readable(owner: object, name: str) -> bool:
    """Whether this attribute of plain data is the same wherever and whenever the template is rendered."""
    if isinstance(owner, dt.tzinfo):
        return name in _ZONE_ATTRIBUTES
    is_data = isinstance(owner, _DATA) or (isinstance(owner, type) and issubclass(owner, _DATA))
    return is_data and not name.startswith("_") and name not in _RUN_TIME_NAMES


class RenderBudget:
    """The time and the memory of one rendering."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + MAX_SECONDS  # Not the wall clock, which a busy machine would use up.
        self._steps = self._total_size = 0

    def step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps >= 32:
            self._steps = 0
            if time.thread_time() > self._deadline:
                raise OverLimit(f"takes over {MAX_SECONDS} s")

    def measure(self, value: object, *, must_be_known: bool = False) -> int:
        """About how many characters the value has as text. Raises OverLimit if that is too many."""
        size, items, pending = 0, 0, [value]
        while pending:
            each, items = pending.pop(), items + 1
            if isinstance(each, str | bytes):
                size += len(each)
            elif isinstance(each, int):
                size += each.bit_length() // 3 if each.bit_length() <= _MAX_BITS else MAX_CHARACTERS + 1
            elif isinstance(each, dict):
                pending += (*each, *each.values())
            elif isinstance(each, _CONTAINERS):
                pending += each
            elif isinstance(each, range):
                items += len(each)
            elif isinstance(each, dt.timedelta) and isinstance(each, Iterable):  # pendulum's Interval has its days.
                items += abs(each.days)
            elif must_be_known and isinstance(each, OpaqueObject):
                raise NeedsRunTime
            if size > MAX_CHARACTERS or items + len(pending) > _MAX_ITEMS + 1:
                raise too_large()
        self._total_size += size + items
        if self._total_size > _MAX_TOTAL_SIZE:
            raise too_large()
        self.step(1 + (size + items) // 100)
        return size + items

    def check_call(self, name: str, owner: object, args: Sequence[object], kwargs: Mapping[str, object]) -> None:
        """Refuse a call of a method, a function or a filter before it is made, if one call could break the limits."""
        given = [*args, *kwargs.values()]
        sizes = [self.measure(owner), *(self.measure(each, must_be_known=True) for each in given)]
        texts = [each for each in (owner, *given) if isinstance(each, str)]
        if name in _RUN_TIME_NAMES or _uses_this_machine(name, owner, given):
            raise NeedsRunTime
        if name in _FORMATTING:
            patterns = texts if name in ("strftime", "ds_format") else [each for each in texts if each is owner]
            if isinstance(owner, bytes) or any(map(_WIDE_FORMAT.search, patterns)):
                raise NeedsRunTime
        if name in _PADDING:
            sizes += [abs(each) for each in given if isinstance(each, int)]
        largest, second, *_ = sorted([*sizes, 1, 1], reverse=True)
        if largest > MAX_CHARACTERS or largest * second > _MAX_TOTAL_SIZE:
            raise too_large()
        if largest > _MAX_SLOW_INPUT and name in _QUADRATIC:
            raise OverLimit(f"gives {name} over {_MAX_SLOW_INPUT:,} characters")

    def check_operator(self, operator: str, left: object, right: object) -> None:
        sizes = [self.measure(each, must_be_known=True) for each in (left, right)]
        if operator == "%":
            self.check_call(operator, left, [right], {})
        elif operator == "**" and isinstance(left, int) and isinstance(right, int):
            if abs(left) > 1 and left.bit_length() * right > 2 * _MAX_BITS:
                raise OverLimit(f"makes a number of over {_MAX_BITS:,} bits")
        elif operator == "*":
            for count, repeated, size in ((left, right, sizes[1]), (right, left, sizes[0])):
                if isinstance(count, int) and isinstance(repeated, Sequence) and count * size > 2 * MAX_CHARACTERS:
                    raise too_large()


def _uses_this_machine(name: str, owner: object, given: Sequence[object]) -> bool:
    if name in _NEED_AN_ARGUMENT and all(each is None for each in given):
        return True
    if isinstance(owner, dt.date | type) and any(isinstance(each, str) and each == "local" for each in given):
        return True
    is_naive = isinstance(owner, dt.datetime) and owner.tzinfo is None
    if name in ("strftime", "ds_format"):  # The C library works out %s in the machine's zone.
        return any(isinstance(each, str) and "%s" in each for each in given)
    return (is_naive and name in ("timestamp", "astimezone")) or (name == "fromtimestamp" and len(given) < 2)
