"""Selects the business days that get a run: all of them, or the nth of each week, month, quarter or year."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from itertools import chain, groupby
from typing import Self

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.holiday_calendar import DaySet
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.times.instants import Day, date_of, day_of, first_day_of_year, weekday_of


class DaySelection:
    """Selects every open day. Subclasses select fewer."""

    ordinals: tuple[int, ...] = ()
    unit: "CalendarUnit | None" = None  # The period in which days are counted, if they are.

    def among(self, open_days: DaySet, span: range) -> list[Day]:
        """The selected days in `span`, in order."""
        return open_days.within(span)

    def matches_date(self, day: Day) -> bool:
        """Whether this day would be selected by its date alone if it were open."""
        return True

    def decided_by(self, day: Day) -> range:
        """The days whose closure could change whether this day is selected."""
        return range(day, day + 1)

    @property
    def summary(self) -> str:
        """A few words for a list or a title. Empty if there is nothing to add to the cutoff's."""
        return ""

    def words(self, days: BusinessDays) -> str:
        return f"each {days.noun}{days.qualifier()}"

    def serialize(self) -> dict[str, str]:
        """The values, keyed by setting name."""
        return {}


_ORDINAL_WORDS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_PHRASE = (
    r"(?:the )?(?P<places>.+?)(?: (?:business |trading |working |open )?days?)? (?:of|in) (?:the |each |every |a )?"
    r"(?P<unit>week|month|quarter|year)"
)
_ORDINAL = rf"(?:(?P<number>\d{{1,4}})(?:st|nd|rd|th)?|(?P<spelt>{'|'.join(_ORDINAL_WORDS)}))?(?P<last> ?last)?"
_SEARCH_FROM_YEAR = 2020  # The year in which to start looking for a period with enough open days.


class CalendarUnit(StrEnum):
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


_MONTHS = {CalendarUnit.MONTH: 1, CalendarUnit.QUARTER: 3, CalendarUnit.YEAR: 12}


