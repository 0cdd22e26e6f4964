import pytest

from dagwhen.engine.answers.searches import nearest_with, window_edge
from dagwhen.engine.times.wording import iso
from tests.support import at, prediction


@pytest.mark.parametrize(
    ("stated", "instant", "before", "after"),
    [
        ({"reading": "interval"}, "05T12", "05T06", "06T06"),
        ({"reading": "interval"}, "05T06", "04T06", "06T06"),
        ({"reading": "interval"}, "01T06", None, "02T06"),
        ({"interval": "2h"}, "05T05", "05T04", "05T06"),
        ({"interval": "2h"}, "05T06", "05T04", "06T04"),
        ({"interval": "2h"}, "05T04", "04T06", "05T06"),
        ({"end": "2026-06-06"}, "05T06", "04T06", None),
    ],
)
def test_the_nearest_edge_of_a_window_either_way(stated, instant, before, after):
    schedule = prediction("0 6 * * *", start="2026-06-01", catchup=True, **stated)
    edges = [window_edge(schedule, at(f"2026-06-{instant}:00Z"), step) for step in (-1, 1)]
    assert [edge and iso(edge)[8:13] for edge in edges] == [before, after]


@pytest.mark.parametrize(
    ("code", "day", "nearest"),
    [
        ("early-close", "2026-11-30", "2026-11-27"),
        ("early-close", "2026-12-15", "2026-12-24"),
        ("early-close", "2026-08-01", "2026-11-27"),
        ("gap", "2026-08-01", None),
    ],
)
def test_the_nearest_run_with_a_note(code, day, nearest):
    run = nearest_with(prediction(exchange="XNYS", start="2026-01-01", catchup=True), code, at(f"{day}T00:00Z"))
    assert (run and iso(run.run_after)[:10]) == nearest
