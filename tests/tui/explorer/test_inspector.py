"""The text of the explorer's inspector."""

import pytest

from dagwhen.engine.queries.manual_trigger import ManualTrigger
from dagwhen.engine.times.instants import HOUR
from dagwhen.tui.explorer.inspector import inspector_text
from dagwhen.tui.explorer.view import DisplayZone
from tests.linked_dags import dag, links_of, sensor
from tests.support import NEW_YORK, at, prediction
from tests.tui.explorer.views import NOVEMBER, reported, said, view_of


def evenings(cron="0 21 * * *", **more):
    return prediction(cron, reading="interval", tz=NEW_YORK, **NOVEMBER | more)


def test_it_is_titled_with_when_the_run_is_created():
    view = view_of(prediction(exchange="XNYS", **NOVEMBER | {"start": "2026-11-23"}), "2026-11-26")
    assert inspector_text(view).title == "Run 3 · Fri 27 Nov 2026 18:00 EST"


@pytest.mark.parametrize(
    ("cron", "width", "line"),
    [
        ("0 21 * * *", 50, "Created      Tue 10 Nov 21:00  Wed 11 Nov 02:00"),
        ("0 21 * * *", 40, "Created      Tue 10 Nov 21:00  Wed 02:00"),
        ("0 21 * * *", 36, "Created      Tue 10 21:00  Wed 02:00"),
        ("0 18 * * *", 36, "Created      Tue 10 Nov 18:00  23:00"),
    ],
)
def test_utc_stands_beside_local_time_and_never_hides_another_day(cron, width, line):
    assert line in reported(evenings(cron), "2026-11-10", inspector=(width, 30))


def test_utc_goes_below_where_it_does_not_fit():
    lines = reported(evenings("0 21 1 * *"), "2027-02-01")
    assert lines[lines.index("In UTC") + 1] == "Created      Tue 2 Feb 02:00 UTC"


def test_with_utc_shown_the_schedules_zone_stands_beside_it():
    assert "Created Wed 11 Nov 02:00 Tue 10 Nov 21:00" in said(
        evenings(), "2026-11-10", inspector=(50, 30), display_zone=DisplayZone.UTC
    )


@pytest.mark.parametrize(("day", "due"), [("2026-11-05", True), ("2026-11-06", False)])
def test_a_run_that_is_overdue_is_marked(day, due):
    words = said(evenings(now="2026-11-05 21:00"), day)
    assert (
        "» It is overdue: Airflow creates it as soon as the DAG is unpaused, along with 2 other runs." in words
    ) is due
    assert ("»" in words) is due


def test_a_manual_run_outside_the_dags_dates_runs_no_task():
    words = said(evenings(), "2026-11-10", trigger=ManualTrigger(at("2026-10-01T12:00Z")))
    assert words.startswith("It runs no task")
    assert "The run turns green without running a task" in words


def test_a_comparison_has_the_findings_of_a_switch():
    words = said(evenings(), "2026-11-10", second=evenings("0 23 * * *"))
    assert "If the DAG changed from A to B at this run: " in words
    assert "no findings" not in words


def test_a_trading_run_has_its_trade_date_and_the_way_to_it():
    words = said(prediction(exchange="XNYS", delay="T+1 07:00", **NOVEMBER), "2026-11-11", inspector=(50, 30))
    assert "ds 2026-11-09 Trade date 2026-11-10" in words
    assert "It is created 13 h after its window ends." in words
    assert "{{ dag.timetable.trade_date(data_interval_end) }}" in words
    assert "Trade date" not in said(evenings(), "2026-11-11")


def test_the_six_lines_of_a_small_screen_hold_the_times_and_the_run_id():
    lines = reported(prediction(exchange="XNYS", **NOVEMBER), "2026-11-11", inspector=(78, 6))
    assert lines[0].startswith("Created      Wed 11 Nov 18:00  23:00 UTC")
    assert lines[5].startswith("scheduled__2026-11-11T23:00:00+00:00")


def test_instants_that_read_alike_are_still_marked_as_different():
    first, second = (
        prediction(events=f"2026-11-01T01:30{offset}", tz=NEW_YORK, now="2026-10-01") for offset in ("-04:00", "-05:00")
    )
    assert "Created ≠ 1 Nov 01:30 1 Nov 01:30" in said(first, "2026-10-20", second=second)


def words(name, *specs, at="2026-07-01"):
    links = links_of(*specs)
    return said(links.project.prediction(links.project.named(name)[0]), at, links=links)


def test_both_ends_of_a_sensor_name_the_other_run():
    dags = dag("up", "0 1 * * *"), dag("down", "0 4 * * *", sensor("up", 3 * HOUR))
    assert "Waits for ✓ up, by wait Its run created Wed 1 Jul 01:00 UTC." in words("down", *dags)
    assert "Waited for by • down, by wait Its run created Wed 1 Jul 04:00 UTC." in words("up", *dags)
    assert "Waited for" not in words("down", *dags)


def test_a_wait_is_measured():
    dags = dag("up", "0 6 * * *"), dag("down", "0 4 * * *", sensor("up", -2 * HOUR))
    assert "Its run created Wed 1 Jul 06:00 UTC, 2 h after this one." in words("down", *dags)


def test_a_miss_comes_first_with_the_date_asked_for_and_the_nearest():
    down = dag("down", "0 4 * * *", sensor("up", 3 * HOUR, task="fine"), sensor("up", 4 * HOUR, task="off"))
    assert (
        "Waits for ✖ up, by off No run has the logical date Tue 30 Jun 00:00 UTC. "
        "Nearest: Mon 29 Jun 01:00 UTC and Tue 30 Jun 01:00 UTC. ✓ up, by fine"
    ) in words("down", dag("up", "0 1 * * *"), down)


def test_what_cannot_be_worked_out_says_why():
    assert "? far, by wait far is not among the DAGs" in words("down", dag("down", "0 4 * * *", sensor("far")))


def test_a_long_list_is_cut_short_and_says_so():
    waiting = [dag(f"down{at}", "0 1 * * *", sensor("up")) for at in range(15)]
    assert "and 3 more" in words("up", dag("up", "0 1 * * *"), *waiting)


def test_only_a_miss_is_said_on_top():
    up = dag("up", "0 1 * * *")
    assert words("down", up, dag("down", "0 4 * * *", sensor("up"))).startswith(
        "Reads 24 h ✖ 1 sensor will not find an upstream run."
    )
    assert "will not find" not in words("down", up, dag("down", "0 1 * * *", sensor("up")))


def test_the_first_run_says_why_it_comes_long_after_the_start_date():
    monthly = prediction("0 6 1 * *", reading="interval", **NOVEMBER)
    assert (
        "This is the first run. The start date is Mon 2 Nov 2026 00:00 UTC, and the first whole window after it starts "
        "Tue 1 Dec 2026 06:00 UTC. Airflow creates a run only when its window has ended."
    ) in said(monthly, "2026-11-02")
    assert "first run" not in said(monthly, "2027-01-02")
    assert "first run" not in said(prediction("0 6 * * *", **NOVEMBER), "2026-11-02")


def test_a_note_that_every_run_has_is_said_of_the_schedule_and_not_of_the_run():
    text = said(prediction("0 6 * * *", **NOVEMBER), "2026-11-04")
    assert text.index("Logical date") < text.index("Every run • The window is empty")
    only_at_night = said(prediction("0 6,12 * * *", tz="Asia/Tokyo", **NOVEMBER), "2026-11-04")
    assert only_at_night.index("the day in UTC") < only_at_night.index("Logical date")
