"""The forecast that `check` runs: only for DAGs that a duration or a deadline bears on, and as far as is affordable."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast.project_forecast import Forecast, forecast, with_upstreams
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.times.instants import DAY, Instant

_RUNS_SIMULATED = 60_000
_SHORTEST_SPAN = DAY


class CheckedForecast(NamedTuple):
    forecast: Forecast
    specs: list[ScheduleSpec]  # Those of the schedules asked about that a duration or a deadline bears on.
    cut_short: dict[SpecKey, int]  # For each that was not played through the whole span, how long it was.


def forecast_for_check(
    links: ProjectLinks, specs: Iterable[ScheduleSpec], longest: int | None = None
) -> CheckedForecast:
    """`longest` limits the span of every DAG alike. By default, each group of linked DAGs gets what it can afford."""
    timed = set(links.with_downstreams(spec.name for spec in links.project.specs if "takes" in spec.stated))
    wanted = [spec for spec in specs if spec.name in timed or "ready_by" in spec.stated]
    groups = _linked_groups(links, with_upstreams(links, wanted))
    sizes = [sum(_count_runs(links, spec) for spec in group) for group in groups]
    spans: dict[SpecKey, tuple[Instant, Instant]] = {}
    cut_short, left = {}, _RUNS_SIMULATED
    # Small groups are played in full, and the large ones share what those leave.
    for done, (size, group) in enumerate(sorted(zip(sizes, groups, strict=True), key=lambda each: each[0])):
        share = min(size, left // (len(groups) - done))
        left -= share
        for spec in group:
            with suppress(InputError):
                since, until = links.span_of(spec)
                length = (until - since) * share // size // DAY * DAY if share < size else until - since
                if (length := longest or max(length, _SHORTEST_SPAN)) < until - since:
                    until, cut_short[spec.key] = since + length, length
                spans[spec.key] = since, until
    resolved = [spec for spec in wanted if spec.key in spans]
    played = forecast(links, resolved, lambda prediction: spans[prediction.spec.key])
    return CheckedForecast(
        played, resolved, {spec.key: cut_short[spec.key] for spec in resolved if spec.key in cut_short}
    )


def _linked_groups(links: ProjectLinks, specs: list[ScheduleSpec]) -> list[list[ScheduleSpec]]:
    by_name: dict[str, list[ScheduleSpec]] = {}
    for spec in specs:
        by_name.setdefault(spec.name, []).append(spec)
    groups = []
    while by_name:
        _, group = by_name.popitem()
        for spec in group:
            for link in links.touching([spec.name]):
                group += (*by_name.pop(link.dag or "", ()), *by_name.pop(link.upstream or "", ()))
        groups.append(group)
    return groups


def _count_runs(links: ProjectLinks, spec: ScheduleSpec) -> int:
    """From now, since the simulation always begins there."""
    try:
        timeline, (_, until) = links.project.prediction(spec).timeline, links.span_of(spec)
    except InputError:
        return 0
    return max(timeline.position_at(until + 1) - timeline.upcoming_position(), 0)
