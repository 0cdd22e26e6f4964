"""Checking an overview, a part at a time, and as it would be after some edits."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from dagwhen.engine.answers.overview.entry import Entry, Identity, identity_of
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.errors import InputError
from dagwhen.engine.rules.checker import TypedSpan, link_findings, own_findings, project_findings
from dagwhen.engine.rules.findings import ProjectFinding, new_findings
from dagwhen.engine.rules.waivers import CheckResult

Progress = Callable[[Sequence[Entry]], Iterable[Entry]]


def checked(overview: Overview, entries: Sequence[Entry], progress: Progress = iter) -> Overview:
    """With the findings of these entries, and what comes of their sensors."""
    project, links = overview.project, overview.links
    found, outcomes = list(project_findings(project)), {}
    for entry in progress(entries):
        sensors = [link for link in overview.links_into(entry) if link.sensor]
        with suppress(InputError):  # A schedule that cannot be opened has its problem to show.
            found += own_findings(project, entry.spec, TypedSpan())
        found += link_findings(links, sensors)
        outcomes[entry] = {link.sensor: links.outcome(link) for link in sensors if link.sensor}
    kept: dict[int, list[ProjectFinding]] = {}
    for finding in CheckResult.of(found, project.config).findings:
        kept.setdefault(id(finding.spec), []).append(finding)
    return overview.with_entries(
        {old: replace(old, findings=tuple(kept.get(id(old.spec), ())), outcomes=outcomes[old]) for old in entries}
    )


def what_if(overview: Overview, edits: Mapping[Identity, Mapping[str, str]], progress: Progress = iter) -> Overview:
    """With these settings changed. Only the edited DAGs, and those that wait for them, are checked again."""
    olds = [entry for entry in overview.entries if identity_of(entry.spec) in edits]
    specs = {old: old.spec.changed(edits[identity_of(old.spec)], lenient=True) for old in olds}
    specs = {old: new for old, new in specs.items() if new.stated != old.spec.stated}
    project = overview.project.with_specs([(old.spec, new) for old, new in specs.items()])
    sensors = (link for old in specs for link in overview.links.out_of(old.name) if link.sensor)
    touched = dict.fromkeys([*specs, *(overview.entry(link.owner) for link in sensors)])

    before = checked(overview, [entry for entry in touched if entry.findings is None], progress)
    edited = {old: replace(Entry.of(project, new), as_read=old.spec) for old, new in specs.items()}
    after = replace(overview.with_entries(edited), links=overview.links.what_if(project))
    after = checked(after, [edited.get(old, old) for old in touched], progress)
    pairs = ((before.entry(old.spec), after.entry(specs.get(old, old.spec))) for old in touched)
    return after.with_entries({new: replace(new, broken=_broken(old, new)) for old, new in pairs})


def _broken(old: Entry, new: Entry) -> tuple[ProjectFinding, ...]:
    return tuple(each for each in new_findings(old.faults, new.faults) if each.task)
