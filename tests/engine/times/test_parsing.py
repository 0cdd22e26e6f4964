import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagwhen.engine.calendars.cutoffs import DailyCutoff
from dagwhen.engine.calendars.exchanges import exchange_code
from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.times.formatting import editable_text, exact_text
from dagwhen.engine.times.instants import HORIZON
from dagwhen.engine.times.parsing import parse_duration, parse_instant, parse_instants
from dagwhen.engine.times.zone_names import parse_zone
from dagwhen.engine.times.zones import zone_named
from tests.support import CLOCK, NEW_YORK, ZONES, at

ZONE = zone_named(NEW_YORK)
FRIDAY_NOON = at("2026-11-27T17:00Z")


def read(text, **options):
    return parse_instant(text, ZONE, FRIDAY_NOON, **options)


SPELLINGS = """
    2026-11-28 10:00 | 2026-11-28T15:00Z | 2026-11-28t15:00:00.000z | 2026-11-28 10:00:00-05:00
    2026-11-28T10:00-0500 | 2026-11-28 10:00:00 -05 | 20261128T150000Z | 2026-11-28T10 | 2026-11-28_10:00
    2026-11-28 15:00 UTC | 2026-11-28 15:00 gmt | 2026-11-28 18:00 UTC+3 | 2026-11-28 20:30 +05:30
    2026-11-28 10:00 −05:00 | 2026-11-28 15:00 europe/london | 2026-11-28T16:00+01:00[Europe/Zurich]
    2026-11-28 10:00 (EST) | 2026-11-29 00:00 Tokyo | 2026-11-28 10:00 Etc/GMT+5 | 28 Nov 2026 10:00
    Nov 28, 2026 10am | November 28th, 2026 at 10:00 a.m. | 28-Nov-26 10:00 | 10am 28 Nov
    28 Sept 2026 10:00 +61d1h | 2026/11/28 10:00 | 28.11.2026 10:00 | 11/28/2026 10:00 AM | 28/11/26 10.00am
    10:00 28-11-2026 | 28. November 2026, 10:00 | Sat, 28 Nov 2026 15:00:00 GMT | Sat Nov 28 10:00:00 EST 2026
    Sat 28 Nov 10:00 EST | 28 novembre 2026 10:00 | 1795878000 | 1795878000000 | @1795878000
    manual__2026-11-28T15:00:00+00:00 | manual__2026-11-28T15:00:00+00:00_aB3dE9xZ | tomorrow 10:00
    Tomorrow at 10 AM | saturday 10:00 | next sat 10am | +22h | now+22h | now + 21h 60m | in 22 hours | '+22 hours'
"""


@pytest.mark.parametrize("text", re.split(r" \| |\n +", SPELLINGS.strip()))
def test_spellings_of_one_instant(text):
    assert read(text) == at("2026-11-28T15:00Z")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-11-28", "2026-11-28T00:00-05:00"),
        ("202611281000", "2026-11-28T10:00-05:00"),
        ("20261128-14:30:00.123", "2026-11-28T14:30:00.123-05:00"),
        ("20261128", "2026-11-28T00:00-05:00"),
        ("2026-11-28 UTC", "2026-11-28T00:00Z"),
        ("friday", "2026-11-27T00:00-05:00"),
        ("last friday", "2026-11-20T00:00-05:00"),
        ("3 Jan", "2027-01-03T00:00-05:00"),
        ("noon", "2026-11-27T12:00-05:00"),
        ("12am", "2026-11-27T00:00-05:00"),
        ("2 days ago", "2026-11-25T12:00-05:00"),
        ("today 00:00 UTC -2d", "2026-11-25T00:00Z"),
        ("Fri 03/04/2026", "2026-04-03T00:00-04:00"),
        ("2026-11-01 01:30 EDT", "2026-11-01T01:30-04:00"),
        ("2026-11-01 01:30 EST", "2026-11-01T01:30-05:00"),
        ("manual__2026-11-28T15:00:00.123456+00:00", "2026-11-28T15:00:00.123456Z"),
    ],
)
def test_other_instants(text, expected):
    assert read(text) == at(expected)


def test_a_bare_date_can_stand_for_its_whole_day():
    assert read("2026-11-01", whole_day=True) == at("2026-11-02T00:00-05:00") - 1
    assert read("2026-11-01 00:00", whole_day=True) == at("2026-11-01T00:00-04:00")


def test_a_day_with_no_midnight_starts_when_it_can():
    assert parse_instant("2026-09-06", zone_named("America/Santiago"), CLOCK) == at("2026-09-06T01:00-03:00")


def test_a_list_keeps_the_commas_inside_a_date():
    assert parse_instants("Sat, Nov 28, 2026, 10am, 2026-11-28 10:00", ZONE, CLOCK) == [at("2026-11-28T15:00Z")] * 2


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("03/04/2026", "2026-04-03 or 2026-03-04"),
        ("2026-03-08 02:30", "clocks skip 02:30"),
        ("2026-11-01 01:30", "01:30:00-04:00 or 2026-11-01T01:30:00-05:00"),
        ("2026-07-01 10:00 EST", "then is EDT"),
        ("2026-07-01 10:00 IST", "name or offset"),
        ("2026-11-28 10:00 +01:00 Tokyo", "Asia/Tokyo does not have"),
        ("2026-11-28 10:00 -05:00 nonsense", "not a time zone"),
        ("2026-02-30", "not a real date"),
        ("Mon 28 Nov 2026", "weekday"),
        ("2026-11-28 25:00", "time of day"),
        ("2026-11-28 13pm", "1 to 12"),
        ("2300-01-01", "2199"),
        ("1969-01-01", "1970"),
        *(
            (text, "not a date or time")
            for text in ("1230", "Nov 2026", "P1D", "soon", "", "2026", "2026-11-28 10:00 11:00")
        ),
    ],
)
def test_an_instant_is_never_guessed(text, says):
    with pytest.raises(InputError, match=says):
        read(text)


