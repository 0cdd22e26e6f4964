"""Recognises the columns of a table that tell regions apart, by their titles or by what they contain.

A region column that goes unnoticed would merge the holidays of all regions into one calendar.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from dagwhen.engine.calendars.countries import are_place_codes, place_names
from dagwhen.engine.calendars.exchanges import CITIES, NAMES
from dagwhen.engine.calendars.holiday_calendar import normalised_name
from dagwhen.engine.calendars.holiday_lists.date_search import is_month, is_weekday
from dagwhen.engine.calendars.holiday_lists.entries import regions_in
from dagwhen.engine.calendars.holiday_lists.vocabulary import ColumnRole, normalised_words, role_of, yes_or_no

_CODE = re.compile(r"[A-Z]{2,4}(-[A-Z]{1,3})?")
_NOT_A_REGION_TITLE = re.compile(r"\b(time ?zones?|tz|lang\w*|locale)\b")


def names_regions(title: str, cells: set[str], *, has_header: bool, is_only_text: bool) -> bool:
    """Whether a column's title, or the places in its distinct `cells`, show that it holds regions.

    `is_only_text` says that no other column could hold the holidays' names.
    """
    role, filled = role_of(title), cells - {""}
    if role is ColumnRole.REGION:
        return True
    if role is ColumnRole.PLACE:
        return len(filled) > 1
    if role not in (ColumnRole.OTHER, ColumnRole.NAME, ColumnRole.NOTE) or len(cells) < 2:
        return False
    if not has_header:
        if is_only_text:
            return False
        if len(filled) > 1 and all(_CODE.fullmatch(cell) and not is_weekday(cell) for cell in filled):
            return True
    if _NOT_A_REGION_TITLE.search(normalised_words(title)) or not (items := _items(cells)):
        return False
    if role is ColumnRole.OTHER and _has_region_word(title):
        return True
    if all(map(_CODE.fullmatch, items)):
        return items <= NAMES.keys() or are_place_codes(items)
    places = sum(_is_place(item) for item in items)
    # A column of names or notes may mention a place, so there it takes all of them.
    return places == len(items) or (role is ColumnRole.OTHER and not is_only_text and 2 * places >= len(items))


def acts_like_regions(title: str, cells: Sequence[str], holidays: Sequence[Hashable]) -> bool:
    """Whether a column with an unknown title and unknown values is used as a region column would be.

    `cells` and `holidays` have one item for each row. A holiday is the row's dates and name.
    """
    if not is_unexplained_category(title, cells):
        return False
    distinct = set(cells)
    says_everywhere = any(cell and regions_in(cell) == ((),) for cell in distinct)
    lists_several = max(Counter(item for cell in distinct for item in _items({cell})).values()) > 1
    cells_by_holiday = defaultdict(set)
    for holiday, cell in zip(holidays, cells, strict=True):
        cells_by_holiday[holiday].add(cell)
    repeats_a_holiday = any(len(each) > 1 for each in cells_by_holiday.values())
    return says_everywhere or lists_several or repeats_a_holiday


def is_unexplained_category(title: str, cells: Sequence[str]) -> bool:
    """Whether a column with an unknown title sorts the rows into a few groups, which might be regions."""
    if role_of(title) is not ColumnRole.OTHER or _NOT_A_REGION_TITLE.search(normalised_words(title)):
        return False
    counts = Counter(item for cell in cells for item in _items({cell}))
    says_everywhere = any(cell and regions_in(cell) == ((),) for cell in cells)
    return len(set(cells)) > 1 and bool(counts) and (max(counts.values()) > 1 or says_everywhere)


def _items(cells: set[str]) -> set[str]:
    """The words that could be regions. A cell may list several."""
    items = {region[0] for cell in cells for region in regions_in(cell) if region}
    if any(re.search(r"://|@|\d[-/.:]\d", cell) for cell in cells):  # Links, addresses, dates and times.
        return set()
    return {
        item
        for item in items
        if re.search(r"[^\W\d_]", item) and yes_or_no(item) is None and not (is_weekday(item) or is_month(item))
    }


def _has_region_word(title: str) -> bool:
    return any(role_of(word) in (ColumnRole.REGION, ColumnRole.PLACE) for word in normalised_words(title).split())


def _is_place(item: str) -> bool:
    name = normalised_name(re.sub(r"(?i)\b(only|nur|uniquement|solo)\b", "", item))
    return name in place_names() or name in map(normalised_name, CITIES.values())
