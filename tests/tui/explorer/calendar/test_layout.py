"""What holds for every zoom."""

import random
from dataclasses import replace

import pytest
from rich.cells import cell_len

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.manual_trigger import ManualTrigger
from dagwhen.tui.explorer import moves
from dagwhen.tui.explorer.calendar.page import lay_out
from dagwhen.tui.explorer.inspector import inspector_text
from dagwhen.tui.explorer.view import CalendarZoom, PaneSize
from dagwhen.tui.startup import ExplorerTarget
from dagwhen.tui.widgets.styled_text import text_of
from tests.support import ROUNDS, ZONES, prediction, random_settings
from tests.tui.explorer.views import NOVEMBER, drawn

SMALL_SCREEN = (80, 14)  # The calendar's share of 80×24.
BUSINESS = [
    {"exchange": "XNYS,XLON", "delay": "T+2 07:00"},
    {"exchange": "XNYS", "on": "last of month", "delay": "2h"},
    {"exchange": "XHKG", "while_open": "30m"},
    {"cron": "0 9,16 * * *", "exchange": "XNYS", "holidays": "2026-11-10 祝日の長い名前", "if_closed": "after"},
]


@pytest.mark.parametrize("zoom", CalendarZoom)
def test_a_small_screen_has_a_legend(zoom):
    legend = drawn(prediction(exchange="XNYS", **NOVEMBER), "2026-11-26", SMALL_SCREEN, zoom=zoom)[-1]
    assert legend.startswith(" ● run  ━ window  ◆ logical date")
    assert "✕ XNYS closed" in legend


def test_the_legend_names_only_what_is_on_the_page():
    assert drawn(prediction("@daily", **NOVEMBER), "2026-11-26", SMALL_SCREEN)[-1] == " ● run  ◆ logical date"


@pytest.mark.slow
@pytest.mark.parametrize("block", range(2 * ROUNDS))
def test_any_schedule_fits_any_room_after_any_moves(block):
    steps = [moves.step_run, moves.step_row, moves.step_page, moves.scroll, moves.to_edge]
    others = [
        moves.next_zoom,
        moves.next_display_zone,
        moves.to_now,
        lambda view: moves.set_trigger(view, ManualTrigger(view.at)),
    ]
    others += [lambda view: moves.go_to(view, "1970-01-01"), lambda view: moves.go_to(view, "2199-12-31 23:59")]
    for seed in range(block * 8, block * 8 + 8):
        rng = random.Random(seed)
        stated = random_settings(seed) if seed % 4 else {"tz": rng.choice(ZONES), **NOVEMBER, **rng.choice(BUSINESS)}
        room, inspector = PaneSize(rng.randrange(20, 140), rng.randrange(1, 60)), PaneSize(rng.randrange(36, 120), 30)
        second = rng.choice([None, prediction(exchange="XNYS", tz=stated["tz"], builtin_bounds=True)])
        view = moves.initial_view(prediction(**stated), second, ExplorerTarget())
        view = replace(view, calendar_size=room, inspector_size=inspector, zoom=rng.choice(list(CalendarZoom)))
        for _ in range(12):
            view = rng.choice(steps)(view, rng.choice([-1, 1])) if rng.random() < 0.6 else rng.choice(others)(view)
            page, report = lay_out(view), inspector_text(view)
            uncached = Prediction(view.prediction.settings, view.prediction.timeline)
            assert lay_out(replace(view, prediction=uncached)) == page, stated
            view = replace(view, top=page.top)
            assert len(page.lines) == room.height, stated
            assert 0 < max(cell_len(text_of(line)) for line in report.lines) <= inspector.width, stated
            if view.zoom is not CalendarZoom.YEAR or room.width >= 44:
                assert max(cell_len(text_of(line)) for line in page.lines) <= room.width, stated
