"""Rules about sensors that wait for a run or a task that never comes, or that wait too long."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dagwhen.engine.errors import InputError
from dagwhen.engine.links.graph import DagLink, LinkKind, LinkStatus
from dagwhen.engine.links.matching import SensorPair
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.links.upstream_ids import is_a_typo, missing_ids
from dagwhen.engine.project.pairing import has_unknown_id
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.rule import LinkRule, Note, ProjectRule, Rule, Severity
from dagwhen.engine.rules.sensor_fixes import SensorFixes
from dagwhen.engine.settings.dag_facts import TaskReference
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted, did_you_mean, listed, quoted
from dagwhen.engine.times.formatting import format_datetime, format_duration
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.zones import Zone


def _note(
    rule: type[Rule], links: ProjectLinks, link: DagLink, message: str, fix: str, date: Instant, count: int
) -> Note:
    pair, match, result = links.pair(link), links.match(link), links.result_of(link)
    run = pair.waiting.run_dated(date)
    start, end = run.window if run else (date, date)
    assumed = [f"Assumed: {each}" for each in pair.sensor.assumptions]
    message = " ".join(filter(None, [message, result.problem if result.checked_until else "", *assumed]))
    note = Note(rule, message, fix, start, end, count=count, causes=frozenset({pair.upstream_spec.name}))
    if (pair.sensor.soft_fail or pair.sensor.is_behind_branch) and 0 < match.misses < match.runs:
        why = "has soft_fail" if pair.sensor.soft_fail else "is downstream of a branch or a short circuit"
        return replace(note, message=f"{message} The sensor {why}, so this looks intended.", level=Severity.INFO)
    return note


class SensorMisses(LinkRule):
    code = "sensor-misses"
    severity = Severity.ERROR
    summary = "A sensor waits for a run that never comes"
    worse_when_more_frequent = True

    @classmethod
    def check_link(cls, links: ProjectLinks, link: DagLink) -> Iterator[Note]:
        if (miss := links.result_of(link).first_miss) is None:
            return
        pair, match = links.pair(link), links.match(link)
        share = "every run" if match.misses == match.runs else f"{match.misses:,} of {counted(match.runs, 'run')}"
        message = (
            f"{link.task} waits in vain for {link.upstream} in {share}. "
            f"The run created {format_datetime(miss.run_after, pair.waiting.zone)} asks for the logical date "
            f"{format_datetime(miss.asked, pair.upstream.zone)}, and {cls._describe_nearest(pair, miss.asked)}."
        )
        yield _note(cls, links, link, message, SensorFixes(link, pair, match).for_misses(), miss.date, match.misses)

    @staticmethod
    def _describe_nearest(pair: SensorPair, asked: Instant) -> str:
        """Dates are in the upstream's zone, where they can be compared with its schedule by eye."""
        upstream, name = pair.upstream, pair.upstream_spec.name
        if upstream.run_dated(asked):
            return f"that run of {name} has no tasks"
        if not (nearest := [format_datetime(run.start, upstream.zone) for run in upstream.around(asked)]):
            return f"{name} has no runs"
        return f"the nearest that {name} has {'are' if len(nearest) > 1 else 'is'} {listed(nearest)}"

    @classmethod
    def check_removed_upstream(
        cls, before: ProjectLinks, after: ProjectLinks, link: DagLink
    ) -> Iterator[tuple[Note, Zone]]:
        """For a sensor that worked, and whose upstream a change removes or leaves with no schedule."""
        if not (link.sensor and (name := link.upstream)) or not (loss := cls._loss(after, name)):
            return
        same = (
            before.result_of(each) for each in before.out_of(name) if (each.dag, each.task) == (link.dag, link.task)
        )
        worked = next((each for each in same if each.status is LinkStatus.OK), None)
        with suppress(InputError):
            if worked and worked.runs and (waiting := after.project.prediction(link.owner)).settings.kind.is_time_based:
                fix = f"Take the sensor out, or keep {name} running."
                yield Note(cls, f"It waits for {name}, which {loss}.", fix, count=worked.runs), waiting.zone

    @staticmethod
    def _loss(links: ProjectLinks, name: str) -> str:
        if not (specs := links.project.named(name)):
            # It may still be there, in a file that cannot be read or under an id that cannot be worked out.
            return "" if any(map(has_unknown_id, links.project.specs)) else "this change removes"
        triggered = any(link.kind is LinkKind.TRIGGER for link in links.into(name))
        by_hand = all(not spec.problems and spec.kind_or_default.is_manual_only for spec in specs)
        return "this change leaves with no schedule" if by_hand and not triggered else ""


