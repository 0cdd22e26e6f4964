"""A release's own API server and CLI: the history that they give, and whether dagwhen's commands work there."""

import csv
import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from unittest import mock

import httpx

from tests.support import run_command

PASSWORD = "correct horse"
NOW = ("--now", "2025-06-08T00:30Z")
DAGS = """
import pendulum
from airflow import DAG
from {operators}.bash import BashOperator
from airflow.timetables.interval import CronDataIntervalTimetable


def job(name, cron, zone="UTC", **options):
    schedule, start = CronDataIntervalTimetable(cron, zone), pendulum.datetime(2024, 1, 1, tz=zone)
    with DAG(name, schedule=schedule, start_date=start, catchup=False, **options) as dag:
        # It reads its input, as ssh and psql do.
        BashOperator(task_id="work", bash_command="cat >/dev/null; echo {{{{ data_interval_end }}}}")
    return dag


hourly = job("hourly", "0 * * * *")
ordered = job("ordered", "0 2 * * *", default_args={{"depends_on_past": True}})
monthly = job("monthly", "0 3 15 * *", "Europe/Zurich")
resting = job("resting", "0 4 * * *", end_date=pendulum.datetime(2025, 6, 5))
{more}
"""
ONLY_ON_3 = 'scheduled_only = job("scheduled_only", "0 5 * * *", allowed_run_types=["scheduled"])'
# Stores runs as the scheduler would have left them. Each DAG's first and last logical date, and those to leave out.
SEED = """
from datetime import timedelta

import pendulum
from airflow import __version__
from airflow.models import DagModel
from airflow.models.serialized_dag import SerializedDagModel
from airflow.utils.session import create_session
from airflow.utils.types import DagRunType

PLAN = {
    "hourly": ("06-02T00", "06-07T23", ["06-03T10", "06-05T10"]),
    "ordered": ("06-01T02", "06-06T02", ["06-05T02"]),
    "monthly": ("01-01T00", "03-16T00", []),
    "resting": ("06-01T04", "06-03T04", []),
}
with create_session() as session:
    for name, (first, last, holes) in PLAN.items():
        dag = SerializedDagModel.get_dag(name, session=session)
        for info in dag.iter_dagrun_infos_between(*(pendulum.parse(f"2025-{each}:00Z") for each in (first, last))):
            if f"{info.logical_date:%m-%dT%H}" in holes:
                continue
            if __version__ < "3":
                dates = {"execution_date": info.logical_date, "run_id": f"scheduled__{info.logical_date.isoformat()}"}
            else:
                from airflow.utils.types import DagRunTriggeredByType

                dates = {"logical_date": info.logical_date, "run_after": info.run_after}
                dates |= {"run_id": f"scheduled__{info.run_after.isoformat()}"}
                dates |= {"triggered_by": DagRunTriggeredByType.TIMETABLE}
            common = {"run_type": DagRunType.SCHEDULED, "state": "running", "session": session}
            run = dag.create_dagrun(data_interval=info.data_interval, conf={"key": "private"}, **common, **dates)
            run.state = "failed" if (name, info.logical_date.day) == ("ordered", 2) else "success"
            run.queued_at, run.start_date = info.run_after, info.run_after
            run.end_date = info.run_after + timedelta(minutes=5)
            for instance in run.get_task_instances(session=session):
                instance.state = run.state
    session.get(DagModel, "resting").is_paused = True
"""
FINDINGS = {
    ("hourly", "missed-run", "2025-06-03T11:00:00+00:00"),
    ("hourly", "missed-run", "2025-06-05T11:00:00+00:00"),
    ("ordered", "missed-run", "2025-06-06T02:00:00+00:00"),
    ("ordered", "failed-run", "2025-06-03T02:00:00+00:00"),
    ("resting", "paused", None),
}


