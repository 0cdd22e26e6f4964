import os
import sys
import threading
from dataclasses import replace

import pytest

from dagwhen.engine.answers.check import Span
from dagwhen.engine.answers.project_check import check_project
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


def test_a_job_that_fails_is_left_out_and_no_process_is_left_behind():
    def work(job):
        return {"raises": lambda: 1 / 0, "dies": lambda: os._exit(3), "closure": lambda: work, "pid": os.getpid}[job]()

    with forks.forked(work, ["raises", "dies", "closure", "pid"]) as results:
        (child,) = results
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


@pytest.mark.parametrize(
    ("threads", "cores", "files", "processes"), [(1, 8, 999, 4), (1, 2, 999, 2), (1, 8, 23, 1), (2, 8, 999, 1)]
)
def test_how_many_processes_share_the_files(monkeypatch, threads, cores, files, processes):
    monkeypatch.setattr(threading, "active_count", lambda: threads)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores))
    assert forks.processes_for(files) == processes
