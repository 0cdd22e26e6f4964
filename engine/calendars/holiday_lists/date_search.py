"""Finds dates and date ranges in free text, in many languages."""

import re
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.times.parse_dates import DateCandidates, month_named, read_date, weekday_named

_LANGUAGES = "de fr es it nl pt_br da sv nb pl cs sk ru tr id"
_TO = (
    "to thru through till til until untill bis au à a al hasta até ate tot t/m tm tom t.o.m do до по jusqu'au fino "
    "sampai 至 到 から 부터 إلى"
)
_AND = "and und et y e en og och i и 和 及 と"
_FILLERS = "st nd rd th er º ª o of the de del den le el il zum dem met r г года incl including inclusive up"
_FROM = "from between von vom ab du desde dal dall van vanaf från fra od с de del on am the entre zwischen 自 从"
_WORD_SHAPES = {
    w: role for words, role in ((_FROM, "f"), (_FILLERS, " "), (_AND, "&"), (_TO, "~")) for w in words.split()
}
_SIGNS = str.maketrans("‐‑‒–—―−－" + "～〜→⟶➔➜⇒↔…>" + "（）／，、＆+", "-" * 8 + "~" * 10 + "()/,,&&")
_WORD = re.compile(
    r"(?i:t/m\b|t\.o\.m\b|jusqu'au|(?:and|up to and) including|tot en met)|[年月日号년월일至到]|から|부터"
    r"|(?:(?![年月日至到])[^\W\d_])+"
)
_NAMED_FOR_A_DAY = re.compile(r"(?i)\bmay day\b|\b[a-z]{3,9} \d\d?(st|nd|rd|th)? (revolution|uprising)\b")

# These patterns match a text's "shape", in which digits and punctuation are kept and each word is replaced:
# M for a month, W for a weekday, ~ for "to", & for "and", f for "from" and x for any other word.
_YEAR = r"(?:(?:19|2[01])\d\d(?![-/.]\d\d?[-/.]\d|\d))"
_FORMS = (
    r"(?P<y0>\d{4})(?P<s0>[-/ ]|\. ?)(?P<m0>\d\d?)(?P=s0)(?P<d0>\d\d?)(?!\d)(?:\.(?!\.))?",
    r"(?P<y1>(?:19|2[01])\d\d)(?P<m1>\d\d)(?P<d1>\d\d)(?!\d)",
    r"(?:(?P<y2>\d{4}) ?[年년] ?)?(?:(?P<m2>\d\d?) ?[月월] ?)?(?P<d2>\d\d?) ?[日号일]",
    r"(?P<d3>\d\d?)(?P<s3>[-/]|\. ?| (?=\d\d? \d{4}))(?P<e3>\d\d?)(?:(?P=s3)|(?<=\d)\.? (?=\d{4}))"
    r"(?P<y3>\d{4}|\d\d(?! *M))(?!:?\d|(?P=s3)\d\d?(?P=s3)\d(?!\d\d?-))",
    r"(?P<y4>\d{4})[-/. ]{1,2}(?P<m4>M+)[-/. ]{1,2}(?P<d4>\d\d?)(?!\d)\.?",
    rf"(?P<d5>\d\d?)(?:[-/]|\.? {{0,8}})(?P<m5>M+)\.?(?:[-/,]? {{0,5}}(?P<y5>{_YEAR})"
    r"|[-/' ]?'?(?P<z5>\d\d)(?!:?\d|[-/. ]{0,4}M))?",
    rf"(?<!M)(?P<m6>M+)[-/.]? {{0,6}}(?P<d6>\d\d?)(?!:?\d|\.? {{0,4}}M)(?: {{0,2}}[-/,]? {{0,2}}(?P<y6>{_YEAR})"
    r"|(?:, '?| ')(?P<z6>\d\d)(?!:?\d| ?[-,&~]))?",
    r"(?P<d7>\d\d?)[./](?P<e7>\d\d?)(?!:?\d|[./]\d| *M)(?:\.(?!\.))?",
    r"(?<=\d/)(?P<m9>\d\d)-(?P<d9>\d\d)(?![-\d])",
    r"(?P<week>\d{4}-?x\d\d-?\d)(?!\d)",
    rf"(?P<d8>\d\d?)(?!:?\d)(?:\.(?!\.))?(?: {{0,2}},? ?(?P<y8>{_YEAR}))?",
)
_DATE = re.compile(
    r"(?=[\dMW])(?:(?<!x )(?<!W)(?P<before>W+)\.?,? {0,6})?(?<![\d:])(?:" + "|".join(_FORMS) + ")"
    r"(?:,? ?\((?P<aside>W+|[x日月]{1,3})\.?\)|,? (?P<after>W{3,})(?=$|[ ,])(?!,? {0,6}[\dM]))?"
)
_CLOCK = re.compile(
    r"(?:,? |T)(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b)?(?: ?(?:z\b|utc\b)|[+-]\d\d:?\d\d(?![-/.\d]))?)", re.I
)
_RANGE = re.compile(r"[ ,]*(?:[-=]*~[-~ ]*|-+|\.{2,3}|/) *")
_LIST = re.compile(r" *(?:,? *&|,) *")
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_LONGEST_LIST = 31
_NO_DATE = DateCandidates(None, None)


