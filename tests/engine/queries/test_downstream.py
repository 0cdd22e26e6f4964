import pytest

from dagwhen.engine.errors import InputError
from dagwhen.engine.queries.downstream import AffectedRuns, with_downstream
from dagwhen.engine.queries.which import runs_covering
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, HOUR
from tests.linked_dags import dag, links_of, sensor
from tests.support import ROUNDS, at, prediction, random_settings


def spread(*specs, since="2025-12-28T12:00Z", until="2025-12-28T13:00Z"):
    links = links_of(*specs)
    first = links.project.prediction(specs[-1])
    incident = with_downstream(links, [AffectedRuns(first, runs_covering(first, at(since), at(until)).spans)])
    return incident, [(each.prediction.name, [iso(run.start)[5:13] for run in each.runs()]) for each in incident.steps]


def test_each_dag_comes_after_all_that_it_waits_for():
    incident, steps = spread(
        dag("weekly", "0 1 * * 1", sensor("mart", -6 * DAY), sensor("raw", -6 * DAY)),
        dag("wrong", "0 4 * * *", sensor("raw")),
        dag("manual", "none", sensor("raw")),
        dag("mart", "0 1 * * *", sensor("raw", 0, DAY)),
        dag("raw", "0 1 * * *"),
    )
    assert steps == [("raw", ["12-28T01"]), ("mart", ["12-28T01", "12-29T01"]), ("weekly", ["12-22T01"])]
    assert [each.through for each in incident.steps] == [(), ("raw",), ("raw", "mart")]
    assert ([link.dag for link in incident.unfollowed], incident.has_cycle) == (["manual"], False)


def test_a_dag_that_waits_for_its_own_last_run_is_followed_up_to_now():
    incident, steps = spread(dag("raw", "0 0 * * *", sensor("raw", DAY)))
    assert (steps, incident.has_cycle) == ([("raw", ["12-28T00", "12-29T00", "12-30T00", "12-31T00"])], False)


def test_a_circle_ends_and_is_told():
    incident, steps = spread(dag("hen", "@daily", sensor("egg")), dag("egg", "@daily", sensor("hen", DAY)))
    assert (sorted((name, len(runs)) for name, runs in steps), incident.has_cycle) == ([("egg", 5), ("hen", 4)], True)


def test_runs_from_before_a_start_date_that_moves_are_found():
    moving = {"moving_start": "days_ago(1)"}
    late = dag("mart", "0 2 * * *", sensor("raw", HOUR), start="2025-12-31", facts=moving)
    assert spread(late, dag("raw", "0 1 * * *"))[1][1] == ("mart", ["12-28T02"])


def test_too_many_runs_are_refused():
    with pytest.raises(InputError, match="limit of 100,000"):
        spread(dag("raw", "* * * * *"), since="2025-10-02T00:00Z")


@pytest.mark.parametrize("seed", range(60 * ROUNDS))
def test_the_readers_of_a_span_are_those_whose_windows_share_some_of_it(seed):
    stated = random_settings(seed)
    schedule = prediction(**(stated | {"interval": "1mo"} if seed % 2 and "interval" in stated else stated))
    timeline = schedule.timeline
    since = (timeline.run(3) or timeline.run(1) or (0, schedule.settings.now))[1] - seed % 3 * HOUR
    until = since + (1 + seed % 30) * HOUR
    near = timeline.runs(timeline.position_at(since - DAY), timeline.position_by_start(until + 3 * DAY) + 2)
    expected = [run.position for run in near if max(run.start, since) < min(run.end, until)]
    assert [each for span in runs_covering(schedule, since, until).spans for each in span] == expected
