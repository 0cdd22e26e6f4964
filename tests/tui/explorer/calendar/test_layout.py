"""The calendar as lines of text, with no app running."""

import random
from dataclasses import replace

import pytest
from rich.cells import cell_len

from dagwhen.engine.answers.manual import Trigger
from dagwhen.tui.drawing.ink import Ink, text_of
from dagwhen.tui.explorer.navigation import moves
from dagwhen.tui.explorer.navigation.navigator import compose_scene
from dagwhen.tui.explorer.openings import Opening
from dagwhen.tui.explorer.state import Room, Zoom
from tests.support import NEW_YORK, ROUNDS, forecast, random_settings

NOVEMBER = {"start": "2026-11-02", "catchup": True, "now": "2020-01-01"}


def view_of(schedule, at=None, room=(56, 16)):
    view = moves.opened(schedule, None, Opening(at=at))
    return replace(view, calendar_room=Room(*room), inspector_room=Room(37, 30), asked=False)


def drawn(schedule, **options):
    return [text_of(line).replace("▏", " ").rstrip() for line in compose_scene(view_of(schedule, **options)).page.lines]


def test_a_stretched_window_looks_long_and_wraps_into_the_next_week():
    assert drawn(forecast(exchange="XNYS", **NOVEMBER | {"start": "2026-11-23"}), at="2026-11-26")[:7] == [
        " Mon     Tue     Wed     Thu     Fri     Sat     Sun",
        " 23      24      25      26 ✕    27 ½    28      29",
        "                         ╰Thanksgiving",
        "      ╺━━24h━━●━━24h━━●█████ 48h █████●░░░░░░ 72h ░░░░░░",
        "                      ◆──── run 3 ────╯",
        " 30      1 Dec   2       3       4       5       6",
        "░░░░░░●━━24h━━●━━24h━━●━━24h━━●━━24h━━●░░░░░░ 72h ░░░░░░",
    ]


def test_neighbours_alternate_and_overlaps_stack():
    page = compose_scene(view_of(forecast("0 6 * * *", reading="interval", **NOVEMBER))).page
    assert {Ink.WINDOW, Ink.NEXT_WINDOW} <= {span.ink for line in page.lines for span in line}
    assert drawn(forecast("0 6 * * *", interval="2d", **NOVEMBER), at="2026-11-18")[2:4] == [
        "━━●━━━━━━48h━━━━━━●━━━━━━48h━━━━━━●━━━━━━48h━━━━━━●━━━━━",
        "━━━48h━━━━●━━━━━━48h━━━━━━●━━━━━━48h━━━━━━●━━━━━48h━━━━━",
    ]


def test_a_crowded_day_shows_density_and_its_exact_count():
    lines = drawn(forecast("* * * * *", tz=NEW_YORK, **NOVEMBER | {"start": "2026-10-26"}), room=(112, 16))
    assert lines[1].endswith("1 Nov −1h ×1500")
    assert (lines[1].count("×1,440"), lines[2]) == (6, "▅" * 112)


def test_names_that_would_meet_take_a_line_each_and_point_at_their_days():
    lines = drawn(
        forecast(
            holidays="2026-11-02 All Souls' Day, 2026-11-03 Election Day, 2026-11-06 A very long name for a Friday",
            **NOVEMBER,
        ),
        at="2026-11-04",
    )
    assert lines[2:5] == [" ╰All Souls' Day", "         ╰Election Day", "     A very long name for a Friday╯"]


def test_the_day_zoom_shows_a_repeated_hour_twice():
    view = replace(view_of(forecast("0 * * * *", tz=NEW_YORK, now="2026-11-01 03:00"), room=(70, 16)), zoom=Zoom.DAY)
    lines = [text_of(line) for line in compose_scene(view).page.lines]
    assert (
        sum(line.startswith(" 01:00") for line in lines),
        any("Clocks go back to EST" in line for line in lines),
    ) == (2, True)


@pytest.mark.parametrize("block", range(2 * ROUNDS))
def test_any_schedule_fits_any_room_after_any_moves(block):
    steps = [moves.step_run, moves.step_row, moves.step_page, moves.scroll, moves.to_edge]
    others = [moves.next_zoom, moves.next_clock, moves.to_now, lambda view: moves.set_trigger(view, Trigger(view.at))]
    others += [lambda view: moves.go_to(view, "1970-01-01"), lambda view: moves.go_to(view, "2199-12-31 23:59")]
    for seed in range(block * 12, block * 12 + 12):
        rng, stated = random.Random(seed), random_settings(seed)
        view = view_of(forecast(**stated), room=(rng.randrange(20, 140), rng.randrange(1, 50)))
        view = replace(view, second=rng.choice([None, forecast(exchange="XNYS", tz=stated["tz"])]))
        for _ in range(12):
            view = rng.choice(steps)(view, rng.choice([-1, 1])) if rng.random() < 0.6 else rng.choice(others)(view)
            view, page, report = compose_scene(view)
            assert len(page.lines) == view.calendar_room.height, stated
            assert report.lines, stated
            if view.zoom is Zoom.WEEKS:
                assert max(cell_len(text_of(line)) for line in page.lines) <= view.calendar_room.width, stated