@dataclass(frozen=True)
class NthBusinessDays(DaySelection):
    """The nth open day of each week, month, quarter or year."""

    ordinals: tuple[int, ...] = field()  # 1 is the first open day of a period, and -1 the last.
    unit: CalendarUnit = field()
    week: DaySet = field(compare=False)  # The working week, which determines the day on which a week starts.

    @classmethod
    def parse(cls, typed: str, days: BusinessDays) -> Self:
        found = re.fullmatch(_PHRASE, tidy(typed).lower()[:400])
        parts = [_parse_ordinals(part) for part in re.split(r" ?, ?(?:and )?| and ", found["places"])] if found else []
        if not found or not all(parts):
            raise InputError(
                f"{quoted(typed)} is not a day of a week, month, quarter or year. Write it like '4th of month', "
                "'last of quarter', '2nd last of month', 'first,last of week' or '1st-3rd of month'."
            )
        ordinals = sorted(set(chain(*parts)), key=lambda ordinal: (ordinal < 0, ordinal))
        chosen = cls(tuple(ordinals), CalendarUnit(found["unit"]), days.week)
        wanted = max(map(abs, ordinals))
        if (most := chosen._max_open_days(days.open, wanted)) < wanted:
            raise InputError(
                f"No {chosen.unit} has a {_with_suffix(wanted)} {days.noun}: the most in one {chosen.unit} is {most}."
            )
        return chosen

    def _max_open_days(self, open_days: DaySet, enough: int) -> int:
        known, middle, most = open_days.known, first_day_of_year(_SEARCH_FROM_YEAR), 0
        for span in (range(middle, known.stop), range(known.start, middle)):
            for period in self._periods(open_days.clipped(span)):
                if (most := max(most, len(open_days.within(period)))) >= enough:
                    return most
        return most

    def among(self, open_days: DaySet, span: range) -> list[Day]:
        known, taken = open_days.known, set()
        for period in self._periods(open_days.clipped(span)):
            days = open_days.within(period)
            for ordinal in self.ordinals:
                # Count only from an end of the period that lies within the data.
                if abs(ordinal) <= len(days) and (period[0] if ordinal > 0 else period[-1]) in known:
                    taken.add(days[ordinal - (ordinal > 0)])
        return sorted(day for day in taken if day in span)

    def matches_date(self, day: Day) -> bool:
        return False

    def decided_by(self, day: Day) -> range:
        period = self._period_of(day)
        return range(period.start if self.ordinals[0] > 0 else day, period.stop if self.ordinals[-1] < 0 else day + 1)

    def _periods(self, span: range) -> Iterator[range]:
        day = span.start
        while day < span.stop:
            yield (period := self._period_of(day))
            day = period.stop

    def _period_of(self, day: Day) -> range:
        if self.unit is CalendarUnit.WEEK:
            monday = day - weekday_of(day)
            if day >= self._week_start(monday + 7):
                monday += 7
            return range(self._week_start(monday), self._week_start(monday + 7))
        size, today = _MONTHS[self.unit], date_of(day)
        first = (today.year * 12 + today.month - 1) // size * size
        return range(*(day_of(date(month // 12, month % 12 + 1, 1)) for month in (first, first + size)))

    def _week_start(self, monday: Day) -> Day:
        """Monday, or the day after the weekend if Sundays are worked. A single extra Sunday does not count."""
        week = self.week
        for day in range(monday - 1, monday - 8, -1):
            if day not in week or not (day - 7 in week or day + 7 in week):
                return day + 1
        return monday

    def _ordinal_names(self, link: str) -> list[str]:
        names: list[str] = []
        for _, group in groupby(enumerate(self.ordinals), lambda pair: (pair[1] > 0, pair[1] - pair[0])):
            row = [ordinal for _, ordinal in group]
            first = "1st" if row[0] == 1 else _describe_ordinal(row[0])
            names += [f"{first}{link}{_describe_ordinal(row[-1])}"] if len(row) > 2 else map(_describe_ordinal, row)
        return names

    def __str__(self) -> str:
        return f"{','.join(self._ordinal_names('-'))} of {self.unit}"

    @property
    def summary(self) -> str:
        return str(self)

    def words(self, days: BusinessDays) -> str:
        which = f"{listed(self._ordinal_names(' to '))} {days.noun}{'s' * (len(self.ordinals) > 1)}"
        return f"the {which} of each {self.unit}{days.qualifier(counting=True)}"

    def serialize(self) -> dict[str, str]:
        return {"on": str(self)}


def _parse_ordinals(text: str) -> range:
    """Parse an ordinal or a range of ordinals. The result is empty if the text is neither."""
    if ordinal := _parse_ordinal(re.sub(r"[ -](?:(?:to|from)[ -])?last$", " last", text)):
        # '1st-last' would parse as the last day, but its author means all of them.
        return range(ordinal, ordinal + 1) if ordinal != -1 or text == "last" else range(0)
    ends = [_parse_ordinal(end) for end in re.split(r" ?[-–] ?| to ", text)]
    return range(min(ends), max(ends) + 1) if len(ends) == 2 and ends[0] * ends[1] > 0 else range(0)


def _parse_ordinal(text: str) -> int:
    """Parse one ordinal, such as '4th' or '2nd last'. Returns 0 if the text is not one."""
    if not text or not (found := re.fullmatch(_ORDINAL, text, re.ASCII)):
        return 0
    number = int(found["number"] or (_ORDINAL_WORDS.index(found["spelt"]) + 1 if found["spelt"] else 1))
    return -number if found["last"] else number


def _describe_ordinal(ordinal: int) -> str:
    return {1: "first", -1: "last"}.get(ordinal) or _with_suffix(abs(ordinal)) + " last" * (ordinal < 0)


def _with_suffix(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
