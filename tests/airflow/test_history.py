"""A real API server on the loopback, and dagwhen's printed commands piped into a shell that has the real CLI."""

import json
import re
import sys
from pathlib import Path

import httpx
import pytest

from dagwhen.engine.releases import NEWEST
from tests.releases import history
from tests.releases.environment import Environment

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("history")]


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    return history.SeededAirflow(Environment(NEWEST.text, Path(sys.executable), tmp_path_factory.mktemp("history")))


def hold(results):
    for name, got, wanted in results:
        assert got == wanted, name


def test_a_viewer_reads_the_history_by_the_api(seeded):
    with seeded.serving() as url:
        hold(history.read_by_api(seeded, url))
        clear_a_run_with_no_date(seeded, url)


def clear_a_run_with_no_date(seeded, url):
    """The CLI cannot, so dagwhen prints a request."""
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        token = http.post("auth/token", json={"username": "admin", "password": history.PASSWORD}).json()
        http.headers["Authorization"] = f"Bearer {token['access_token']}"
        run = {"dag_run_id": "by+hand", "logical_date": None, "run_after": "2025-06-07T12:00:00Z"}
        http.post("api/v2/dags/monthly/dagRuns", json=run).raise_for_status()
        http.patch("api/v2/dags/monthly/dagRuns/by%2Bhand", json={"state": "failed"}).raise_for_status()
        (finding,) = seeded.dagwhen("audit", "--history", url, "--format", "json", name="monthly").json
        path, body = re.search(r"POST /(\S+) (\{.*\})", finding["fix"]).groups()
        assert http.post(path, json=json.loads(body)).json()["state"] == "queued"
        http.delete(path.removesuffix("/clear")).raise_for_status()


def test_the_table_and_the_clis_json_give_the_same_findings(seeded):
    hold(history.read_from_files(seeded))


def test_the_printed_commands_work_when_piped_and_the_predicted_refusals_come(seeded):
    hold(history.run_commands(seeded))
    hold(history.meet_refusals(seeded))
