import pytest

from dagwhen.engine.queries.which import as_spans, runs_covering
from tests.support import at, prediction

JOINED, APART = {"reading": "interval"}, {"interval": "1h"}
BOUNDARY = " It is on a boundary, and belongs to the window that starts there, not one that ends there."
GAP = "It falls in a gap, from Wed 4 Nov 2026 06:00 UTC to Thu 5 Nov 2026 05:00 UTC."


@pytest.mark.parametrize(
    ("stated", "instant", "until", "begins", "ends"),
    [
        (JOINED, "04T09", None, "One run reads", "09:00 UTC."),
        (JOINED, "04T06", None, "One run reads", f"06:00 UTC.{BOUNDARY}"),
        (JOINED, "04T06", "05T07", "2 runs read any", "07:00 UTC."),
        ({"interval": "2d"}, "04T09", None, "2 runs read", ": their windows overlap."),
        (
            JOINED | {"catchup": False},
            "04T09",
            None,
            "One run",
            "that run exists only if the DAG was unpaused at the time.",
        ),
        (
            JOINED | {"catchup": False},
            "04T09",
            "06T09",
            "3 runs",
            " a run exists only if the DAG was unpaused at the time.",
        ),
        *((APART, instant, None, "No run reads", GAP) for instant in ("04T06", "04T07", "05T04")),
        (APART | {"end": "2026-11-05T12:00Z"}, "04T07", None, "No run reads", GAP),
        (APART | {"end": "2026-11-04T12:00Z"}, "04T06", None, "No run reads", "is Wed 4 Nov 2026 12:00 UTC."),
    ],
)
def test_the_explanation_says_just_what_holds(stated, instant, until, begins, ends):
    schedule = prediction("0 6 * * *", **{"start": "2026-11-01", "catchup": True} | stated)
    said = runs_covering(schedule, at(f"2026-11-{instant}:00Z"), until and at(f"2026-11-{until}:00Z")).explanation
    assert (said.startswith(begins), said.endswith(ends)) == (True, True), said


def test_positions_in_a_row_are_one_span():
    assert as_spans([1, 2, 3, 5, 7, 8]) == [range(1, 4), range(5, 6), range(7, 9)]
