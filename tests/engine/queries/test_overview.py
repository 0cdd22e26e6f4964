"""A project at a glance."""

from dataclasses import replace

import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.queries.check import check_project
from dagwhen.engine.queries.overview import OverviewEntry, SortOrder, apply_what_ifs, identity_of, sensor_waits
from dagwhen.engine.rules.checker import TypedSpan
from dagwhen.engine.settings.spec import SCHEDULE, SettingNote
from dagwhen.engine.times.instants import DAY, HOUR
from tests.linked_dags import NOW, dag, sensor
from tests.overviews import overview_of
from tests.support import at

UP = dag("up", "0 1 * * *")
FITS = dag("fits", "0 4 * * *", sensor("up", 3 * HOUR))
MISSES = dag("misses", "0 3 * * *", sensor("up", HOUR))
MANUAL = dag("a_manual", "none")
ON_ASSETS = dag("b_assets", "@assets", facts={"assets": ("s3://a",)})
UNRESOLVED = replace(dag("Unknown"), problems=(SettingNote(SCHEDULE, "It is not known."),))
SURPRISING = dag("surprising", "*/45 * * * *")
ALL = (UNRESOLVED, MANUAL, ON_ASSETS, FITS, MISSES, UP, SURPRISING)


def edges(start, step, count):
    return tuple(at(start) + step * each for each in range(count + 1))


def names(items):
    return [each.name for each in items]


def test_its_findings_are_those_of_check():
    overview = overview_of(*ALL, replace(UP, ordinal=1))
    found = [each for entry in overview.entries for each in entry.findings]
    assert sorted(map(repr, found)) == sorted(map(repr, check_project(overview.project, TypedSpan())))
    codes = ["unresolved", "duplicate-id", "sensor-misses", "cron-surprise"]
    assert [each.code for each in overview.warnings_and_errors] == codes


def test_what_is_waived_is_no_fault():
    overview = overview_of(UP, MISSES, SURPRISING, config=ProjectConfig(ignore=frozenset({"sensor-misses"})))
    assert names(overview.warnings_and_errors) == ["surprising"]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        (SortOrder.NEXT_RUN, "surprising up misses fits b_assets a_manual Unknown"),
        (SortOrder.NAME, "a_manual b_assets fits misses surprising Unknown up"),
        (SortOrder.WORST_FINDING, "Unknown misses surprising up fits b_assets a_manual"),
    ],
)
def test_orders(order, expected):
    assert names(order.sorted(overview_of(*ALL).entries)) == expected.split()


def test_the_next_run_moves_on_with_the_clock_unless_now_is_stated():
    overview = overview_of(UP, FITS, dag("stated", "0 1 * * *", now="2026-01-01")).at(NOW + 2 * HOUR)
    assert [each.next_run - NOW for each in overview.entries] == [DAY + HOUR, 4 * HOUR, HOUR]
    assert overview.now == NOW + 2 * HOUR


def test_its_zone_and_its_present_are_those_of_most_schedules():
    zones = ("UTC", "Asia/Tokyo", "Asia/Tokyo")
    overview = overview_of(*(dag(f"d{at}", "@daily", tz=zone, now="2026-03-01 12:00") for at, zone in enumerate(zones)))
    assert (overview.zone.name, overview.now) == ("Asia/Tokyo", at("2026-03-01T03:00Z"))


def test_a_bad_setting_is_refused_where_it_was_given_and_shown_where_it_was_read():
    given = UP.changed({"tz": "Mars"})
    with pytest.raises(InputError, match="Mars"):
        OverviewEntry.of(LoadedProject(LoadRequest(NOW, settings={"tz": "Mars"}), (given,), (given,)), given)
    assert "Mars" in overview_of(dag("up", "@daily", tz="Mars")).entries[0].problem


@pytest.mark.parametrize("checked", [True, False])
def test_a_what_if_breaks_only_what_was_whole(checked):
    far = dag("far", "0 9 * * *", sensor("up", 0))
    overview = overview_of(UP, FITS, MISSES, far, checked=checked)
    after = apply_what_ifs(overview, {identity_of(UP): {"cron": "0 2 * * *"}})
    assert (names(after.edited), names(after.broken)) == (["up"], ["fits"])
    assert names(after.warnings_and_errors) == ["fits", "far"]
    assert names(SortOrder.WORST_FINDING.sorted(after.entries))[0] == "fits"
    assert (after.edited[0].original, after.edited[0].next_run) == (UP, NOW + 2 * HOUR)


def test_a_what_if_can_break_its_own_sensors_and_one_that_changes_nothing_is_none():
    edits = {identity_of(FITS): {"cron": "0 5 * * *"}, identity_of(UP): {"cron": "0 1 * * *"}}
    after = apply_what_ifs(overview_of(UP, FITS), edits)
    assert (names(after.edited), names(after.broken)) == (["fits"], ["fits"])


def test_waits_say_when_the_awaited_run_is_created_or_what_is_missed():
    overview = overview_of(UP, FITS, MISSES, dag("lost", "@daily", sensor("elsewhere")))
    fits, misses, lost = (
        sensor_waits(overview, link, edges("2026-01-02T00:00Z", HOUR, 24)) for link in overview.links.links
    )
    assert [(each.length, each.missed) for each in fits] == [(-3 * HOUR, None)]
    assert [(each.missed, each.nearest) for each in misses] == [(NOW + 2 * HOUR, NOW + HOUR)]
    assert lost == []


def test_the_waits_of_a_dense_dag_cost_one_for_each_step():
    overview = overview_of(dag("up", "* * * * *"), dag("down", "* * * * *", sensor("up")))
    assert len(sensor_waits(overview, overview.links.links[0], edges("2026-01-02T00:00Z", DAY, 31))) == 31