class SensorWaits(LinkRule):
    code = "sensor-waits"
    severity = Severity.WARNING
    summary = "A sensor waits too long"

    @classmethod
    def check_link(cls, links: ProjectLinks, link: DagLink) -> Iterator[Note]:
        if not links.result_of(link).waits_too_long or (wait := (match := links.match(link)).longest_wait) is None:
            return
        pair, limit = links.pair(link), link.time_limit
        zone, by = pair.waiting.zone, "" if limit.name == "timeout" else f", by {limit.name}"
        message = (
            f"{link.task} waits up to {format_duration(wait.length)} for {link.upstream}"
            + (f", and times out after {format_duration(limit.length)}{by}" if wait.length > limit.length else "")
            + f". The run created {format_datetime(wait.run_after, zone)} asks for one that is created "
            f"{format_datetime(wait.run_after + wait.length, zone)}."
        )
        fix, count = (
            SensorFixes(link, pair, match).for_long_wait(wait),
            match.waiting_over(link.longest_acceptable_wait),
        )
        yield _note(cls, links, link, message, fix, wait.date, count)


class SensorUnchecked(LinkRule):
    code = "sensor-unchecked"
    severity = Severity.INFO
    summary = "A sensor could not be checked"

    @classmethod
    def check_link(cls, links: ProjectLinks, link: DagLink) -> Iterator[Note]:
        if link.sensor and links.is_unchecked(link):
            is_elsewhere = link.upstream is not None and not links.project.named(link.upstream)
            fix = "If it is in another repository, give that with --context." if is_elsewhere else ""
            yield Note(cls, links.result_of(link).problem, fix)


class UpstreamMissing(LinkRule, ProjectRule):
    code = "upstream-missing"
    severity = Severity.ERROR
    summary = "A sensor or a marker names a task or a DAG that does not exist"

    @classmethod
    def check_link(cls, links: ProjectLinks, link: DagLink) -> Iterator[Note]:
        if target := link.target:
            yield from cls._check(links.project, link.owner, f"{link.task} waits for", target)

    @classmethod
    def check_project(cls, project: LoadedProject) -> Iterator[tuple[ScheduleSpec, Note]]:
        """A marker only propagates clearing to another DAG. A wrong one fails no run, so it is a warning."""
        selected = {spec.name for spec in project.selected}
        for spec in project.specs:
            for task, location, target in spec.dag.markers if spec.dag and not spec.is_context else ():
                if spec.name in selected or target.dag in selected:
                    for note in cls._check(project, spec, f"The marker {task} clears", target):
                        yield spec, replace(note, level=Severity.WARNING, task=task, location=location)

    @classmethod
    def _check(cls, project: LoadedProject, owner: ScheduleSpec, subject: str, target: TaskReference) -> Iterator[Note]:
        if not (named := project.named(target.dag)):
            others = (spec.name for spec in project.specs if spec.dag and spec.name != owner.name)
            if meant := next((name for name in others if is_a_typo(target.dag, name)), None):
                message = f"{subject} {quoted(target.dag)}, which is not among the DAGs that were read. {meant} is."
                fix = f"Write {meant}. If {quoted(target.dag)} is in another repository, give that with --context."
                yield Note(cls, message, fix, level=Severity.WARNING, causes=frozenset({target.dag}))
            return
        if found := missing_ids(project, target):
            advice = "" if named[0].is_context else cls._advice(found.missing[0], found.known).strip()
            fix = advice or f"Name one of its {found.noun}s."
            yield Note(cls, f"{subject} {found}.", fix, causes=frozenset(found.missing))

    @staticmethod
    def _advice(missing: str, known: set[str]) -> str:
        if grouped := sorted(name for name in known if name.endswith(f".{missing}")):
            return f" An id includes its group's prefix: {grouped[0]}."
        return did_you_mean(missing, sorted(known))
