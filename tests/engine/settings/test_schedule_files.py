from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.as_text import portable_values
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.schedule_file import WouldReplace, read_schedule_file, save_schedules, version_for
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.instants import DAY, MINUTE
from tests.support import CLOCK, first_runs, prediction, random_settings

VERSION_1 = Path(__file__).with_name("schedules_version_1.toml")
VERSION_2 = VERSION_1.with_name("schedules_version_2.toml")
DESK = """# The desk's schedules.
version = 1

[[schedule]]
name = "close"  # Do not rename.
exchange = "XNYS"  # New York.
close = 17:30:00

# Kept for comparison.
[[schedule]]
name = "plain"
cron = "@daily"
"""


def test_a_version_1_file_with_every_key_still_opens_whole():
    specs = read_schedule_file(VERSION_1)
    schedules = {spec.name: Prediction.of(spec, CLOCK) for spec in specs}
    assert {name: schedule.run_id(schedule.timeline.run(1))[11:27] for name, schedule in schedules.items()} == {
        "close_of_day": "2026-11-24T21:30",
        "two_crons": "2026-11-10T16:00",
        "monthly": "2026-01-31T00:00",
        "launches": "2027-01-05T09:30",
    }
    assert schedules["close_of_day"].settings.kind.business_days.holiday_name(20_815) == "Stock take"
    assert {version_for(spec.stated) for spec in specs} == {1}


def test_a_version_2_file_with_every_later_key_opens_whole():
    specs = read_schedule_file(VERSION_2)
    schedules = {spec.name: Prediction.of(spec, CLOCK) for spec in specs}
    assert {name: schedule.run_id(schedule.timeline.run(1))[11:27] for name, schedule in schedules.items()} == {
        "month_end": "2027-06-01T11:00",
        "pre_open": "2027-03-30T06:30",
        "intraday": "2027-01-04T02:30",
        "payroll": "2027-12-26T05:00",
    }
    assert {version_for(spec.stated) for spec in specs} == {2}


def test_a_version_3_file_opens_whole_and_the_samples_have_every_key():
    spec, partitioned = read_schedule_file(VERSION_2.with_name("schedules_version_3.toml"))
    settings = Prediction.of(spec, CLOCK).settings
    assert (settings.takes, settings.ready_by, settings.max_active_runs) == (90 * MINUTE, 7 * 60 * MINUTE, 1)
    assert version_for(spec.stated) == version_for(partitioned.stated) == 3
    assert Prediction.of(partitioned, CLOCK).settings.kind.partition_key(CLOCK) == "2026-12-25"
    samples = (*read_schedule_file(VERSION_1), *read_schedule_file(VERSION_2), spec, partitioned)
    assert {key for spec in samples for key in spec.stated} == set(FIELDS)


@pytest.mark.parametrize(
    ("values", "version"),
    [({"exchange": "nyse", "close": "market"}, 1), ({"exchange": "London"}, 2), ({"country": "JP"}, 2)],
)
def test_a_file_is_version_1_until_it_uses_something_later(folder, values, version):
    path = folder({"desk.toml": DESK}) / "desk.toml"
    for each in (path, path.with_name("new.toml")):
        save_schedules(each, {"added": values})
        save_schedules(each, {"another": {"cron": "@daily"}})
        assert f"version = {version}\n" in each.read_text()


