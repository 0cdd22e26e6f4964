"""The form that edits a schedule."""

import pytest
from textual import events

from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.explorer.draft import OFFERED_KINDS, Draft
from dagwhen.tui.explorer.form_layout import form_rows
from tests.driving import explorer
from tests.support import NEW_YORK, at

SIX = {"cron": "0 6 * * *", "start": "2026-11-01", "catchup": "true", "now": "2026-11-03 12:00"}


def keys(app):
    return [row.key for row in app.form.rows]


def stated(app):
    return app.view.prediction.spec.stated


async def test_typing_replaces_a_value_and_an_arrow_key_keeps_it():
    async with explorer(**SIX) as app:
        await app.burst("down", "e", "home", "3")
        assert (app.run_id, app.view.at) == ("scheduled__2026-11-11T06:30:00+00:00", at("2026-11-11T06:30Z"))
        await app.burst("down", "up", *"@daily", "enter")
        assert (stated(app)["cron"], app.app.focused) == ("@daily", app.calendar)


async def test_a_bad_value_shows_its_cause_under_the_field_and_loses_nothing():
    async with explorer(**SIX) as app:
        calendar = app.calendar.text
        await app.edit("tz", "a[/x]b")
        lines = app.form.lines_view.text.splitlines()
        (y,) = (y for y, line in enumerate(lines) if line.startswith("Time zone     a[/x]b"))
        assert (lines[y + 1].startswith("✖ 'a[/x]b' is not a time"), app.calendar.text) == (True, calendar)
        await app.press("escape", "e")
        assert app.form.editor.value == "a[/x]b"
        await app.press("backspace")
        assert "✖" not in app.form.lines_view.text


async def test_fields_are_grouped_and_explained_and_the_rare_ones_folded():
    async with explorer(**SIX, run_within="2h") as app:
        await app.press("e")
        headings = [line.rstrip("─ ") for line in app.form.lines_view.text.splitlines() if line.endswith("─")]
        assert headings == ["When", "Window", "DAG", "Timing", "What if"]
        assert ("(--cron)" in app.screen, "run_within" in keys(app), "last_run" in keys(app)) == (True, True, False)
        await app.press("up", "up", "enter")
        assert ("last_run" in keys(app), "Fewer settings" in app.screen) == (True, True)


async def test_each_kind_works_at_once_and_values_come_back():
    async with explorer(**SIX, interval="2h") as app:
        await app.focus_field("kind")
        first, *others = OFFERED_KINDS.values()
        for kind in (*others, first):
            await app.press("right")
            assert (type(app.view.prediction.settings.kind), app.main.controller.error) == (kind, None)
        assert stated(app) == SIX | {"interval": "2h", "tz": NEW_YORK}


async def test_a_click_on_kind_opens_its_list_and_another_kind_keeps_the_zone():
    async with explorer("thanksgiving") as app:
        await app.click_on("Business days")
        assert ("Calendar cron" in app.screen, app.main.controller.state.first.is_edited) == (True, False)
        await app.burst(*"cron", "enter")
        assert (app.view.prediction.settings.kind.label, app.view.prediction.zone.name) == ("Cron", NEW_YORK)


async def test_a_choice_is_changed_by_an_arrow_key_or_from_its_list():
    async with explorer(**SIX) as app:
        await app.focus_field("reading")
        await app.press("enter", "down", "enter")
        assert (stated(app)["reading"], "interval" in keys(app)) == ("interval", False)
        await app.focus_field("catchup")
        await app.press("left")
        assert stated(app)["catchup"] == "false"
        await app.press("y", "enter")
        assert stated(app)["catchup"] == "true"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "typed", "chosen"),
    [
        ("tz", "zürich", "Europe/Zurich"),
        ("tz", "+05:30", "+05:30"),
        ("tz", "india", "Asia/Kolkata"),
        ("tz", "mumbai", "Asia/Kolkata"),
        ("exchange", "london", "XLON"),
        ("exchange", "new york", "XNYS"),
        ("country", "japan", "JP"),
        ("country", "united states", "US"),
        ("country", "paris", "FR"),
    ],
)
async def test_long_lists_are_searched_by_city_or_name(key, typed, chosen):
    async with explorer(exchange="XTKS", tz="UTC") as app:
        await app.edit(key, typed)
        assert (stated(app)[key], app.form.editor.value) == (chosen, chosen)


async def test_a_country_whose_regions_differ_asks_for_one():
    async with explorer(exchange="XTKS", tz="UTC") as app:
        await app.edit("country", "uk")
        assert (app.form.editor.value, "country" in stated(app)) == ("GB", False)
        assert "GB-ENG" in app.form.lines_view.text


