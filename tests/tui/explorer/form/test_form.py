import pytest
from textual import events

from dagwhen.engine.settings.kinds.cron import CronKind
from dagwhen.tui.explorer.form.draft import OFFERED_KINDS
from tests.driving import explorer
from tests.support import at

SIX = {"cron": "0 6 * * *", "start": "2026-11-01", "catchup": "true", "now": "2026-11-03 12:00"}


def labels(app):
    return [row.label for row in app.form.rows]


async def test_editing_is_live_and_keeps_the_cursors_place():
    async with explorer(**SIX) as app:
        await app.press("down", "e", "home", "3")  # Focusing has not selected the text.
        assert app.run_id == "scheduled__2026-11-11T06:30:00+00:00"
        assert "Runs at 06:30 every day" in app.screen
        assert app.view.at == at("2026-11-11T06:00Z")


async def test_a_bad_value_shows_its_cause_under_the_field_and_loses_nothing():
    async with explorer(**SIX) as app:
        calendar = app.calendar.text
        await app.edit("tz", "a[/x]b")
        lines = app.form.sheet.text.splitlines()
        assert lines[lines.index("Zone     a[/x]b") + 1].startswith("✖ 'a[/x]b' is not a time")
        assert app.calendar.text == calendar
        await app.press("escape", "e")
        assert app.form.editor.value == "a[/x]b"
        await app.type("")
        assert "✖" not in app.form.sheet.text


async def test_each_kind_shows_its_own_fields_and_values_come_back():
    async with explorer(**SIX, interval="2h") as app:
        await app.focus_field("kind")
        for kind, field in zip(
            list(OFFERED_KINDS.values())[1:], ("Every", "Exchange", "Events", "Time zone", "Time zone"), strict=True
        ):
            await app.press("right")
            assert (type(app.view.forecast.settings.kind), labels(app)[1]) == (kind, field)
        await app.press("right")
        assert (type(app.view.forecast.settings.kind), app.view.forecast.source.stated) == (
            CronKind,
            SIX | {"interval": "2h"},
        )


async def test_choices_cycle_and_ignore_letters():
    async with explorer(**SIX) as app:
        await app.press("e", "tab", "q", "space")
        assert (app.view.forecast.settings.kind.reading, "Looks back" in labels(app)) == ("interval", False)
        await app.focus_field("catchup")
        await app.press("left")
        assert app.view.forecast.settings.restriction.catchup is False


async def test_emptying_the_cron_asks_for_one():
    async with explorer(**SIX) as app:
        await app.edit("cron", "")
        assert ("Fill in Cron" in app.screen, labels(app)[1]) == (True, "Cron")


@pytest.mark.parametrize(
    ("key", "typed", "completed"), [("tz", "europe/zur", "Europe/Zurich"), ("against", "xlo", "XLON")]
)
async def test_completion(key, typed, completed):
    async with explorer(**SIX) as app:
        await app.edit(key, typed)
        await app.press("right")
        assert (app.form.editor.value, app.main.editing.error) == (completed, None)


async def test_tab_goes_round_the_panes_and_the_fields():
    async with explorer(**SIX) as app:
        await app.press("tab")
        assert app.app.focused is app.main.panes.inspector
        await app.press("tab", "tab")
        assert app.form.editor.row.key == "cron"
        await app.press("shift+tab", "shift+tab")
        assert app.app.focused is app.calendar


async def test_a_bad_flag_that_shows_up_late_ends_the_app_with_the_refusal():
    async with explorer(exchange="XNSY") as app:
        pass
    assert (app.app.return_value.key, "Did you mean XNYS" in str(app.app.return_value)) == ("exchange", True)


async def test_a_pasted_column_becomes_a_list():
    async with explorer(exchange="XNYS") as app:
        await app.focus_field("holidays")
        app.app.post_message(events.Paste("2026-12-29\r\n2026-12-30\r\n"))
        await app.settle()
        assert len(app.view.forecast.settings.kind.trading_days.holidays) == 2


@pytest.mark.parametrize(
    ("burst", "says"), [("g9 Nov 10:00", "= Mon 9 Nov 2026 10:00"), ("mmonday", "= Mon 9 Nov"), ("e,3", "* * *,3")]
)
async def test_keys_that_come_in_one_burst_reach_the_box_that_the_first_opens(burst, says):
    async with explorer(**SIX) as app:
        await app.burst(*burst)
        assert says in app.screen


@pytest.mark.parametrize("opener", ["e", "g"])
async def test_editing_keys_keep_their_place_in_a_burst_of_typing(opener):
    async with explorer(cron="@daily") as app:
        await app.press(opener)
        await app.burst("end", "ctrl+u", *"dax", "backspace", *"ly", "left", "left", "i", "home", "@")
        assert app.app.focused.value == "@daily"


async def test_a_burst_fills_the_route_dialog_in_order():
    async with explorer(**SIX) as app:
        await app.press("m", "enter", "v")
        await app.burst("right", "tab", *"2026-11-25 18:00", "enter")
        trigger = app.view.trigger
        assert (trigger.via, trigger.logical_date) == ("cli", at("2026-11-25T18:00Z"))
