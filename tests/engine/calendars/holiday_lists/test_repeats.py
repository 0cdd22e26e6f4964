import random
from datetime import date, datetime

import pytest
from dateutil.rrule import rrulestr
from icalendar import vRecur

from dagwhen.engine.calendars.holiday_lists.recurrence import RuleExpander

PARTS = {
    "YEARLY": [
        *("", ";BYMONTH=11;BYDAY=4TH", ";BYMONTH=5;BYDAY=-1MO", ";BYDAY=20MO,-2FR", ";BYYEARDAY=1,-1,256"),
        *(
            ";BYMONTH=11;BYDAY=TU;BYMONTHDAY=2,3,4,5,6,7,8",
            ";BYMONTH=1,7",
            ";BYMONTHDAY=13",
            ";BYMONTH=2;BYMONTHDAY=-1",
        ),
    ],
    "MONTHLY": ["", ";BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-1", ";BYMONTHDAY=31,-3", ";BYDAY=3FR", ";BYMONTH=3,6"],
    "WEEKLY": ["", ";BYDAY=SU,TU", ";BYDAY=SU,TU;WKST=SU"],
    "DAILY": ["", ";BYMONTH=12", ";BYDAY=SA,SU"],
}


@pytest.mark.parametrize("rule", [f"FREQ={freq}{parts}" for freq, each in PARTS.items() for parts in each])
def test_rules_repeat_as_dateutil_has_them(rule):
    dice = random.Random(rule)
    for _ in range(8):
        first = date.fromordinal(date(2024, 1, 1).toordinal() + dice.randrange(800))
        text = f"{rule};INTERVAL={dice.choice([1, 1, 5])};COUNT=6"
        expected = [day.date() for day in rrulestr(text, dtstart=datetime(*first.timetuple()[:3]))]
        assert list(RuleExpander().days(vRecur.from_ical(text), first, None)) == expected