async def test_emptying_the_cron_asks_for_one():
    async with explorer(**SIX) as app:
        await app.edit("cron", "")
        assert ("Fill in Cron" in app.screen, keys(app)[1]) == (True, "cron")


async def test_every_change_is_undone_and_redone():
    async with explorer(**SIX) as app:

        def state():
            return stated(app), app.view.second and app.view.second.spec.stated

        states = [state()]
        for change in (
            ["r"],
            ["e", *"5 7 * * *"],
            ["up", "right"],
            ["escape", "c"],
            ["e", "right", "down", "down", *"3h"],
        ):
            await app.burst(*change)
            states.append(state())
        assert all(states.count(each) == 1 for each in states)
        for key, expected in [
            *(("ctrl+z", each) for each in states[-2::-1]),
            *(("ctrl+y", each) for each in states[1:]),
        ]:
            await app.press(key)
            assert state() == expected
        await app.press("ctrl+z", "escape", "c", "ctrl+y")
        assert "nothing to redo" in app.inspector


async def test_undoing_leads_back_to_the_run_that_the_cursor_was_on():
    async with explorer(**SIX) as app:
        before = app.run_id
        await app.edit("cron", "0 5 * * 6")
        assert (app.run_id, app.view.at) == ("scheduled__2026-11-07T05:00:00+00:00", at("2026-11-07T05:00Z"))
        await app.press("ctrl+z")
        assert app.run_id == before


async def test_a_form_that_does_not_fit_counts_the_fields_out_of_sight():
    async with explorer("thanksgiving", size=(80, 24)) as app:
        await app.press("e")
        shown = sum(
            line.startswith(row.label) for row in app.form.rows for line in app.form.lines_view.text.splitlines()
        )
        assert (f"↓ {len(keys(app)) - shown} more" in app.screen, "↑" in app.form.lines_view.text) == (True, False)
        await app.press("up", "up")
        assert ("↓" in app.form.lines_view.text, "↑" in app.form.lines_view.text) == (False, True)


@pytest.mark.parametrize("size", [(120, 36), (200, 60)])
async def test_tab_goes_round_the_panes(size):
    async with explorer(size=size, **SIX) as app:
        await app.press("tab")
        assert app.app.focused is app.main.panes.inspector
        await app.press("tab", "tab")
        assert app.form.editor.row.key == "tz"
        await app.press("escape", "shift+tab")
        assert app.form.editor.row.key == "cron"


async def test_a_bad_flag_that_shows_up_late_ends_the_app_with_the_refusal():
    async with explorer(exchange="XNSY") as app:
        pass
    assert (app.app.return_value.key, "Did you mean XNYS" in str(app.app.return_value)) == ("exchange", True)


async def test_a_pasted_column_becomes_a_list():
    async with explorer(exchange="XNYS") as app:
        await app.focus_field("holidays")
        app.app.post_message(events.Paste("2026-12-29\r\n2026-12-30\r\n"))
        await app.settle()
        assert len(app.view.prediction.settings.kind.business_days.holidays) == 2


@pytest.mark.parametrize(("stated", "zone"), [({"exchange": "XTKS"}, "the calendar's"), ({"cron": "@daily"}, "UTC")])
def test_while_a_calendar_loads_its_zone_is_not_said_to_be_utc(stated, zone):
    rows = form_rows(Draft.of(ScheduleSpec(stated)), None, None, show_all=False, kept=set())
    assert [row.default for row in rows if row.key == "tz"] == [zone]


@pytest.mark.parametrize(
    ("key", "value", "typed"),
    [("delay", "2h", "none"), ("end", "2027-01-01", "None"), ("on", "last of month", "every open day")],
)
async def test_a_field_accepts_what_it_shows_when_it_is_empty(key, value, typed):
    async with explorer(exchange="XNYS", now="2026-11-03", **{key: value}) as app:
        await app.edit(key, typed)
        assert (app.main.controller.error, key in stated(app)) == (None, False)


async def test_typing_a_default_value_still_states_it():
    async with explorer(exchange="XNYS") as app:
        await app.edit("tz", "UTC")
        assert app.view.prediction.zone.name == "UTC"


async def test_at_80_columns_a_fields_help_takes_one_line_under_the_form():
    async with explorer("thanksgiving", size=(80, 24)) as app:
        await app.focus_field("start")
        assert app.screen.splitlines()[-2] == app.form.field_help
        assert "(--start)" not in app.form.lines_view.text
        await app.press("escape")
        assert "(--start)" not in app.screen
