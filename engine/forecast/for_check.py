"""The forecast that `check` runs: only for DAGs that have a duration or a deadline, and within a limit on runs."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast.project_forecast import Forecast, forecast, with_upstreams
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.times.instants import DAY
from dagwhen.engine.timetables.run_info import Window

_RUNS_SIMULATED = 60_000
_SHORTEST_SPAN = DAY


class CheckedForecast(NamedTuple):
    forecast: Forecast
    specs: list[ScheduleSpec]  # The requested schedules that have a deadline, or a duration of their own or upstream.
    cut_short: dict[SpecKey, int]  # The length that was simulated, for each schedule whose span was shortened.


def forecast_for_check(
    links: ProjectLinks, specs: Iterable[ScheduleSpec], longest: int | None = None
) -> CheckedForecast:
    """`longest` limits the span of every DAG alike. By default, the groups of linked DAGs share a limit on runs."""
    wanted = with_duration_or_deadline(links, specs)
    spans = spans_within_run_limit(links, wanted, longest=longest)
    resolved = [spec for spec in wanted if spec.key in spans]
    simulated = forecast(links, resolved, lambda prediction: spans[prediction.spec.key])
    short = (spec for spec in resolved if spans[spec.key] != links.span_of(spec))
    return CheckedForecast(
        simulated, resolved, {spec.key: spans[spec.key].end - spans[spec.key].start for spec in short}
    )


def with_duration_or_deadline(
    links: ProjectLinks, specs: Iterable[ScheduleSpec], measured: Iterable[str] = ()
) -> list[ScheduleSpec]:
    """The schedules that have a deadline, or a duration of their own or upstream. The `measured` DAGs have one too."""
    timed = set(links.with_downstreams([*measured, *(s.name for s in links.project.specs if "takes" in s.stated)]))
    return [spec for spec in specs if spec.name in timed or "ready_by" in spec.stated]


def spans_within_run_limit(
    links: ProjectLinks,
    specs: Iterable[ScheduleSpec],
    runs: int = _RUNS_SIMULATED,
    longest: int | None = None,
    checkpoint: Callable[[], object] = lambda: None,
) -> dict[SpecKey, Window]:
    """The links' span for these schedules and their upstreams, cut short if it would take more than `runs` runs."""
    groups = _linked_groups(links, with_upstreams(links, specs))
    sizes = [sum(_count_runs(links, spec, checkpoint) for spec in group) for group in groups]
    spans = {}
    # Small groups are simulated in full, and the large ones share the rest of the limit.
    for done, (size, group) in enumerate(sorted(zip(sizes, groups, strict=True), key=lambda each: each[0])):
        share = min(size, runs // (len(groups) - done))
        runs -= share
        for spec in group:
            with suppress(InputError):
                since, until = links.span_of(spec)
                length = (until - since) * share // size // DAY * DAY if share < size else until - since
                spans[spec.key] = Window(since, min(since + (longest or max(length, _SHORTEST_SPAN)), until))
    return spans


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


def _count_runs(links: ProjectLinks, spec: ScheduleSpec, checkpoint: Callable[[], object]) -> int:
    """From now, since the simulation always begins there."""
    checkpoint()
    try:
        timeline, (_, until) = links.project.prediction(spec).timeline, links.span_of(spec)
    except InputError:
        return 0
    return max(timeline.position_at(until + 1) - timeline.upcoming_position(), 0)