class DateSpan(NamedTuple):
    start: int
    end: int
    first: DateCandidates
    last: DateCandidates
    clock: str = ""  # The time of day beside the first date.


class FoundDates(NamedTuple):
    spans: tuple[DateSpan, ...] = ()
    yearless: tuple[DateSpan, ...] = ()  # Dates with no year, parsed with the year of the first span.


class _DateMention(NamedTuple):
    """A date in the text. Its month or year may be missing, as for the 22 in "22-24 Dec 2026"."""

    start: int
    end: int
    day: int
    month: int | None
    year: int | None
    is_ambiguous: bool  # Day and month are both numbers, and may be swapped.
    day_first: bool
    weekday: int | None
    clock: str

    def candidates(self) -> DateCandidates:
        pairs = [(self.month, self.day), (self.day, self.month) if self.is_ambiguous else (self.month, self.day)]
        days = (_date(self.year, *pair) for pair in pairs)
        return DateCandidates(*(day if day and self.weekday in (None, day.weekday()) else None for day in days))


def _date(year: int | None, month: int | None, day: int | None) -> date | None:
    with suppress(ValueError):
        return date(year or 0, month or 0, day or 0)
    return None


@cache
def _names(group: str) -> dict[str, int]:
    from pendulum.locales.locale import Locale

    return {
        name.lower().rstrip(".").removesuffix("-feira"): number
        for language in reversed(_LANGUAGES.split())
        for width in ("wide", "abbreviated")
        for number, name in Locale.load(language).get(f"translations.{group}.{width}").items()
    }


def _month(word: str) -> int | None:
    return month_named(word) or _names("months").get(word.lower()) or {"mrz": 3, "jänner": 1}.get(word.lower())


@lru_cache(maxsize=4096)
def _shape_of(word: str) -> str:
    """The word's replacement in a text's shape."""
    word = word.lower()
    if word in "年月日号년월일":
        return word
    role = "~" if " " in word else _WORD_SHAPES.get(word)
    if role is None:
        is_weekday = weekday_named(word) is not None
        role = "W" if is_weekday else "M" if _month(word) else "W" if word in _names("days") else "x"
    return role.ljust(len(word)) if role in "~&" else role * len(word)


def is_weekday(word: str) -> bool:
    return _shape_of(word.rstrip(".") or "x").startswith("W")


def is_month(word: str) -> bool:
    return _month(word) is not None


def without_lead_in(words: str) -> str:
    """Drop the 'from' of 'Closed from'."""
    *rest, last = words.split() or [""]
    return " ".join(rest) if last.lower() in _FROM.split() else words


def _mentions(text: str, shape: str) -> list[_DateMention]:
    mentions, at = [], 0
    while found := _DATE.search(shape, at):
        parts = {key: text[slice(*found.span(key))] for key, value in found.groupdict().items() if value}
        part = {key[0]: value for key, value in parts.items() if len(key) == 2}
        clock = _CLOCK.match(text, found.end())
        at = clock.end() if clock else found.end()
        if "week" in parts:
            week = (read_date(parts["week"]) or _NO_DATE).day_first
            part = {"y": str(week.year), "m": str(week.month), "d": str(week.day)} if week else {"d": "0"}
        month, year = part.get("m") or part.get("e"), part.get("y") or part.get("z")
        named = (weekday_named(parts[key]) for key in ("before", "aside", "after") if key in parts)
        mention = _DateMention(
            found.start(),
            at,
            int(part["d"]),
            None if not month else int(month) if month.isdigit() else _month(month),
            None if not year else int(year) + (0 if len(year) == 4 else 1900 if int(year) >= 70 else 2000),
            is_ambiguous="e" in part,
            day_first="e" in part or "d5" in parts,
            weekday=next((day for day in named if day is not None), None),
            clock=clock[1] if clock else "",
        )
        mentions.append(mention)
    return mentions


def _form_range_or_list(left: _DateMention, right: _DateMention, link: str, rest: str) -> bool:
    """Whether two mentions form a range or a list. A bare number may instead be a row number or part of a name."""
    if left.month is None and right.month is not None:
        is_numbering = left.start == 0 and link == " - " and left.day >= right.day
        return (right.day_first and not is_numbering) or (left.year is None and left.start > 0 and "~" in link)
    if right.month is None and left.month is not None:
        starts_a_name = link in (" - ", ", ") and left.year and (right.day <= left.day or re.match(r" *x", rest))
        return not starts_a_name and not (left.day_first and left.year and "," in link)
    return True


