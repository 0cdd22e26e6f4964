"""A country whose nationwide holidays are nobody's calendar must be typed with a region."""

import pytest

from dagwhen.engine.calendars.countries import needs_region
from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.as_text import flags_for
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.explorer.draft import Draft
from tests.support import run_command

EASTER = ("--start", "2026-04-02", "--catchup", "-n", "1", "--now", "2026-06-01", "--format", "json")


@pytest.mark.parametrize(
    ("code", "needed"),
    [("GB", True), ("CH", True), ("AU", True), ("GB-ENG", False), ("US", False), ("FR", False), ("JP", False)],
)
def test_which_countries_need_a_region(code, needed):
    assert needs_region(code) is needed


@pytest.mark.parametrize(
    "arguments",
    [
        ("runs", "--country", "GB"),
        ("runs", "--country", "jp, united kingdom"),
        ("compare", "--country", "JP", "--with", "country=UK"),
    ],
)
def test_a_flag_asks_for_the_region(arguments):
    result = run_command(*arguments)
    assert (result.status, "GB-ENG (England)" in result.err, "GB-common" in result.err) == (2, True, True)


def test_a_file_keeps_its_meaning_and_the_flags_for_it_agree(folder):
    folder({"old.toml": '[[schedule]]\ncountry = "GB"\n'})
    sources = [["old.toml"], flags_for({"country": "GB"}), ["--country", "GB-ENG"]]
    days = [run_command("runs", *source, *EASTER).json[0]["trade_date"] for source in sources]
    assert days == ["2026-04-06", "2026-04-06", "2026-04-07"]


def test_the_form_asks_only_about_what_was_typed():
    assert Draft.of(ScheduleSpec({"country": "GB"})).with_value("close", "17:00").spec().stated["country"] == "GB"
    with pytest.raises(InputError, match="GB-SCT") as raised:
        Draft.of(ScheduleSpec({"country": "JP"})).with_value("country", "GB").spec()
    assert raised.value.key == "country"


def test_the_forms_list_keeps_the_choice_of_nationwide_holidays():
    assert FIELDS["country"].lookup("uk-common") == "GB-common"


def test_calendars_suggests_only_what_the_flag_accepts():
    assert "--country takes GB-ENG (England, United Kingdom), " in run_command("calendars", "united kingdom").err
