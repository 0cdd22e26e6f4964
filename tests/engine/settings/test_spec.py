"""A spec's key tells it apart from all others in its project, and survives edits."""

from dagwhen.engine.settings.spec import ScheduleSpec, with_unique_keys


def test_the_key_is_unchanged_by_an_edit(tmp_path):
    spec = ScheduleSpec({"cron": "@daily"}, "orders", tmp_path / "a.py", 3)
    assert spec.changed({"every": "6h", "tz": "Asia/Tokyo"}).key == spec.key


def test_duplicates_get_distinct_keys_in_order(tmp_path):
    first, second = (ScheduleSpec({}, "orders", tmp_path / "a.py", line) for line in (3, 9))
    taken = set()
    keys = [spec.key for specs in ([first, first], [first, second]) for spec in with_unique_keys(specs, taken)]
    assert [(key.line, key.ordinal) for key in keys] == [(3, 0), (3, 1), (3, 2), (9, 0)]
    assert keys == sorted(taken)
