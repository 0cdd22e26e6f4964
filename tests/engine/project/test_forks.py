import os
import signal
import sys
import threading
from dataclasses import replace

import pytest

from dagwhen.engine.answers.check import Span
from dagwhen.engine.answers.project_check import begin_on, check_project
from dagwhen.engine.errors import InputError
from dagwhen.engine.project import forks, reading
from dagwhen.engine.project.opening import read_project
from tests.projects import HEAD, dag, project, reads, sensor

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks."),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork"),
]


def test_a_project_read_in_shares_is_the_same(folder, monkeypatch):
    by_function = "ExternalTaskSensor(task_id='w', external_dag_id='d0', execution_date_fn=lambda d: d.replace(hour=1))"
    bodies = [reads("ds"), sensor("d0", 1), by_function]
    folder({f"dags/d{at:02}.py": dag(f"d{at}", body=bodies[at % 3]) for at in range(12)})
    folder(
        {
            "dags/a_factory.py": f"{HEAD}def make(name):\n    return DAG(name)\nMAKERS = [make]",
            "dags/d04b.py": "airflow dag((",
        }
    )
    folder({"dags/d05b.py": "# airflow dag\nfrom a_factory import make\nmade = make('made')"})
    alone = project()
    monkeypatch.setattr(reading, "processes_for", lambda count: 3)
    shared = read_project(replace(alone.request, may_fork=True))
    assert (shared.sources, shared.files) == (alone.sources, alone.files)
    assert check_project(shared, Span()) == check_project(alone, Span())
    assert ("made" in [each.name for each in shared.sources], len(shared.sources)) == (True, 14)


@pytest.mark.parametrize("settings", [{"airflow": "2.10"}, {"airflow": "3", "tz": "Asia/Tokyo", "interval": "1d"}])
def test_what_is_checked_meanwhile_is_kept_and_is_the_same(folder, monkeypatch, settings):
    schedules = ["'@daily'", "None", "'0 0 30 2 *'", "unseen()"]
    folder({f"dags/d{at}.py": dag(f"d{at}", schedules[at % 4], body=sensor("d0", at)) for at in range(8)})
    alone, begun = project(**settings), []

    def meanwhile(forecast):
        begun.append(forecast)
        begin_on(forecast, Span())

    monkeypatch.setattr(reading, "processes_for", lambda count: 2)
    shared = read_project(replace(alone.request, may_fork=True, meanwhile=meanwhile))
    assert set(begun) == {shared.forecast(each) for each in shared.selected if not each.problems}
    assert len(begun) == 6
    assert check_project(shared, Span()) == check_project(alone, Span())
    assert check_project(shared, Span("2030-01-01")) == check_project(alone, Span("2030-01-01"))


@pytest.mark.parametrize("mishap", ["none", "raises", "dies", "closure", "stays"])
def test_what_a_copy_does_not_hand_back_is_done_here_and_no_process_is_left_behind(mishap, tmp_path):
    parent, sign = os.getpid(), tmp_path / "child"

    def work(job):
        if os.getpid() == parent:
            while not sign.exists():  # Or it might do them all before the copy begins.
                os.sched_yield()
            return job, parent
        sign.with_suffix(".new").write_text(str(os.getpid()))
        sign.with_suffix(".new").replace(sign)
        mishaps = {"raises": lambda: 1 / 0, "dies": lambda: os._exit(3), "closure": lambda: work}
        return mishaps.get(mishap, lambda: (job, os.getpid(), "x" * 200_000))()

    results = list(forks.shared_out(work, range(9), 2, size=int, can_travel=lambda _: mishap != "stays"))
    assert sorted((job, result[0]) for job, result in results) == [(job, job) for job in range(9)]
    assert len({result[1] for _, result in results}) == (2 if mishap == "none" else 1)
    with pytest.raises(ProcessLookupError):
        os.kill(int(sign.read_text()), 0)


def test_of_several_jobs_that_are_refused_the_first_is_named():
    def work(job):
        if job in (2, 3, 8):
            raise InputError(f"job {job}")

    with pytest.raises(InputError, match="job 2"):
        list(forks.shared_out(work, range(9), 2, size=int, can_travel=lambda _: True))


def test_leaving_early_ends_the_copies(monkeypatch):
    parent, children, fork = os.getpid(), [], os.fork
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])
    results = forks.shared_out(lambda job: job if os.getpid() == parent else signal.pause(), range(4), 2, int, bool)
    next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(*children, 0)


@pytest.mark.parametrize(
    ("threads", "cores", "files", "processes"), [(1, 8, 999, 4), (1, 2, 999, 2), (1, 8, 11, 1), (2, 8, 999, 1)]
)
def test_how_many_processes_share_the_files(monkeypatch, threads, cores, files, processes):
    monkeypatch.setattr(threading, "active_count", lambda: threads)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores))
    assert forks.processes_for(files) == processes
