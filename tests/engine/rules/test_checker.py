import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.rules.checker import TypedSpan, check, merge_by_code
from dagwhen.engine.rules.registry import RULES_BY_CODE
from dagwhen.engine.rules.rule import Note, Severity
from tests.support import NEW_YORK, at, prediction

STALLS = {"cron": "0 * * * 1-5", "reading": "interval", "tz": NEW_YORK}  # From Sun 1 Nov 2026 to the Monday.
FOR_GOOD = STALLS | {"start": "2026-10-30", "catchup": True}


def found(code, since=None, until=None, **stated):
    schedule = prediction(**stated)
    return next((note for note in check(schedule, *TypedSpan(since, until).of(schedule)) if note.code == code), None)


@pytest.mark.parametrize(
    ("catchup", "span", "first", "count"),
    [
        (False, (), "2026-12-25", 366),  # The overdue run is the first that Airflow creates.
        (True, (), "2026-12-26", 365),  # Those that are caught up are in the past.
        (True, ("2026-12-10", "2026-12-12"), "2026-12-10", 3),
        (True, ("2026-12-10T00:00:00.000001Z", "2026-12-11T23:59:59.999999Z"), "2026-12-11", 1),
        (True, ("2026-12-10T00:00Z", "2026-12-10T00:00Z"), "2026-12-10", 1),
        (True, ("2026-12-10",), "2026-12-10", 366),
    ],
)
def test_which_runs_are_checked(catchup, span, first, count):
    note = found("empty-window", *span, cron="@daily", start="2026-12-01", catchup=catchup)
    assert (note.start, note.count) == (at(f"{first}T00:00Z"), count)


def test_a_bare_date_ends_the_span_with_its_day_and_a_bad_one_is_named():
    since, until = TypedSpan("2026-12-10", "2026-12-10").of(prediction("@daily"))
    assert (since, until + 1) == (at("2026-12-10T00:00Z"), at("2026-12-11T00:00Z"))
    for span, key in ((TypedSpan("soon"), "from"), (TypedSpan(until="soon"), "to")):
        with pytest.raises(InputError) as refusal:
            span.of(prediction("@daily"))
        assert refusal.value.key == key


@pytest.mark.parametrize(
    ("stated", "since", "until", "code", "count"),
    [
        (FOR_GOOD, "2026-10-30", "2026-10-30 12:00", "stall", 0),
        (FOR_GOOD, "2026-10-30", "2026-11-03", "stall", 1),
        (FOR_GOOD, "2027-01-01", "2027-01-02", "stall", 1),
        (STALLS | {"now": "2026-10-30"}, None, "2026-10-30 12:00", "stall", 0),
        (STALLS | {"now": "2026-10-30"}, None, "2026-11-03", "stall", 1),
        ({"exchange": "XSAU", "now": "2029-12-01"}, None, "2029-12-31 20:00", "calendar-ends", 0),
        ({"exchange": "XSAU", "now": "2029-12-01"}, None, "2030-01-01 00:00", "calendar-ends", 1),
        ({"exchange": "XSAU", "start": "2031-01-01"}, None, None, "calendar-ends", 1),
        ({"cron": "@daily", "against": "XSAU"}, "2029-12-01", "2029-12-31", "calendar-ends", 0),
        ({"cron": "@daily", "against": "XSAU"}, "2029-12-01", "2030-01-01", "calendar-ends", 1),
        ({"cron": "@daily", "against": "XSAU"}, "2030-01-01", "2030-01-01", "calendar-ends", 1),
        ({"cron": "@daily", "against": "XSAU"}, "2030-01-01 10:00", "2030-01-01 11:00", "calendar-ends", 0),
        ({"holidays": "2026-12-25"}, "2026-12-28", "2026-12-31", "calendar-ends", 0),
        ({"holidays": "2026-12-25"}, "2026-12-28", "2028-01-05", "calendar-ends", 2),
    ],
    ids=str,
)
def test_a_halt_or_the_end_of_the_data_counts_once_the_span_reaches_it(stated, since, until, code, count):
    note = found(code, since, until, **stated)
    assert (note.count if note else 0) == count


@pytest.mark.parametrize(("code", "message", "fix"), [("cron-surprise", "A. B.", "X. Y."), ("gap", "A.", "X.")])
def test_notes_of_one_code_add_up_and_only_those_that_differ_are_each_told(code, message, fix):
    notes = [
        Note(RULES_BY_CODE[code], "A.", "X.", count=2, level=Severity.INFO, causes=frozenset("a")),
        Note(RULES_BY_CODE[code], "B.", "Y.", count=3, level=Severity.ERROR, causes=frozenset("b")),
    ]
    assert merge_by_code(notes) == [
        Note(RULES_BY_CODE[code], message, fix, count=5, level=Severity.ERROR, causes=frozenset("ab"))
    ]
