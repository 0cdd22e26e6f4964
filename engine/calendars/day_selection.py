"""Selects the business days that get a run: all of them, or the nth of each week, month, quarter or year."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from itertools import chain, groupby
from typing import Self

from dagwhen.engine.calendars.business_days import BusinessDays
from dagwhen.engine.calendars.calendar import DaySet
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.times.instants import Day, date_of, day_of, new_year, weekday_of


class DaySelection:
    """Takes every open day. A subclass takes fewer."""

    def among(self, open_days: DaySet, span: range) -> list[Day]:
        """Those in `span`, in order."""
        return open_days.within(span)

    def matches_date(self, day: Day) -> bool:
        """Whether this day would be taken for its date alone, were it open."""
        return True

    def decided_by(self, day: Day) -> range:
        """The days whose closing can change whether this one is taken."""
        return range(day, day + 1)

    def words(self, days: BusinessDays) -> str:
        return f"each {days.noun}{days.small_print()}"


_SPELT = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_PHRASE = (
    r"(?:the )?(?P<places>.+?)(?: (?:business |trading |working |open )?days?)? (?:of|in) (?:the |each |every |a )?"
    r"(?P<unit>week|month|quarter|year)"
)
_PLACE = rf"(?:(?P<number>\d{{1,4}})(?:st|nd|rd|th)?|(?P<spelt>{'|'.join(_SPELT)}))?(?P<last> ?last)?"
_LIKELIEST_YEAR = 2020  # Where to begin looking for a period that holds a place.


class CalendarUnit(StrEnum):
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


_MONTHS = {CalendarUnit.MONTH: 1, CalendarUnit.QUARTER: 3, CalendarUnit.YEAR: 12}


@dataclass(frozen=True)
class NthBusinessDays(DaySelection):
    places: tuple[int, ...]  # From 1 at a period's start, and from -1 at its end.
    unit: CalendarUnit
    week: DaySet = field(compare=False)  # The working week, which says where weeks begin.

    @classmethod
    def parse(cls, typed: str, days: BusinessDays) -> Self:
        found = re.fullmatch(_PHRASE, tidy(typed).lower()[:400])
        parts = [_places_in(part) for part in re.split(r" ?, ?(?:and )?| and ", found["places"])] if found else []
        if not found or not all(parts):
            raise InputError(
                f"{quoted(typed)} is not a place in a week, month, quarter or year. Write it like '4th of month', "
                "'last of quarter', '2nd last of month', 'first,last of week' or '1st-3rd of month'."
            )
        places = sorted(set(chain(*parts)), key=lambda place: (place < 0, place))
        chosen = cls(tuple(places), CalendarUnit(found["unit"]), days.week)
        wanted = max(map(abs, places))
        if (most := chosen._most_days(days.open, wanted)) < wanted:
            raise InputError(
                f"No {chosen.unit} has a {_ordinal(wanted)} {days.noun}: the most in one {chosen.unit} is {most}."
            )
        return chosen

    def _most_days(self, open_days: DaySet, enough: int) -> int:
        known, middle, most = open_days.known, new_year(_LIKELIEST_YEAR), 0
        for span in (range(middle, known.stop), range(known.start, middle)):
            for period in self._periods(open_days.clipped(span)):
                if (most := max(most, len(open_days.within(period)))) >= enough:
                    return most
        return most

    def among(self, open_days: DaySet, span: range) -> list[Day]:
        known, taken = open_days.known, set()
        for period in self._periods(open_days.clipped(span)):
            days = open_days.within(period)
            for place in self.places:
                # Days are counted only from an end of the period that the data reaches.
                if abs(place) <= len(days) and (period[0] if place > 0 else period[-1]) in known:
                    taken.add(days[place - (place > 0)])
        return sorted(day for day in taken if day in span)

    def matches_date(self, day: Day) -> bool:
        return False

    def decided_by(self, day: Day) -> range:
        period = self._period_of(day)
        return range(period.start if self.places[0] > 0 else day, period.stop if self.places[-1] < 0 else day + 1)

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
        """The day after the weekend, where the working week runs on over Sunday. One odd Sunday moves nothing."""
        week = self.week
        for day in range(monday - 1, monday - 8, -1):
            if day not in week or not (day - 7 in week or day + 7 in week):
                return day + 1
        return monday

    def _named(self, link: str) -> list[str]:
        names: list[str] = []
        for _, group in groupby(enumerate(self.places), lambda pair: (pair[1] > 0, pair[1] - pair[0])):
            row = [place for _, place in group]
            first = "1st" if row[0] == 1 else _place_words(row[0])
            names += [f"{first}{link}{_place_words(row[-1])}"] if len(row) > 2 else map(_place_words, row)
        return names

    def __str__(self) -> str:
        return f"{','.join(self._named('-'))} of {self.unit}"

    def words(self, days: BusinessDays) -> str:
        which = f"{listed(self._named(' to '))} {days.noun}{'s' * (len(self.places) > 1)}"
        return f"the {which} of each {self.unit}{days.small_print(counting=True)}"


def _places_in(text: str) -> range:
    """Empty where the text is neither a place nor a range of them."""
    if place := _place(re.sub(r"[ -](?:(?:to|from)[ -])?last$", " last", text)):
        # Written so, '1st-last' would be the last day, where it is meant as all of them.
        return range(place, place + 1) if place != -1 or text == "last" else range(0)
    ends = [_place(end) for end in re.split(r" ?[-–] ?| to ", text)]
    return range(min(ends), max(ends) + 1) if len(ends) == 2 and ends[0] * ends[1] > 0 else range(0)


def _place(text: str) -> int:
    """0 where it is none."""
    if not text or not (found := re.fullmatch(_PLACE, text, re.ASCII)):
        return 0
    number = int(found["number"] or (_SPELT.index(found["spelt"]) + 1 if found["spelt"] else 1))
    return -number if found["last"] else number


def _place_words(place: int) -> str:
    return {1: "first", -1: "last"}.get(place) or _ordinal(abs(place)) + " last" * (place < 0)


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
