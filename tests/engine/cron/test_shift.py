"""Moving a cron by whole hours."""

from datetime import datetime, timedelta

import pytest
from croniter import croniter

from dagwhen.engine.cron.expression import parse_cron
from dagwhen.engine.cron.shift import shifted_cron
from dagwhen.engine.errors import InputError


def ticks(cron, start):
    following = croniter(" ".join(cron.fields), start)
    return [following.get_next(datetime) for _ in range(60)]


@pytest.mark.parametrize(
    ("text", "hours", "expected"),
    [
        ("@daily", 1, "0 1 * * *"),
        ("@daily", -1, "0 23 * * *"),
        ("15 */3 * * *", 1, "15 1-22/3 * * *"),
        ("*/10 9-17 * * MON-FRI", -1, "*/10 8-16 * * MON-FRI"),
        ("0 23 * * 1-5", 1, "0 0 * * 2-6"),
        ("@weekly", -1, "0 23 * * 6"),
        ("0 6,23 * * *", 1, "0 0,7 * * *"),
        ("0 6 L * * 30", 1, "0 7 L * * 30"),
    ],
)
def test_every_tick_moves_by_as_much(text, hours, expected):
    old, start, shift = parse_cron(text), datetime(2026, 1, 1), timedelta(hours=hours)
    new = shifted_cron(old, hours)
    assert new.text == expected
    assert ticks(new, start + shift) == [tick + shift for tick in ticks(old, start)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("@monthly", "another day"),
        ("0 0,12 * * 1", "another day"),
        ("0 0 * * 1#2", "another day"),
        ("@hourly", "every hour"),
    ],
)
def test_a_shift_that_no_cron_can_say_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        shifted_cron(parse_cron(text), -1)
