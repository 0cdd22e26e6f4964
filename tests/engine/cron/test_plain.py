import itertools
import random
from datetime import datetime, timedelta

import pytest
from croniter import croniter

from dagwhen.engine.cron.expression import DAY_FIELD, FIELD_VALUES, WEEKDAY_FIELD, expand_plain, parse_cron
from dagwhen.engine.cron.wall_clock import wall_ticks
from dagwhen.engine.times.instants import date_of


def plain_fields(index):
    """Every single term that is taken, and lists of them."""
    numbers = [*map(str, range(62)), "00", "05", "sun", "MON", "Tue", "wed", "thu", "FRI", "sat"]
    terms = [*numbers, *(f"*/{each}" for each in numbers), *map("-".join, itertools.product(numbers, repeat=2))]
    terms = [each for each in terms if expand_plain(each, FIELD_VALUES[index])]
    draw = random.Random(index)
    lists = [",".join(draw.choices(terms, k=draw.randint(2, 4))) for _ in range(200)]
    return [*terms, *(each for each in lists if expand_plain(each, FIELD_VALUES[index]))]


def with_field(index, text, others):
    return " ".join([*others[:index], text, *others[index + 1 :]])


@pytest.mark.parametrize("others", ["*****", "11111"])
@pytest.mark.parametrize("index", range(5))
def test_each_plain_field_is_expanded_as_croniter_expands_it(index, others):
    fields = plain_fields(index)
    assert len(fields) > 100
    for text in (with_field(index, each, others) for each in fields):
        ours, theirs = parse_cron(text), croniter(text)
        assert (ours.fields, ours.expanded) == (tuple(theirs.expressions), tuple(map(tuple, theirs.expanded))), text


@pytest.mark.parametrize("index", [DAY_FIELD, WEEKDAY_FIELD])
def test_plain_days_are_those_on_which_croniter_fires(index):
    for field in random.Random(0).sample(plain_fields(index), 40):
        text = with_field(index, field, "00***")
        days = [date_of(day) for day in wall_ticks(parse_cron(text)).days(2028)]
        ticks = croniter(text, datetime(2028, 1, 1) - timedelta(seconds=1)).all_next(datetime)
        assert days == [tick.date() for tick in itertools.takewhile(lambda tick: tick.year == 2028, ticks)], text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "7",
        "0-6",
        "*/1",
        "*/0",
        "5-5",
        "5-1",
        "1-5/2",
        "1/2",
        "monday",
        "*/mon",
        "sat-sun",
        "*,1",
        "1,",
        "-1",
        "1-2-3",
        "*/1-2",
        "٣",
    ],
)
def test_anything_odd_is_left_to_croniter(text):
    assert expand_plain(text, FIELD_VALUES[WEEKDAY_FIELD]) is None