def test_a_bom_crlf_and_no_version_are_fine(folder):
    path = folder({"one.toml": b'\xef\xbb\xbf[[schedule]]\r\ncron = "@daily"\r\n'}) / "one.toml"
    assert read_schedule_file(path) == [ScheduleSpec({"cron": "@daily"}, "one", path, 1)]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[[schedule]]\ncron = "@daily"\ncatchupp = true', "'catchupp' is not a setting. Did you mean catchup"),
        ('version = 4\n[[schedule]]\ncron = "@daily"', "version is '4'"),
        ('cron = "@daily"', "'cron' is not a key for the top"),
        ('[schedule]\ncron = "@daily"', "two brackets"),
        ('[[schedule]]\ntimetable = "own.py:Own"', "only a flag"),
        ('[[schedule]]\ntz = ["UTC"]', "single value"),
        (
            '[[schedule]]\nname = "a"\nevery = "1d"\n[[schedule]]\nname = "a"\nevery = "2d"',
            "two schedules are named 'a'",
        ),
        ("[[schedule]]\nholidays = []", "there is no schedule"),
        ('[[schedule]]\ntimezone = "UTC"', "Did you mean tz"),
        ("[[schedule]\n", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_the_file_and_the_cause(folder, text, says):
    with pytest.raises(InputError, match=f"bad.toml: .*{says}"):
        read_schedule_file(folder({"bad.toml": text}) / "bad.toml")


@pytest.mark.parametrize(
    "stated",
    [
        *map(random_settings, range(25)),
        {"cron": "0 6 * * *", "start": "yesterday", "catchup": "yes", "airflow": "2"},
        {"holidays": "Dec 28, 2026 Boxing Day", "close": "5pm"},
        {"events": "tomorrow 10:00", "now": "today"},
    ],
    ids=lambda stated: "",
)
def test_a_saved_schedule_means_the_same_a_week_later(tmp_path, stated):
    schedule = prediction(**{"now": "now"} | stated)
    save_schedules(tmp_path / "saved.toml", {'a "name" [/x]': portable_values(schedule.settings)})
    (spec,) = read_schedule_file(tmp_path / "saved.toml")
    assert spec.name == 'a "name" [/x]'
    assert first_runs(Prediction.of(spec, CLOCK + 7 * DAY), 9) == first_runs(schedule, 9)


def test_a_holiday_file_is_found_from_the_schedule_file(folder, monkeypatch):
    root = folder({"lists/closures.txt": "2026-12-28", "schedules/.keep": ""})
    save_schedules(Path("schedules/desk.toml"), {"desk": {"holidays": "lists/closures.txt"}})
    monkeypatch.chdir(root / "lists")
    (spec,) = read_schedule_file(root / "schedules/desk.toml")
    assert list(Prediction.of(spec, CLOCK).settings.kind.business_days.holidays) == [20_815]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_saving_keeps_comments_and_other_schedules(folder, line_end):
    path = folder({"desk.toml": DESK.replace("\n", line_end).encode()}) / "desk.toml"
    both = {"close": {"exchange": "XLON", "close": "17:30:00"}, "new": {"every": "6h"}}
    assert [each.name for each in save_schedules(path, both, read_schedule_file(path))] == ["close", "new"]
    expected = DESK.replace('"XNYS"', '"XLON"') + '\n[[schedule]]\nname = "new"\nevery = "6h"\n'
    assert path.read_bytes().decode() == expected.replace("\n", line_end)


@pytest.mark.parametrize("content", [DESK, "[tool.other]\n"])
def test_saving_asks_before_replacing_and_again_if_the_file_changes_meanwhile(folder, content):
    path = folder({"desk.toml": content}) / "desk.toml"
    both = {"new": {"every": "2h"}, "plain": {"every": "6h"}}
    with pytest.raises(WouldReplace) as first:
        save_schedules(path, both)
    assert path.read_text() == content
    path.write_text(content + "# Later.\n")
    with pytest.raises(WouldReplace) as second:
        save_schedules(path, both, replacing=first.value.text)
    save_schedules(path, both, replacing=second.value.text)
    assert {each.name: each.stated for each in read_schedule_file(path)}.items() >= both.items()


def test_a_failed_save_loses_nothing(folder):
    root = folder({"desk.toml": DESK})
    with mock.patch("os.fsync", side_effect=OSError(28, "No space left")), pytest.raises(InputError, match="No space"):
        save_schedules(root / "desk.toml", {"new": {"every": "6h"}})
    assert [(path.name, path.read_text()) for path in root.iterdir()] == [("desk.toml", DESK)]


def test_values_are_set_aside_and_come_back():
    spec = ScheduleSpec({"cron": "@daily", "interval": "1d"})
    flipped = spec.changed({"reading": "interval"})
    assert "interval" not in flipped.stated
    trading = flipped.changed({"exchange": "XNYS"})
    assert trading.stated == {"exchange": "XNYS"}
    assert trading.changed({"cron": "@daily", "reading": "trigger"}).stated == {**spec.stated, "reading": "trigger"}


VALUES = st.sampled_from(
    ['"@daily"', '""', "[]", "[[1]]", "{a = 1}", "true", "1e999", "-1", "2026-11-26", "18:00:00", '"\\u001b"']
)


@given(st.lists(st.tuples(st.sampled_from([*FIELDS, "name", "version", "[", ""]), VALUES), max_size=4))
def test_junk_gives_a_schedule_or_a_clear_refusal(tmp_path_factory, pairs):
    path = tmp_path_factory.getbasetemp() / "junk.toml"
    path.write_text("[[schedule]]\n" + "".join(f"{key} = {value}\n" for key, value in pairs))
    try:
        told = Prediction.of(read_schedule_file(path)[0], CLOCK).description
    except InputError as error:
        told = str(error)
    assert told.isprintable()
    assert told.endswith((".", "?"))