@given(st.integers(10**11, HORIZON - 10**11), st.sampled_from(ZONES), st.sampled_from([1, 10**6, 1800 * 10**6]))
def test_written_instants_read_back(instant, name, grain):
    instant, zone = instant - instant % grain, zone_named(name)
    for write in (exact_text, editable_text):
        assert parse_instant(write(instant, zone), zone, CLOCK) == instant


@pytest.mark.parametrize(
    ("parse", "text", "expected"),
    [
        *((parse_duration, text, "1d") for text in ("24h", "1 day", "P1D", "pt24h", "1440 minutes", "1 day, 0:00:00")),
        *(
            (parse_duration, text, "1h30m")
            for text in ("90m", "1.5h", "1h 30m", "1 hour and 30 mins", "PT1H30M", "01:30:00")
        ),
        *((parse_duration, text, "14mo7d") for text in ("1y2mo1w", "P1Y2M7D")),
        *((DailyCutoff.parse, text, "18:00") for text in ("6pm", "6 PM", "18", "1800", "18.00", "18h", "18:00:00")),
        (DailyCutoff.parse, "Market + 30 min", "market+30m"),
        (DailyCutoff.parse, "market-1h", "market-1h"),
        *(
            (lambda text: parse_zone(text).name, text, NEW_YORK)
            for text in ("america/new_york", "New York", "AMERICA/NEW YORK")
        ),
        (lambda text: parse_zone(text).name, "utc+5:30", "+05:30"),
        *((exchange_code, text, "XNYS") for text in ("xnys", "Nyse", " NASDAQ ")),
    ],
)
def test_other_values(parse, text, expected):
    assert str(parse(text)) == expected


@pytest.mark.parametrize(
    ("parse", "text", "says"),
    [
        (parse_duration, "1M", "minutes or months"),
        (parse_duration, "5", "not a length"),
        (parse_duration, "-1d", "not a length"),
        (parse_duration, "0.5s", "whole number"),
        (parse_duration, "999y", "100 years"),
        (DailyCutoff.parse, "market+2d", "under 24h"),
        (parse_zone, "America/New_Yrok", "Did you mean America/New_York"),
        (parse_zone, "America", "region"),
        (parse_zone, "../etc/passwd", "not a time zone"),
        (exchange_code, "XNSY", "Did you mean XNYS"),
    ],
)
def test_other_refusals(parse, text, says):
    with pytest.raises(InputError, match=says):
        parse(text)


PIECES = [
    *[
        "0",
        "1",
        "7",
        "12",
        "28",
        "31",
        "60",
        "2026",
        "9999",
        "0001",
        "99999999999",
        "-",
        "+",
        ":",
        "/",
        ".",
        ",",
        ";",
        "*",
        "#",
        "?",
        "@",
        "T",
        "Z",
        "P",
        "am",
        "h",
        "d",
        "mo",
        "L",
        "W",
        "nov",
        "sat",
        "now",
        "utc",
        "market",
    ],
    *(
        " ",
        " ",
        "\n",
        "\x00",
        "\x1b[2J",
        "[/x]",
        "٣",
        "²",
        "\ud800",
        "Europe/",
        "scheduled__",
        "2026-11-28",
        "10:00",
        "* * * ",
    ),
]
JUNK = st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


@pytest.mark.slow
@pytest.mark.parametrize("key", FIELDS)
@given(text=JUNK)
def test_junk_gives_a_schedule_or_a_clear_refusal(key, text):
    kind = {"events": "2027-01-01"} if key == "restrict_to_events" else {"cron": "@daily"}
    kind = {"holidays": "2027-01-01"} if key in ("close", "builtin_bounds") else kind
    refusal = None
    try:
        schedule = Prediction.of(
            ScheduleSpec({**({} if key in ("every", "events", "exchange", "holidays") else kind), key: text}), CLOCK
        )
        assert schedule.description
        assert all(run.start <= run.end for run in schedule.timeline.runs(1, 3))
    except InputError as error:
        refusal = error
    assert refusal is None or (refusal.key in FIELDS and not re.search("[\x00-\x1f\ud800]", str(refusal)))


@given(
    st.from_regex(r"(19[67]|20[29]|21[09]|220)[0-9]-[01][0-2]-[0-3][019]T[0-2][0-4]:[056]0(:[056]9)?", fullmatch=True),
    st.sampled_from(["Z", "+00:00", "-05:00", "+13:45", "+14:00", "-19:00", "+05:60"]),
)
def test_the_short_way_for_iso_gives_what_the_long_way_gives(wall, offset):
    def outcome(text):
        try:
            return read(text)
        except InputError as error:
            return str(error).removeprefix(f"'{text}'")

    assert outcome(wall + offset) == outcome(wall.replace("T", " ") + offset)
