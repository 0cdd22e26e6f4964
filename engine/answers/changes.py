"""What a change to a project does: the schedules that it adds, removes and moves, and the findings that it brings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dagwhen.engine.answers.check import Span, grouped
from dagwhen.engine.answers.compare import Comparison, as_part_of_a_change, ds_shift
from dagwhen.engine.answers.project_check import duplicate_ids, own_findings
from dagwhen.engine.answers.switch import switch_over
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.frozen import frozen
from dagwhen.engine.notes.codes import Code, Note
from dagwhen.engine.project.findings import Finding, news
from dagwhen.engine.project.links import Links
from dagwhen.engine.project.links.link import LinkKind, Status
from dagwhen.engine.project.pairing import Change, Pair, Verb, is_nameless, paired
from dagwhen.engine.project.project import Project
from dagwhen.engine.project.verdict import Verdict
from dagwhen.engine.settings.kinds.named import ManualKind
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import sentences
from dagwhen.engine.times.wording import moment_words


@frozen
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
        names = {source.name for pair in self.pairs for source in pair if source}
        before = Links(self.old, span.of)
        after = before.what_if(self.new)
        yield from news(
            self._not_waived(before.findings(before.touching(names))), after.findings(after.touching(names))
        )
        yield from _cut_off(before, after, names)

    def _not_waived(self, olds: Iterable[Finding]) -> Sequence[Finding]:
        """A finding whose waiver is taken away is news."""
        return Verdict.on(olds, self.old.config).findings


def _cut_off(before: Links, after: Links, names: set[str]) -> Iterator[Finding]:
    """Sensors that worked, and whose upstream is gone or has lost its schedule. Alone, that would only be unknown."""
    for link in after.touching(names):
        if not (link.sensor and (name := link.upstream)) or not (loss := _loss(after, name)):
            continue
        twins = (each for each in before.out_of(name) if (each.dag, each.task) == (link.dag, link.task))
        if (worked := next((each for each in map(before.outcome, twins) if each.status is Status.OK), None)) is None:
            continue
        if worked.runs and (waiting := _forecast(after.project, link.owner)) and waiting.settings.kind.on_a_clock:
            message = f"It waits for {name}, which {loss}."
            note = Note(Code.SENSOR_MISSES, message, f"Take the sensor out, or keep {name} running.", count=worked.runs)
            yield Finding(link.owner.name, link.owner, note, waiting.zone, link.task, (link.site, *link.sensor.callers))


def _loss(links: Links, name: str) -> str:
    project = links.project
    if not (sources := project.named(name)):
        # It may still be there, in a file that cannot be read or under an id that cannot be worked out.
        return "" if any(map(is_nameless, project.sources)) else "this change removes"
    triggered = any(link.kind is LinkKind.TRIGGER for link in links.into(name))
    by_hand = all(not source.problems and source.kind_or_default is ManualKind for source in sources)
    return "this change leaves with no schedule" if by_hand and not triggered else ""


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
