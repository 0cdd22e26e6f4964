"""Durations, with the arithmetic of the timedelta and relativedelta values that Airflow accepts."""

from dataclasses import dataclass

from dateutil.relativedelta import relativedelta

from dagwhen.engine.times.instants import DAY, HOUR, MINUTE, SECOND, Instant, from_datetime, to_naive

_UNITS = (("d", "day", DAY), ("h", "hour", HOUR), ("m", "minute", MINUTE), ("s", "second", SECOND))


@dataclass(frozen=True)
class Period:
    """A number of calendar months, counted in UTC, plus elapsed microseconds."""

    elapsed: int = 0
    months: int = 0

    def __bool__(self) -> bool:
        return bool(self.elapsed or self.months)

    def after(self, instant: Instant) -> Instant:
        return _add_months(instant, self.months) + self.elapsed

    def before(self, instant: Instant) -> Instant:
        return _add_months(instant, -self.months) - self.elapsed

    @property
    def max_length(self) -> int:
        """An upper bound on the length in microseconds, counting each month as 31 days."""
        return self.months * 31 * DAY + self.elapsed

    def parts(self) -> list[tuple[int, str, str]]:
        """(amount, symbol, unit name) for each non-zero unit, largest first."""
        parts, rest = [(self.months, "mo", "month")], self.elapsed
        for symbol, word, size in _UNITS:
            amount, rest = divmod(rest, size)
            parts.append((amount, symbol, word))
        return [part for part in parts if part[0]]

    def __str__(self) -> str:
        return "".join(f"{amount}{symbol}" for amount, symbol, _ in self.parts()) or "0s"

    @property
    def words(self) -> str:
        """The period in English, such as "1 day 12 hours"."""
        return " ".join(f"{amount} {word}{'s' * (amount != 1)}" for amount, _, word in self.parts())


def _add_months(instant: Instant, months: int) -> Instant:
    return from_datetime(to_naive(instant) + relativedelta(months=months)) if months else instant


NO_TIME = Period()