def _completed(chain: list[_DateMention], year: int | None) -> list[_DateMention]:
    """Fill in the missing month and year of each date in a range or list from its neighbours."""
    if sum(each.month is None or each.year is None for each in chain) > _LONGEST_LIST:
        return chain  # The dates stay incomplete, and are rejected later.
    done = []
    for at, each in enumerate(chain):
        if each.month and each.year:
            done.append(each)
            continue
        earlier, later = chain[:at][::-1], chain[at + 1 :]
        if each.month is None:
            donors = [m for m in later if m.day_first][:1] + [m for m in earlier + later if m.month]
            if not donors:
                return []
            donor = donors[0]
            each = each._replace(month=donor.month, year=each.year or donor.year)
            if donor.is_ambiguous and donor.start < each.start and (donor.month or 0) > 12:
                each = each._replace(month=donor.day)  # As in 12/22-24.
        if each.year is None:
            donor = next((m for m in later + earlier if m.year), chain[0]._replace(year=year))
            months = [m.day if m.is_ambiguous and (m.month or 0) > 12 else m.month or 0 for m in (each, donor)]
            step = 1 if donor.start < each.start else -1
            opening, closing = months[::-step]
            turn = step if opening > 10 and 0 < closing < 3 else 0  # A range may run over New Year.
            each = each._replace(year=donor.year and donor.year + turn)
        done.append(each)
    return done


def find_dates(text: str, year: int | None = None) -> FoundDates:
    """Find the dates in a text. `year`, from a heading, is used for dates that have none."""
    return _find(text, year)  # lru_cache would treat an omitted argument and None as different keys.


def dates_in_cell(cell: str) -> FoundDates:
    """Find the dates at the start of a cell. The rest may be a long note, and is not searched."""
    return find_dates(cell[: limits.LONGEST_DATES])


def contains_date(cell: str) -> bool:
    return bool(dates_in_cell(cell).spans)


@lru_cache(maxsize=limits.ROWS)
def _find(text: str, year: int | None) -> FoundDates:
    if not re.search(r"\d", text):
        return FoundDates()
    if (iso := _ISO.match(text)) and not re.search(r"\d|^,? ?\(|(?i:day\b|^,? \w{3}\b)", text[10:]):
        day = _date(*map(int, iso.groups()))  # The common case, which needs none of the searching below.
        return FoundDates((DateSpan(0, 10, DateCandidates(day, day), DateCandidates(day, day)),))
    shape = _NAMED_FOR_A_DAY.sub(lambda name: "x" * len(name[0]), text.translate(_SIGNS))
    shape = _WORD.sub(lambda word: _shape_of(word[0]), shape)
    chains: list[tuple[list[_DateMention], list[bool]]] = []
    for mention in _mentions(text, shape):
        previous = chains[-1][0][-1] if chains else None
        link = shape[previous.end : mention.start] if previous else "x"
        is_range = bool(_RANGE.fullmatch(link))
        if (
            previous
            and (is_range or _LIST.fullmatch(link))
            and _form_range_or_list(previous, mention, link, shape[mention.end :])
        ):
            between = re.search(r"(?i)\b(between|zwischen|entre) (the |dem |le |el )?$", text[: previous.start])
            chains[-1][0].append(mention)
            chains[-1][1].append(is_range or bool(between))
        else:
            chains.append(([mention], [False]))
    spans: list[DateSpan] = []
    undated = []
    if any(each.year and each.month for chain, _ in chains for each in chain):
        year = None
    for chain, ranges in chains:
        dated = any(each.year for each in chain) or (year and not spans)
        if dated:
            spans += _spans(_completed(chain, year), ranges, shape)
        elif any(each.month for each in chain):
            undated.append((chain, ranges))
    near = next((day.year for span in spans for day in span.first.choices), 2000)
    yearless = (span for chain, ranges in undated for span in _spans(_completed(chain, near), ranges, shape))
    return FoundDates(tuple(spans), tuple(yearless))


def _spans(chain: list[_DateMention], ranges: list[bool], shape: str) -> list[DateSpan]:
    spans: list[DateSpan] = []
    for at, each in enumerate(chain):
        days = each.candidates()
        if not ranges[at]:
            spans.append(DateSpan(each.start, each.end, days, days, each.clock))
            continue
        # "24/26 Dec" may be two days or three, and a range has only two ends.
        before = chain[at - 1]
        slashed = shape[before.end : each.start].strip() == "/" and each.day_first and before.end - before.start < 4
        unclear = (slashed or ranges[at - 1]) and each.day != before.day + 1
        spans[-1] = spans[-1]._replace(end=each.end, last=_NO_DATE if unclear else days)
    return spans
