"""Where runs go on with no sure holiday data behind them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagwhen.engine.notes.codes import Code, Note, Severity
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.text import counted, listed
from dagwhen.engine.times.instants import Instant, date_of, new_year
from dagwhen.engine.times.wording import day_words
from dagwhen.engine.times.zones import Zone

if TYPE_CHECKING:
    from dagwhen.engine.calendars.trading_days import TradingDays

_YEARS_NAMED = 3


def missing_holidays(settings: Settings, first: Instant, last: Instant) -> Note | None:
    """For the runs from `first` to `last`. Where there are several doubts, the gravest."""
    zone, days, against = settings.zone, settings.kind.trading_days, settings.against
    span = range(zone.day(first), zone.day(last) + 1)
    doubts = [
        *(_years_unlisted(days, zone, span) if days and days.holidays and not days.calendars else ()),
        *(_unchecked(against, zone, span) if against else ()),
        *(_estimated(days, zone, span) if days else ()),
    ]
    return doubts[0] if doubts else None


def _years_unlisted(days: TradingDays, zone: Zone, span: range) -> Iterator[Note]:
    covered = {date_of(day).year for day in days.holidays}
    if years := [year for year in range(date_of(span[0]).year, date_of(span[-1]).year + 1) if year not in covered]:
        named = listed(years, "or") if len(years) <= _YEARS_NAMED else f"{len(years)} years, from {years[0]}"
        yield Note(
            Code.CALENDAR_ENDS,
            f"The holiday list has no date in {named}, so every {days.noun} there counts as open.",
            "Add the missing holidays to the list.",
            zone.day_start(new_year(years[0])),
            zone.day_start(new_year(years[0] + 1)),
            count=len(years),
        )


def _unchecked(against: TradingDays, zone: Zone, span: range) -> Iterator[Note]:
    for each in against.calendars:
        if span.stop > each.known.stop:
            edge = zone.day_start(each.known.stop)
            message = f"The data for {each.code} ends on {day_words(each.known[-1])}, so later runs are unchecked."
            yield Note(Code.CALENDAR_ENDS, message, f"Upgrade {each.library_name}.", edge, edge)


def _estimated(days: TradingDays, zone: Zone, span: range) -> Iterator[Note]:
    from dagwhen.engine.calendars.country import ESTIMATED

    for each in days.countries:
        if guesses := [day for day, name in each.holiday_names.items() if day in span and ESTIMATED in name]:
            yield Note(
                Code.CALENDAR_ENDS,
                f"In {each.data_words}, the dates of {counted(len(guesses), 'holiday')} are only estimated. "
                f"The first is {day_words(guesses[0])}: {each.holiday_names[guesses[0]]}.",
                "Once the dates are announced, upgrade holidays, or correct them with your own closed and open days.",
                zone.day_start(guesses[0]),
                zone.day_start(guesses[0] + 1),
                count=len(guesses),
                level=Severity.INFO,
            )
