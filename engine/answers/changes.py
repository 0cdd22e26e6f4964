"""What a change to a project does: the schedules that it adds, removes and moves, and the findings that it brings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from dagwhen.engine.answers.check import Span, grouped
from dagwhen.engine.answers.compare import Comparison, as_part_of_a_change, ds_shift
from dagwhen.engine.answers.project_check import duplicate_ids, own_findings
from dagwhen.engine.answers.switch import switch_over
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Code
from dagwhen.engine.project.findings import Finding, news
from dagwhen.engine.project.pairing import Pair, paired
from dagwhen.engine.project.project import Project
from dagwhen.engine.project.verdict import Verdict
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import sentences
from dagwhen.engine.times.wording import moment_words


class Verb(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RESCHEDULED = "rescheduled"


@dataclass(frozen=True)
class Change:
    verb: Verb
    source: Source  # The new one, unless it is removed.
    was: str  # In English, and only as much as tells it from `becomes`.
    becomes: str


@dataclass(frozen=True)
class Edit:
    """Two states of a project, and the pairs of their schedules that are asked about."""

    old: Project
    new: Project
    pairs: Sequence[Pair]

    @classmethod
    def between(cls, old: Project, new: Project) -> "Edit":
        asked = {id(source) for source in (*old.selected, *new.selected)}
        pairs = paired(old.sources, new.sources)
        return cls(old, new, [pair for pair in pairs if id(pair.old) in asked or id(pair.new) in asked])

    def changes(self) -> list[Change]:
        return sorted(filter(None, map(self._change, self.pairs)), key=lambda change: list(Verb).index(change.verb))

    def since_base(self, span: Span) -> list[Finding]:
        """What a check of the new state finds and one of the old does not, and what switching over now brings."""
        own = [finding for pair in self.pairs for finding in self._own_news(pair, span)]
        return [*own, *self._news_between_dags(span)]

    def beside(self, comparisons: Iterable[Comparison]) -> list[Finding]:
        """The findings of these comparisons of its pairs, and those of the schedules that could not be compared."""
        found = [
            Finding(each.new.name, each.new.source, note, each.new.zone)
            for each in comparisons
            for note in each.findings
        ]
        for old, new in self.pairs:
            if old and not _forecast(self.old, old) and (new is None or _forecast(self.new, new)):
                found += [each for each in own_findings(self.old, old, Span()) if each.code is Code.UNRESOLVED]
            if new and old is None:
                found += self._own_news(Pair(None, new), Span())
            elif new and not _forecast(self.new, new):
                found += [each for each in own_findings(self.new, new, Span()) if each.code is Code.UNRESOLVED]
        return [*found, *self._news_between_dags(Span())]

    def _change(self, pair: Pair) -> Change | None:
        old, new = pair
        was, becomes = _facts(self.old, old), _facts(self.new, new)
        if old and new:
            if was == becomes:
                return None
            return Change(Verb.RESCHEDULED, new, _telling(was, becomes), _telling(becomes, was))
        if new:
            return Change(Verb.ADDED, new, "", becomes[0])
        return Change(Verb.REMOVED, old, was[0], "") if old else None

    def _own_news(self, pair: Pair, span: Span) -> list[Finding]:
        if pair.new is None:
            return []
        old, new = _forecast(self.old, pair.old), _forecast(self.new, pair.new)
        fresh = own_findings(self.new, pair.new, span)
        if new and (old or pair.old is None):
            fresh = [replace(each, note=as_part_of_a_change(each.note, old, new)) for each in fresh]
        if pair.old:
            known = self._not_waived(own_findings(self.old, pair.old, span) if old or pair.old.problems else [])
            fresh = news((replace(each, source=pair.new) for each in known), fresh)
        if not (old and new) or _facts(self.old, pair.old) == _facts(self.new, pair.new):
            return fresh
        told = {each.code: each for each in fresh}
        switching = [*switch_over(old, new, new.settings.now).findings, *filter(None, [ds_shift(old, new)])]
        for note in grouped(switching):
            if note.code not in told or note.harm < told[note.code].note.harm:
                told[note.code] = Finding(new.name, pair.new, note, new.zone)
        return list(told.values())

    def _news_between_dags(self, span: Span) -> Iterator[Finding]:
        yield from news(self._not_waived(duplicate_ids(self.old)), duplicate_ids(self.new))

    def _not_waived(self, olds: Iterable[Finding]) -> Sequence[Finding]:
        """A finding whose waiver is taken away is news."""
        return Verdict.on(olds, self.old.config).findings


def _forecast(project: Project, source: Source | None) -> Forecast | None:
    try:
        return project.forecast(source) if source else None
    except InputError:
        return None


def _facts(project: Project, source: Source | None) -> list[str]:
    """All that decides its runs, a sentence each, beginning with when."""
    if (forecast := _forecast(project, source)) is None:
        return ["Unresolved."]
    facts = sentences(forecast.description)
    if not forecast.settings.kind.on_a_clock:
        return facts
    start, end, catchup = forecast.settings.restriction
    moving = forecast.source.dag and forecast.source.dag.moving_start
    starts = moving or (start is not None and moment_words(start, forecast.zone))
    return [
        *facts,
        f"Starts {starts}." if starts else "No start date.",
        "No end date." if end is None else f"Ends {moment_words(end, forecast.zone)}.",
        f"Catchup is {'on' if catchup else 'off'}.",
    ]


def _telling(facts: list[str], others: list[str]) -> str:
    return " ".join(fact for fact in facts if fact not in others) or facts[0]
