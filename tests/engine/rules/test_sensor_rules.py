import random
import re
from dataclasses import replace
from datetime import timedelta

import pendulum
import pytest

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.links import matching
from dagwhen.engine.links.graph import LinkStatus
from dagwhen.engine.rules.checker import link_findings, new_link_findings
from dagwhen.engine.settings.dag_facts import Outlet, TaskDates, TriggerTask
from dagwhen.engine.times.instants import DAY, HOUR, MICROSECOND, MINUTE, from_datetime, to_utc
from tests.linked_dags import SITE, dag, links_of, sensor
from tests.support import NEW_YORK, ROUNDS, at

ZURICH = "Europe/Zurich"
UP = dag("up", "0 1 * * *")


def notes(*specs):
    links = links_of(*specs)
    return [finding.note for finding in link_findings(links, links.links)]


def outcome(*specs):
    links = links_of(*specs)
    return links.result_of(next(link for link in links.links if link.sensor))


def applied(down, fix):
    """The DAG with each piece of code in the fix pasted in turn."""
    (old,) = down.dag.sensors
    changes = [
        {"deltas": (eval(code, {"timedelta": timedelta}) // MICROSECOND,), "dates": None}
        for code in re.findall(r"execution_delta=(timedelta\(.*?\))", fix)
    ]
    for function in map(eval, re.findall(r"execution_date_fn=(lambda .*\)) instead", fix)):
        changes.append({"dates": lambda run, f=function: [from_datetime(f(pendulum.instance(to_utc(run.start))))]})
    return [replace(down, dag=replace(down.dag, sensors=(replace(old, **each),))) for each in changes]


def test_a_miss_gives_the_date_asked_for_and_the_nearest():
    links = links_of(UP, dag("down", "0 4 * * *", sensor("up", 2 * HOUR)))
    (finding,) = link_findings(links, links.links)
    assert (finding.name, finding.task, finding.line, finding.note.count) == ("down", "wait", 7, 365)
    assert finding.note.message == (
        "wait waits in vain for up in every run. The run created Thu 1 Jan 2026 04:00 UTC asks for the logical date "
        "Wed 31 Dec 2025 02:00 UTC, and the nearest that up has are Wed 31 Dec 2025 01:00 UTC and Thu 1 Jan 2026 "
        "01:00 UTC."
    )


@pytest.mark.parametrize(
    ("cron", "delta", "fix"),
    [
        ("0 4 * * *", 0, "timedelta(hours=3) fits every run."),
        ("0 10 * * *", -9 * HOUR, "timedelta(hours=9) fits every run."),
        ("30 20 * * *", 0, "timedelta(hours=19, minutes=30) fits every run."),
        ("0 1 * * *", HOUR, "timedelta(0) fits every run."),
        ("0 2 * * 1", -6 * DAY, "timedelta(days=-5, hours=-23) fits every run."),
        (
            "0 0 * * *",
            0,
            "timedelta(hours=-1) fits every run, with a wait of up to 1 h. "
            "execution_delta=timedelta(hours=23) has no wait, but awaits an earlier run, and so older data.",
        ),
    ],
)
def test_the_fix_is_the_delta_that_was_meant(cron, delta, fix):
    assert [note.fix for note in notes(UP, dag("down", cron, sensor("up", delta)))] == [f"execution_delta={fix}"]


@pytest.mark.parametrize(
    ("up", "down", "delta", "why"),
    [
        ({}, {"tz": ZURICH}, 2, "Europe/Zurich has summer time, and UTC has none. Use execution_date_fn="),
        ({"tz": ZURICH}, {}, 4, "Europe/Zurich has summer time, and UTC has none"),
        ({"tz": ZURICH}, {"tz": NEW_YORK}, 9, "America/New_York and Europe/Zurich do not change their clocks together"),
        ({"tz": ZURICH}, {"tz": ZURICH}, 3, "the clocks of Europe/Zurich change between the two dates"),
        ({"cron": "0 1 * * 1", "tz": ZURICH}, {}, 4, "up has 52 runs to this DAG's 365"),
        ({"cron": "0 1 * * 1"}, {"cron": "0 4 1 * *"}, 3, "not always the same distance apart"),
        ({"start": "2026-02-01"}, {}, 3, "up has nothing before Sun 1 Feb 2026 01:00 UTC"),
        ({"end": "2026-02-01"}, {}, 3, "up has nothing after Sat 31 Jan 2026 01:00 UTC"),
        ({"cron": "0 1 30 2 *"}, {}, 3, "up never runs"),
    ],
)
def test_where_no_delta_fits_it_says_why(up, down, delta, why):
    up, down = {"cron": "0 1 * * *", **up}, {"cron": "0 4 * * *", **down}
    note = notes(dag("up", **up), dag("down", down.pop("cron"), sensor("up", delta * HOUR), **down))[0]
    assert why in note.fix
    assert "execution_delta=" not in note.fix.partition("If another run will do")[0]


def test_a_wrong_sign_is_likelier_than_a_nearer_run():
    up = dag("up", "0 1,20 * * *")
    (note,) = notes(up, dag("down", "0 10 * * *", sensor("up", -9 * HOUR)))
    assert note.fix.startswith("execution_delta=timedelta(hours=9) fits every run")


@pytest.mark.parametrize(
    ("stated", "facts", "beyond"),
    [
        ({"start": "2026-02-01", "end": "2026-03-01"}, {}, ["before Sun 1 Feb", "after Sat 28 Feb"]),
        ({}, {"task_dates": frozenset({TaskDates(None, at("2026-03-01T01:00Z"))})}, ["after Sun 1 Mar"]),
    ],
)
@pytest.mark.parametrize(("hours", "rest"), [(3, ""), (2, "execution_delta=timedelta(hours=3) fits every run.")])
def test_the_runs_within_the_upstreams_life_get_their_own_fix(stated, facts, beyond, hours, rest):
    down = dag("down", "0 4 * * *", sensor("up", hours * HOUR, upstream_task="done"))
    (note,) = notes(dag("up", "0 1 * * *", facts=facts, **stated), down)
    assert re.findall(r"up has nothing (.*?) 2026", note.fix) == beyond
    assert note.fix.partition(" As for the other runs: ")[2] == rest


def test_the_wait_that_is_told_is_the_first_of_the_longest():
    down = dag("down", "0 1,2 * * *", sensor(timeout=HOUR), reading="trigger")
    (note,) = notes(dag("up", "0 1,2,4 * * *", reading="interval"), down)
    assert "waits up to 2 h" in note.message
    assert "created Thu 1 Jan 2026 02:00 UTC asks for one that is created Thu 1 Jan 2026 04:00 UTC" in note.message


@pytest.mark.slow
def test_each_suggestion_makes_its_finding_go():
    rng, tried = random.Random(1), {"sensor-misses": 0, "sensor-waits": 0, "lambda": 0}

    def any_dag(name, *sensors):
        cron = f"{rng.choice([0, 30])} {rng.choice([0, 1, 6, 23, '*/6'])} * * {rng.choice(['*', '*', '*', '1-5', '1'])}"
        zone, reading = rng.choice(["UTC", "UTC", ZURICH, NEW_YORK]), rng.choice(["trigger", "interval"])
        return dag(name, cron, *sensors, tz=zone, reading=reading)

    for _ in range(120 * ROUNDS):
        up = any_dag("up")
        down = any_dag("down", sensor("up", rng.randrange(-96, 48) * 30 * MINUTE, timeout=HOUR))
        for note in notes(up, down):
            for mended in applied(down, note.fix):
                tried["lambda" if "lambda" in note.fix else note.code] += 1
                assert not {note.code, "sensor-misses"} & {each.code for each in notes(up, mended)}, note
                for wait in notes(up, mended):
                    prompt = applied(mended, wait.fix)
                    tried["sensor-waits"] += len(prompt)
                    assert not any(notes(up, each) for each in prompt), wait
    assert min(tried.values()) >= 3, tried


def test_a_list_of_dates_is_moved_as_a_whole():
    hours = sensor("up", *(30 * MINUTE + each * HOUR for each in range(3)), by_function=True)
    (note,) = notes(dag("up", "@hourly"), dag("down", "0 4 * * *", hours))
    assert note.fix == "Subtracting timedelta(minutes=30) from each date that execution_date_fn returns fits every run."


@pytest.mark.parametrize(
    ("wait", "timeout", "found"),
    [(HOUR, HOUR, False), (HOUR, HOUR - 1, True), (24 * HOUR, 7 * DAY, False), (25 * HOUR, 7 * DAY, True)],
)
def test_a_wait_is_long_when_over_the_timeout_or_a_day(wait, timeout, found):
    up, down = dag("up", "@hourly"), dag("down", "@hourly", sensor("up", -wait, timeout=timeout))
    assert [note.code for note in notes(up, down)] == ["sensor-waits"] * found
    for note in notes(up, down):
        assert [notes(up, each) for each in applied(down, note.fix)] == [[]]


@pytest.mark.parametrize(
    ("wait", "timeout", "says", "advises"),
    [
        (2 * HOUR, HOUR, ", and times out after 1 h.", "set timeout to 7200 seconds"),
        (24 * HOUR, HOUR, ", and times out after 1 h.", "set timeout to 86400 seconds"),
        (25 * HOUR, HOUR, ", and times out after 1 h.", "schedule this DAG after up"),
        (25 * HOUR, 25 * HOUR, "for up.", "schedule this DAG after up"),
    ],
)
def test_a_longer_timeout_is_advised_only_for_a_wait_of_up_to_a_day(wait, timeout, says, advises):
    (note,) = notes(dag("up", "@hourly"), dag("down", "@hourly", sensor("up", -wait, timeout=timeout)))
    assert (says in note.message, advises in note.fix) == (True, True), note
    assert "If older data will do, execution_delta=timedelta(0) asks for the latest" in note.fix


def test_a_sensor_that_misses_only_some_runs_says_how_many():
    (note,) = notes(dag("up", "0 1 * * 1-5"), dag("down", "0 1 * * *", sensor(timeout=9 * DAY)))[:1]
    assert ("in 104 of 365 runs" in note.message, note.end - note.start, note.causes) == (True, DAY, {"up"})


def test_a_list_of_dates_that_is_too_early_is_moved_on():
    hours = sensor("up", *(10 * MINUTE + each * HOUR for each in range(1, 3)), by_function=True)
    (note,) = notes(dag("up", "@hourly"), dag("down", "0 4 * * *", hours))
    assert note.fix.startswith("Adding timedelta(minutes=10) to each date")


def test_a_trigger_from_a_third_dag_leaves_a_miss_a_miss():
    third = dag("third", "@daily", facts={"triggers": (TriggerTask("start", SITE, "up"),)})
    assert outcome(UP, third, dag("down", "@daily", sensor())).status is LinkStatus.MISSES


def test_a_schedule_that_is_no_dag_hides_no_later_link():
    assert len(links_of(replace(UP, dag=None), WAITS).links) == 1


def failing(run):
    raise Unresolved("Its function reads a table.")


WAITS = dag("down", "0 4 * * *", sensor("up", 3 * HOUR))
MOVING = {"moving_start": "days_ago(1)"}


@pytest.mark.parametrize(
    ("specs", "problem"),
    [
        ([WAITS], "up is not among the DAGs that were read."),
        ([WAITS, dag("up", "none")], "up has no time-based schedule."),
        ([UP, dag("down", "@assets", sensor())], "down has no time-based schedule."),
        ([WAITS, dag("up", "0 25 * * *")], "up is unresolved."),
        ([WAITS, UP, dag("up", "0 2 * * *")], "2 DAGs have the id up"),
        ([WAITS, dag("up", every="1d", reading="trigger", start=None)], "up has no start date"),
        ([WAITS, dag("up", every="1d", catchup="true", facts=MOVING)], "a start date that moves"),
        ([UP, dag("down", "@daily", sensor(dates=failing))], "Its function reads a table."),
        ([UP, dag("down", "@daily", sensor(None, problem="Its id is a template."))], "Its id is a template."),
        ([UP, dag("down", "@daily", sensor("up", 900_000 * DAY))], "outside the years 1970 to 2199"),
        (
            [dag("up", exchange="XBOM", reading=None), dag("down", "@daily", sensor("up", -3650 * DAY))],
            "after the last",
        ),
        ([UP, dag("down", "0 1 * * *", sensor("up", 0, 0))], "returns a date twice"),
        (
            [UP, dag("down", "@daily", sensor(), facts={"triggers": (TriggerTask("start", SITE, "up"),)})],
            "down triggers up itself",
        ),
    ],
)
def test_what_cannot_be_worked_out_is_unknown_and_reported_as_unchecked(specs, problem):
    found = outcome(*specs)
    assert (found.status, found.runs) == (LinkStatus.UNKNOWN, None)
    assert [(note.code, note.severity, note.message) for note in notes(*specs)] == [
        ("sensor-unchecked", "info", found.problem)
    ]
    assert problem in found.problem


def test_twins_with_one_schedule_leave_no_doubt():
    assert outcome(WAITS, UP, replace(UP, line=9)).status is LinkStatus.OK


def test_a_start_date_that_moves_hides_no_earlier_runs():
    up = dag("up", "0 1 * * *", start="2025-12-31", facts=MOVING)
    assert outcome(up, dag("down", "0 1 * * *", sensor("up", 7 * DAY))).status is LinkStatus.OK


@pytest.mark.parametrize(("task", "misses"), [("done", 11), (None, 0)])
def test_a_run_with_no_tasks_satisfies_only_a_wait_for_the_whole_dag(task, misses):
    up = dag("up", "0 1 * * *", facts={"task_dates": frozenset({TaskDates(at("2026-01-11T00:00Z"))})})
    assert outcome(up, dag("down", "0 1 * * *", sensor(upstream_task=task))).misses == misses


def test_a_move_breaks_only_the_sensors_that_were_sound():
    sensors = sensor("up", 3 * HOUR, task="right"), sensor("up", 5 * HOUR, task="wrong")
    links = links_of(UP, dag("down", "0 4 * * *", *sensors))
    moved = links.what_if(links.project.with_spec(UP, UP.changed({"cron": "0 2 * * *"})))
    assert [finding.task for finding in new_link_findings(links, moved, ["up"])] == ["right"]


def test_a_linked_set_is_upstream_first_and_cycles_end():
    links = links_of(
        dag("report", "@daily", sensor("mart")),
        dag("mart", "@daily", sensor("raw"), sensor("mart", DAY), sensor("elsewhere")),
        dag("cousin", "@daily", sensor("raw")),
        dag("raw", "@daily", facts={"outlets": (Outlet("load", SITE, "s3://raw"),)}),
        dag("index", "@assets", facts={"assets": ("s3://raw",)}),
        dag("hen", "@daily", sensor("egg")),
        dag("egg", "@daily", sensor("hen", DAY)),
    )
    assert links.linked("mart") == ["raw", "elsewhere", "mart", "report"]
    assert set(links.linked("raw")) == {"raw", "mart", "report", "cousin", "index"}
    assert links.linked("hen") == ["egg", "hen"]


def test_a_long_chain_is_ordered():
    chain = [dag(f"d{number}", "@daily", sensor(f"d{number + 1}")) for number in range(3000)]
    assert links_of(*chain).linked("d0")[:2] == ["d3000", "d2999"]


def test_an_upstream_run_has_tasks_while_any_task_has_its_date():
    days = [at(f"2026-01-{day:02}T00:00Z") for day in (3, 6, 21, 26)]
    up = dag("up", "@daily", facts={"task_dates": frozenset({TaskDates(*days[::2]), TaskDates(*days[1::2])})})
    found = outcome(up, dag("down", "@daily", sensor(upstream_task="done")))
    assert found.runs - found.misses == 24


def test_only_the_waits_that_are_too_long_are_counted():
    up = dag("up", "0 1,2,4 * * *")  # Its runs are created 1, 2 and 21 hours after their dates.
    down = dag("down", "0 1,2,4 * * *", sensor(timeout=2 * HOUR), reading="trigger")
    assert [note.count for note in notes(up, down)] == [365]


def test_an_upstream_that_stalled_years_ago_has_no_runs():
    up = dag("up", "0 * * * 1-5", tz=NEW_YORK, start="2020-01-01", catchup="true")
    (note,) = notes(up, dag("down", "0 12 * * 2", sensor(), tz=NEW_YORK))
    assert "up has nothing after" in note.fix
    assert "2020" in note.fix


def test_the_runs_that_wait_are_found_however_far_a_function_reaches():
    def first_of_the_month(run):
        return [from_datetime(to_utc(run.start).replace(day=1))]

    up = dag("up", "@monthly")
    links = links_of(up, dag("down", "@daily", sensor(dates=first_of_the_month)))
    (seen,) = links.waiting_for(up, links.expected_runs(up).run_dated(at("2026-03-01T00:00Z")))
    assert [to_utc(run.start).day for run in seen.waiting] == list(range(1, 32))


@pytest.mark.parametrize(
    ("up", "down", "delta", "first"),
    [
        ("0 6 * * *", "0 1 * * *", 5 * HOUR, "hours=-5) fits every run, with a wait of up to 5 h."),
        ("0 1 * * *", "0 6 * * *", -5 * HOUR, "hours=5) fits every run."),
        ("0 23 * * *", "0 1 * * *", HOUR, "hours=-22) fits every run, with a wait of up to 22 h."),
        ("0 1 * * *", "0 4 * * *", DAY + 2 * HOUR, "days=1, hours=3) fits every run."),
        ("10 * * * *", "0 * * * *", 10 * MINUTE, "minutes=-10) fits every run, with a wait of up to 10 min."),
    ],
)
def test_the_first_fix_awaits_the_same_days_data(up, down, delta, first):
    (note,) = notes(dag("up", up), dag("down", down, sensor("up", delta)))
    assert note.fix.startswith(f"execution_delta=timedelta({first}")


def test_a_fix_whose_wait_is_over_the_timeout_says_so():
    (note,) = notes(dag("up", "0 6 * * *"), dag("down", "0 1 * * *", sensor("up", 5 * HOUR, timeout=HOUR)))
    assert "also set timeout to 18000 seconds" in note.fix


def test_too_many_runs_are_checked_as_far_as_the_limit_allows(monkeypatch):
    monkeypatch.setattr(matching, "MAX_DATES_EVALUATED", 100)

    def found(function):
        (note,) = notes(dag("up", "@hourly"), dag("down", "*/10 * * * *", sensor(dates=function)))
        return note.code, note.count, "only its first 100 runs were checked, up to Thu 1 Jan 2026 16:40" in note.message

    assert found(lambda run: [run.start // HOUR * HOUR + MINUTE]) == ("sensor-misses", 100, True)
    assert found(lambda run: [run.start // HOUR * HOUR]) == ("sensor-unchecked", 1, True)
