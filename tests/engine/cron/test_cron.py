import random
from datetime import datetime

import pytest
from croniter import croniter

from dagwhen.engine.cron.description import describe_cron
from dagwhen.engine.cron.expression import parse_cron, parse_crons
from dagwhen.engine.cron.wall_clock import wall_ticks
from dagwhen.engine.errors import InputError
from tests.support import random_cron


@pytest.mark.parametrize(
    ("cron", "english"),
    [
        ("@daily", "at 00:00 every day"),
        ("* * * * *", "every minute"),
        ("*/15 9-16 * * 1-5", "every 15 minutes from 09:00 to 16:45 on Monday to Friday"),
        ("30 9-16 * * *", "every hour from 09:30 to 16:30 every day"),
        ("15 */2 * * *", "every 2 hours from 00:15 to 22:15 every day"),
        ("*/45 * * * *", "at minutes 0 and 45 of every hour"),
        ("*/90 * * * *", "at minute 0 of every hour"),
        ("0 5-5 * * *", "at minute 0 of every hour"),
        ("*/30 22-2 * * *", "every 30 minutes in hours 0 to 2, 22 and 23 every day"),
        ("0 10 1-7 * 1", "at 10:00 on days 1 to 7 of the month and also on every Monday"),
        ("0 0 * * 1-5#2", "at 00:00 on the second Monday, Tuesday, Wednesday, Thursday and Friday of the month"),
        ("0 0 13 * fri#2", "at 00:00 on day 13 of the month when that is the second Friday of the month"),
        ("0 0 * * L5", "at 00:00 on the last Friday of the month"),
        ("0 0 15W * *", "at 00:00 on the weekday nearest to day 15 of the month"),
        ("0 0 1,L * *", "at 00:00 on day 1 and the last day of the month"),
        ("0 0 * * FRI-MON", "at 00:00 on Monday and Friday to Sunday"),
        ("@quarterly", "at 00:00 on day 1 of the month, in January, April, July and October"),
        ("0 0 12 * * 30", "at 00:00:30 on day 12 of the month"),
        ("* * * * * */10", "every 10 seconds"),
        ("5 * * * * *", "every second of minute 5 of every hour"),
        ("0 0 1 1 * 0 2030", "at 00:00 on day 1 of the month, in January, in 2030"),
        ("0 0 30 2 *", "never, since no date is day 30 of the month, in February"),
    ],
)
def test_english(cron, english):
    assert describe_cron(parse_cron(cron)) == english


def test_crons_that_read_the_same_fire_the_same():
    rng, meanings = random.Random(0), {}
    for text in {random_cron(rng) for _ in range(4000)}:
        ticks = wall_ticks(parse_cron(text))
        firing = hash((tuple(ticks.times), tuple(ticks.days(2026) + ticks.days(2028))))
        first, earlier = meanings.setdefault(describe_cron(parse_cron(text)), (firing, text))
        assert first == firing, (earlier, text)


@pytest.mark.parametrize(
    ("cron", "says"),
    [
        ("60 * * * *", "minute field is '60'"),
        ("0 24 * * *", "hour field is '24'"),
        ("0 0 * * 5L", "Write L5"),
        ("0 0 LW * *", "Quartz"),
        ("0 0 * * monday", "as in MON"),
        ("H * * * *", "Jenkins"),
        ("R * * * *", "random"),
        ("0 R(1-5) * * *", "random"),
        ("*/0 * * * *", "step cannot be 0"),
        ("0 6 * *", "has 4"),
        ("0 0 12 * * ?", "sixth field"),
        ("@dayly", "Did you mean @daily"),
        ("0\u00a06 * * *", "U\\+00A0"),
        ("0," * 500 + "0 * * * *", "1,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_cause(cron, says):
    with pytest.raises(InputError, match=says):
        parse_cron(cron)


@pytest.mark.parametrize("typed", [" 0  6\u00a0* * 1,2 ", "'0 6 * * 1,2'", "“0 6 * * 1, 2”", "\ufeff0\t6 * * 1,2\n"])
def test_typed_crons_are_tidied(typed):
    assert [cron.text for cron in parse_crons(typed)] == ["0 6 * * 1,2"]


@pytest.mark.parametrize(
    "days", ["* * 1-5", "* * FRI-MON", "* * 5-5", "* * 7", "* * L5", "31 * *", "L * *", "*/9 * *", "1W * *"]
)
def test_the_days_of_every_shape_of_month_are_croniters(days):
    midnights = croniter(f"0 0 {days}", datetime(2000, 12, 31, 12))
    ours = [day for year in range(2001, 2029) for day in wall_ticks(parse_cron(f"0 0 {days}")).days(year)]
    assert ours == [(midnights.get_next(datetime) - datetime(1970, 1, 1)).days for _ in ours]
    assert midnights.get_next(datetime).year == 2029
