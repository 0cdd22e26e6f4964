import pytest

from dagwhen.engine.templates.date_changes import date_changes
from tests.projects import dag, project


@pytest.fixture
def changes(folder):
    def between(old, new, schedules=("'@daily'", "'@daily'")):
        sides = []
        for name, template, schedule in zip(("old", "new"), (old, new), schedules, strict=True):
            body = "BashOperator(task_id='t', bash_command='a.sh')"
            folder({f"{name}/one.py": dag("d", schedule, body=body), f"{name}/a.sh": template})
            loaded = project(name, airflow="2.11")
            sides.append(loaded.prediction(loaded.specs[0]))
        return [(each.was, each.becomes) for each in date_changes(*sides)]

    return between


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a\nday {{ ds }}", "b\nday {{ macros.ds_add(ds, -1) }}", ("day 2026-12-25", "day 2026-12-24")),
        ("{{ ds }}\nto {{ next_ds }}", "{{ ds }}\nto {{ ds }}", ("to 2026-12-26", "to 2026-12-25")),
        ("{{ ds }} {{ next_ds }}", "{{ next_ds }} {{ ds }}", ("2026-12-25 2026-12-26", "2026-12-26 2026-12-25")),
        # These agree until a month of another length.
        ("{{ macros.ds_add(ds, -30) }}", "{{ logical_date.subtract(months=1) | ds }}", ("2026-12-01", "2026-11-30")),
        ("x" * 200 + " {{ ds }}", "x" * 200 + " {{ next_ds }}", (f"…{'x' * 99} 2026-12-25", f"…{'x' * 99} 2026-12-26")),
    ],
)
def test_other_dates(old, new, expected, changes):
    assert changes(old, new) == [expected]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("load {{ ds }}", "fetch {{ logical_date | ds }} {{ dag.dag_id }}"),
        ("{{ ds }}", "{{ ds_nodash }}"),
        ("a {{ ds }}\nb {{ next_ds }}", "b {{ next_ds }}\nc {{ ds }}\na {{ ds }}"),
        ("{{ ds }}", "{{ misspelt }}"),
    ],
)
def test_the_same_dates(old, new, changes):
    assert changes(old, new) == []


def test_a_moved_schedule_is_no_other_date_but_a_changed_template_in_it_is(changes):
    moved = ("'0 5 * * *'", "'0 8 * * *'")
    assert changes("{{ ts }}", "{{ ts }}", moved) == []
    assert changes("{{ ds }}", "{{ next_ds }}", moved) == [("2026-12-25", "2026-12-26")]
