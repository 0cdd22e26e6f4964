from dagwhen.engine.times.instants import HOUR
from tests.linked import dag, links_of, sensor
from tests.tui.explorer.views import said


def words(name, *specs, at="2026-07-01"):
    links = links_of(*specs)
    return said(links.project.prediction(links.project.named(name)[0]), at, links=links)


def test_both_ends_of_a_sensor_name_the_other_run():
    dags = dag("up", "0 1 * * *"), dag("down", "0 4 * * *", sensor("up", 3 * HOUR))
    assert "Waits for ✓ up, by wait Its run created Wed 1 Jul 01:00 UTC." in words("down", *dags)
    assert "Waited for by • down, by wait Its run created Wed 1 Jul 04:00 UTC." in words("up", *dags)
    assert "Waited for" not in words("down", *dags)


def test_a_wait_is_measured():
    dags = dag("up", "0 6 * * *"), dag("down", "0 4 * * *", sensor("up", -2 * HOUR))
    assert "Its run created Wed 1 Jul 06:00 UTC, 2 h after this one." in words("down", *dags)


def test_a_miss_comes_first_with_the_date_asked_for_and_the_nearest():
    down = dag("down", "0 4 * * *", sensor("up", 3 * HOUR, task="fine"), sensor("up", 4 * HOUR, task="off"))
    assert (
        "Waits for ✖ up, by off No run has the logical date Tue 30 Jun 00:00 UTC. "
        "Nearest: Mon 29 Jun 01:00 UTC and Tue 30 Jun 01:00 UTC. ✓ up, by fine"
    ) in words("down", dag("up", "0 1 * * *"), down)


def test_what_cannot_be_worked_out_says_why():
    assert "? far, by wait far is not among the DAGs" in words("down", dag("down", "0 4 * * *", sensor("far")))


def test_a_long_list_is_cut_short_and_says_so():
    waiting = [dag(f"down{at}", "0 1 * * *", sensor("up")) for at in range(15)]
    assert "and 3 more" in words("up", dag("up", "0 1 * * *"), *waiting)


def test_only_a_miss_is_said_on_top():
    up = dag("up", "0 1 * * *")
    assert words("down", up, dag("down", "0 4 * * *", sensor("up"))).startswith(
        "Reads 24 h ✖ 1 sensor will wait in vain."
    )
    assert "in vain" not in words("down", up, dag("down", "0 1 * * *", sensor("up")))
