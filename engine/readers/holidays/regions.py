"""Lists that serve several regions, and picking one of them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from dagwhen.engine.errors import InputError
from dagwhen.engine.readers.holidays.entries import Entry, Region
from dagwhen.engine.readers.holidays.words import Meaning, meaning_of, plain
from dagwhen.engine.text import listed, quoted

_EVERYWHERE = re.compile(
    r"|all( \w+)?|any|both|common|global|national|nationwide|federal|everywhere|alle|bundesweit|tou(te)?s|tod[oa]s"
    r"|nacional|全国"
)
_NO_PLACE = re.compile(
    r"\b(\d+|(sheet|tabelle|feuil|hoja|foglio|blad|planilha|лист|fy|q|h)\d*|(public|bank|market) holidays?|holidays?"
    r"|closures?|closed|dates?|days?|events?|items?|data|results?|response|values?|list|calendars?|years?|entries"
    r"|records|rows|feiertage|(christmas|summer|winter) \w+)\b"
)
_COMMON = "common"
_MOST_CHOICES = 30


@lru_cache(maxsize=1024)
def regions_in(cell: str) -> tuple[Region, ...]:
    """The regions that one cell names, as `BY, BW` names two."""
    if _EVERYWHERE.fullmatch(plain(cell)):
        return ((),)
    return tuple((name.strip(),) for name in re.split(r"[,;|/]", cell)[:100] if name.strip())


def under_heading(heading: str, entries: Iterable[Entry]) -> list[Entry]:
    """A sheet's name or a JSON key says what its days are, or where, or nothing."""
    meaning = meaning_of(heading)
    if meaning and not meaning.closes:
        return [entry._replace(meaning=meaning) if entry.meaning is Meaning.LISTED else entry for entry in entries]
    if meaning or _EVERYWHERE.fullmatch(_NO_PLACE.sub("", plain(heading)).strip()):
        return list(entries)
    name = re.sub(r"[-_ ]*\b(19|20|21)\d\d\b[-_ ]*", "", heading)
    return [entry._replace(regions=tuple((name, *each) for each in entry.regions)) for entry in entries]


def in_region(entries: list[Entry], chosen: str, file: str) -> list[Entry]:
    """The region's own entries and those of all that holds it. With none chosen, there must be only one."""
    counting = {entry.regions for entry in entries if entry.meaning.closes or entry.meaning is Meaning.WORKED}
    if not chosen and len({frozenset(map(_key, regions)) for regions in counting}) < 2:
        return entries
    known = {_key(region): region for entry in entries for region in entry.regions}
    shared = next((at for at, level in enumerate(zip(*known, strict=False)) if len(set(level)) > 1), None)
    shared = max(min(map(len, known), default=0) - 1, 0) if shared is None else shared
    choices = sorted("/".join(region[shared:]) for region in known.values() if region)
    wanted = plain(chosen)
    paths = {key[:size] for key in known for size in range(1, len(key) + 1)}
    matches = [path for path in paths if any(" ".join(path[at:]) == wanted for at in range(len(path)))]
    if wanted == _COMMON and () in known and not matches:
        matches = [()]
    if len(matches) == 1 and matches[0] in known:
        (path,) = matches
        return [e for e in entries if any(_key(region) == path[: len(region)] for region in e.regions)]
    if not choices:
        raise InputError(f"it has no regions, so {quoted(chosen)} cannot be picked.")
    example = f"{file}:{choices[0]}"
    choices += [f"{_COMMON} (only the days of every region)"] * (() in known)
    if len(choices) > _MOST_CHOICES:
        choices[_MOST_CHOICES:] = [f"{len(choices) - _MOST_CHOICES:,} more"]
    fault = f"{quoted(chosen)} is not one of its regions" if chosen else "it lists several regions"
    raise InputError(f"{fault}. Pick {listed(choices, 'or')}, like {example}.")


@lru_cache(maxsize=1024)
def _key(region: Region) -> Region:
    return tuple(map(plain, region))
