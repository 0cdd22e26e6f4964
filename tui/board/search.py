"""The board's filter: finds DAGs by name, tag, owner, schedule, file or finding, and forgives slips of typing."""

import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher

from dagwhen.engine.queries.overview import OverviewEntry
from dagwhen.tui.board.labels import schedule_text

_LEAST_SIMILARITY = 0.8
_SHORTEST_MISSPELLING = 4

Rank = Callable[[OverviewEntry, str], float | None]
"""How well an entry matches one word. Lower is better, and None is no match."""


def matching(entries: list[OverviewEntry], typed: str) -> list[OverviewEntry]:
    """The entries that match every word, best first. A word is matched loosely only if nothing matches it better."""
    totals = dict.fromkeys(entries, 0.0)
    for word in typed.casefold().split():
        for rank in (_by_name_tag_or_owner, _by_details, _by_letters_in_order, _by_spelling):
            if ranks := {entry: own for entry in entries if (own := rank(entry, word)) is not None}:
                break
        totals = {entry: total + ranks[entry] for entry, total in totals.items() if entry in ranks}
    return sorted(totals, key=totals.__getitem__)


def _by_name_tag_or_owner(entry: OverviewEntry, word: str) -> float | None:
    name, dag = entry.name.casefold(), entry.spec.dag
    labels = {"tag": dag.tags, "owner": dag.owners} if dag else {}
    kind, _, wanted = word.partition(":")
    if kind in labels and wanted:
        return _best(labels[kind], wanted)
    if (own := _best([name], word)) is not None:
        return own
    other = _best([each for texts in labels.values() for each in texts], word)
    return None if other is None else other + 3


def _best(texts: Iterable[str], word: str) -> int | None:
    folded = (text.casefold() for text in texts)
    return min(((text != word) + (not text.startswith(word)) for text in folded if word in text), default=None)


def _by_details(entry: OverviewEntry, word: str) -> float | None:
    findings = (f"{each.code} {each.severity}" for each in entry.warnings_and_errors)
    file = "/".join(entry.spec.file.parts[-3:]) if entry.spec.file else ""
    return 0 if word in " ".join((schedule_text(entry), file, *findings)).casefold() else None


def _by_letters_in_order(entry: OverviewEntry, word: str) -> float | None:
    """As `finrep` is in `finance_report`. The closer together the letters are, the better."""
    first, *rest = map(re.escape, word)
    found = re.search(first + "".join(f"[^{letter}]*{letter}" for letter in rest), entry.name.casefold())
    return len(found[0]) if found else None


def _by_spelling(entry: OverviewEntry, word: str) -> float | None:
    if len(word) < _SHORTEST_MISSPELLING:
        return None
    name = entry.name.casefold()
    matchers = (SequenceMatcher(None, part, word) for part in {name, *re.split(r"[\W_]+", name)})
    best = max((each.ratio() for each in matchers if each.real_quick_ratio() >= _LEAST_SIMILARITY), default=0)
    return 1 - best if best >= _LEAST_SIMILARITY else None