class SeededAirflow:
    def __init__(self, airflow):
        self.airflow, self.is_old = airflow, airflow.release < "3"
        self.folder = airflow.home / "dags"
        self.folder.mkdir(parents=True, exist_ok=True)
        operators = "airflow.operators" if self.is_old else "airflow.providers.standard.operators"
        more = ONLY_ON_3 if airflow.release >= "3.2" else ""
        (self.folder / "jobs.py").write_text(DAGS.format(operators=operators, more=more))
        airflow.run("-m", "airflow", "db", "migrate")
        airflow.run("-m", "airflow", "dags", "reserialize")
        airflow.run("-c", SEED)

    def dagwhen(self, command, *arguments, name=""):
        return run_command(
            command, f"{self.folder}{name and ':' + name}", *NOW, "--airflow", self.airflow.release, *arguments
        )

    def findings(self, history, name=""):
        result = self.dagwhen("audit", "--history", history, "--format", "json", name=name)
        assert result.status < 2, result.err
        return {
            (each["schedule"], each["code"], each["start"]) for each in result.json if each["code"] != "not-deployed"
        }

    def rows(self, query):
        with closing(sqlite3.connect(self.airflow.home / "airflow.db")) as database:
            cursor = database.execute(query)
            return [[column[0] for column in cursor.description], *cursor.fetchall()]

    def export(self):
        with open(path := self.airflow.scratch / "dag_run.csv", "w", newline="") as file:
            csv.writer(file).writerows(self.rows("select * from dag_run"))
        return path

    def pipe(self, script):
        """As `dagwhen ... | sh -e` does."""
        variables = self.airflow.variables
        return subprocess.run(["sh", "-e"], input=script, env=variables, capture_output=True, text=True, timeout=600)

    @contextmanager
    def serving(self):
        """Yields the URL, which has a path prefix, with a Viewer's password in the environment."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])
        url = f"http://127.0.0.1:{port}/airflow"
        if self.is_old:
            names = ("-u", "viewer", "-f", "A", "-l", "Viewer", "-e", "viewer@example.org")
            self.airflow.run("-m", "airflow", "sync-perm")
            self.airflow.run("-m", "airflow", "users", "create", *names, "-r", "Viewer", "-p", PASSWORD)
            settings = {"WEBSERVER__BASE_URL": url, "API__AUTH_BACKENDS": "airflow.api.auth.backend.basic_auth"}
            command = ["webserver", "--hostname", "127.0.0.1", "--port", port, "--workers", "1"]
        else:
            passwords = self.airflow.home / "simple_auth_manager_passwords.json.generated"
            passwords.write_text(json.dumps({"viewer": PASSWORD, "admin": PASSWORD}))
            settings = {"API__BASE_URL": url, "CORE__SIMPLE_AUTH_MANAGER_USERS": "viewer:viewer,admin:admin"}
            command = ["api-server", "--host", "127.0.0.1", "--port", port, "--workers", "1", "--apps", "core"]
        variables = self.airflow.variables | {f"AIRFLOW__{key}": text for key, text in settings.items()}
        with open(log := self.airflow.scratch / "server.log", "w") as output:
            arguments = [self.airflow.python, "-m", "airflow", *command]
            server = subprocess.Popen(arguments, env=variables, stdout=output, stderr=output, start_new_session=True)
        try:
            for _ in range(900):
                assert server.poll() is None, log.read_text()[-3000:]
                with suppress(httpx.TransportError):
                    httpx.get(f"{url}/health", trust_env=False)
                    break
                time.sleep(0.2)
            with mock.patch.dict(os.environ, DAGWHEN_USER="viewer", DAGWHEN_PASSWORD=PASSWORD):
                yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def read_by_api(seeded, url):
    """Like the functions below, it yields what was tried, what came of it, and what should have."""
    yield "audit by URL", seeded.findings(url), FINDINGS
    runs = seeded.dagwhen(
        "runs", "--history", url, "--from", "2025-06-01", "--to", "now", "--format", "json", name="hourly"
    )
    yield "paging", sum(each["outcome"] == "success" for each in runs.json), 142

    # All of its runs are from before the span.
    later = ("--now", "2025-06-16", "--from", "2025-05-01", "--history", url, "--format", "json")
    found = [(each["code"], each["start"]) for each in seeded.dagwhen("audit", *later, name="monthly").json]
    yield "runs before the span", found, [("missed-run", "2025-05-15T03:00:00+02:00")]

    alone = run_command("runs", url, "--only", "monthly", *NOW, "--from", "now", "-n", "1", "--format", "json")
    yield "a URL as the source", [each["run_after"] for each in alone.json], ["2025-06-15T03:00:00+02:00"]

    saved = run_command("history", url, "--from", "2025-05-01")
    (path := seeded.airflow.scratch / "saved.jsonl").write_text(saved.out)
    yield "a saved history", seeded.findings(path), FINDINGS
    yield "secrets in it", [word for word in ("private", PASSWORD, url) if word in saved.out], []

    with mock.patch.dict(os.environ, DAGWHEN_PASSWORD="wrong"):
        refused = seeded.dagwhen("audit", "--history", url)
    yield "a wrong password", (refused.status, "refused DAGWHEN_USER" in refused.err), (2, True)


def read_from_files(seeded):
    in_files = {each for each in FINDINGS if each[0] != "resting"}
    yield "the dag_run table", {each for each in seeded.findings(seeded.export()) if each[0] != "resting"}, in_files
    listing = seeded.airflow.run("-m", "airflow", "dags", "list-runs", *["-d"] * seeded.is_old, "ordered", "-o", "json")
    (path := seeded.airflow.scratch / "runs.json").write_text(listing.stdout)
    yield "the CLI's JSON", seeded.findings(path, "ordered"), {each for each in FINDINGS if each[0] == "ordered"}


def run_commands(seeded):
    script = seeded.dagwhen(
        "audit", "--history", seeded.export(), "--commands", "--only", "hourly", "--only", "ordered"
    ).out
    script += seeded.dagwhen("rerun", "--at", "2025-06-02T10:00Z", name="resting").out
    done = seeded.pipe(script)
    yield "the script", (done.returncode, done.stderr[-2000:] if done.returncode else ""), (0, "")
    query = "select dag_id, substr(data_interval_start, 6, 8), substr(data_interval_end, 6, 8) from dag_run where "
    created = [
        ("hourly", "06-03 10", "06-03 11"),
        ("hourly", "06-05 10", "06-05 11"),
        ("ordered", "06-05 02", "06-06 02"),
    ]
    yield "the runs created", seeded.rows(query + "run_type = 'backfill' order by 1, 2")[1:], created
    cleared = [("ordered", "06-02 02", "06-03 02"), ("resting", "06-02 04", "06-03 04")]
    yield "the runs cleared", seeded.rows(query + "clear_number > 0 order by 1, 2")[1:], cleared


def meet_refusals(seeded):
    """What dagwhen says that Airflow refuses, Airflow does refuse."""

    def fails(command, words):
        done = seeded.pipe(command)
        return bool(done.returncode) and words in done.stdout + done.stderr

    def backfill(name, first, last):
        said = seeded.dagwhen("backfill", "--from-date", first, "--to-date", last, name=name).out
        return said, "".join(line.strip() for line in said.splitlines() if line.startswith("  airflow"))

    if seeded.is_old:
        said, command = backfill("resting", "2025-06-04", "2025-06-06")
        yield "the warning of a deadlock", "deadlock" in said, True
        yield "the shortened backfill", seeded.pipe(f"{command} --reset-dagruns --yes </dev/null").returncode, 0
        for name, first, last in (("resting", "2025-06-05", "2025-06-06"), ("ordered", "2199-01-01", "2199-01-02")):
            yield f"a command for {first}", backfill(name, first, last)[1], ""
            yield (
                f"a backfill of {first}",
                fails(f"airflow dags backfill -s {first} -e {last} {name}", "deadlocked"),
                True,
            )
        return
    _, command = backfill("ordered", "2025-05-01", "2025-05-02")
    without = command.replace(" --reprocess-behavior failed", "")
    if seeded.airflow.release >= "3.2":
        said, none = backfill("scheduled_only", "2025-05-01", "2025-05-02")
        yield "the warning of allowed_run_types", ("allowed_run_types" in said, none), (True, "")
        yield "allowed_run_types", fails(without.replace("ordered", "scheduled_only"), "does not allow backfill"), True
    yield "a second backfill", fails(command, "only one running backfill"), True
    with closing(sqlite3.connect(seeded.airflow.home / "airflow.db")) as database, database:
        database.execute("update backfill set completed_at = created_at")
    yield "depends_on_past", fails(without, "depends_on_past"), True
    yield "the flag that redoes runs", seeded.pipe(command.replace("failed", "completed")).returncode, 0


def compare(airflow):
    seeded = SeededAirflow(airflow)
    with seeded.serving() as url:
        results = list(read_by_api(seeded, url))
    results += [*read_from_files(seeded), *run_commands(seeded), *meet_refusals(seeded)]
    differences = [f"{name}: got {got}\n    expected {wanted}" for name, got, wanted in results if got != wanted]
    return f"{len(results)} checks of its history and of printed commands", differences
