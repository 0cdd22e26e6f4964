"""The client against a mock of Airflow on the loopback, for the faults that a real server will not show on demand."""

import shutil
import ssl
import subprocess
import time

import pytest

from dagwhen.engine.errors import Cancelled
from dagwhen.engine.history.sources import read_history
from tests.histories import NOW, job, run, write_jobs
from tests.mock_airflow import PAGE, SECRET, MockAirflow
from tests.support import at, run_command


@pytest.fixture
def airflow(monkeypatch):
    monkeypatch.setenv("DAGWHEN_USER", "me")
    monkeypatch.setenv("DAGWHEN_PASSWORD", SECRET)
    write_jobs(job("a"))
    mock = MockAirflow()
    yield mock
    mock.close()


def audit(url, *more):
    result = run_command("audit", "dags", "--history", url, "--now", NOW, "--format", "json", *more)
    assert SECRET not in result.out + result.err
    return result


def finds_the_one_miss(url, *more):
    assert [(each["code"], each["start"]) for each in audit(url, *more).json] == [
        ("missed-run", "2026-05-01T05:00:00+00:00")
    ]


def is_refused(url, words):
    status, out, err = audit(url)
    assert (status, out) == (2, "")
    assert words in err


@pytest.mark.parametrize("version", [1, 2])
def test_it_finds_the_version_pages_and_ends_the_history_at_the_servers_time(airflow, version):
    airflow.version = version
    finds_the_one_miss(f"{airflow.url}/api/v1/")
    assert {path for method, path, *_ in airflow.requests if method != "GET"} == (
        {"/auth/token"} if version == 2 else set()
    )


@pytest.mark.parametrize("version", [1, 2])
def test_it_asks_for_the_span_and_a_few_runs_before_it(airflow, version):
    airflow.version = version
    finds_the_one_miss(airflow.url, "--from", "2026-05-01T05:00")
    history = read_history([airflow.url], at("2026-05-01T20:00Z"), at(NOW))
    assert (history.count <= PAGE + 3, history.airflow) == (True, ["2.10.5", "3.1.8"][version - 1])


def test_a_token_is_used_as_it_is(airflow, monkeypatch):
    airflow.token = SECRET
    monkeypatch.setenv("DAGWHEN_TOKEN", f"{SECRET}\n")
    finds_the_one_miss(airflow.url)
    assert {(method, sent) for method, _, _, sent in airflow.requests} == {("GET", f"Bearer {SECRET}")}
    airflow.token = "another"
    is_refused(airflow.url, "refused DAGWHEN_TOKEN")


@pytest.mark.parametrize(("version", "words"), [(2, "refused DAGWHEN_USER"), (1, "basic_auth")])
def test_a_refused_login(airflow, monkeypatch, version, words):
    airflow.version = version
    monkeypatch.setenv("DAGWHEN_PASSWORD", f"{SECRET}!")
    is_refused(airflow.url, words)


def test_no_credentials(airflow, monkeypatch):
    monkeypatch.delenv("DAGWHEN_PASSWORD")
    is_refused(airflow.url, "Set both")
    monkeypatch.delenv("DAGWHEN_USER")
    is_refused(airflow.url, "needs a sign-in")


def test_an_expired_login_is_renewed(airflow):
    airflow.on_page(3, lambda: setattr(airflow, "token", "second"))
    finds_the_one_miss(airflow.url)
    assert [method for method, *_ in airflow.requests].count("POST") == 2


@pytest.mark.parametrize("after", ["1", "Fri, 01 May 2026 23:30:01 GMT"])
@pytest.mark.slow
def test_it_waits_as_long_as_the_server_asks(airflow, after):
    airflow.on_page(2, lambda: (429, "slow down", {"Retry-After": after}))
    began = time.monotonic()
    finds_the_one_miss(airflow.url)
    assert time.monotonic() - began >= 1


def test_it_does_not_wait_for_an_hour(airflow):
    airflow.on_page(2, lambda: (429, "", {"Retry-After": "3600"}))
    is_refused(airflow.url, "asks to wait 3,600 s")


FAULTS = {"500": (500, "oops"), "cut": (200, '{"dag_runs": [', {"Content-Length": 5000})}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_on_page_three_is_retried(airflow, fault):
    airflow.on_page(3, lambda: FAULTS[fault])
    finds_the_one_miss(airflow.url)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (FAULTS["500"], "500 Internal Server Error"),
        (FAULTS["cut"], "the connection was cut"),
        ((200, {"dag_runs": [], "total_entries": 43}), "of the 43 dag_runs"),
        ((200, "<html>Sign in</html>"), "a web page"),
        ((200, {"results": []}), "no dag_runs"),
    ],
    ids=["500", "cut", "short", "html", "other JSON"],
)
@pytest.mark.slow
def test_a_lasting_fault_on_page_three_is_an_error_and_no_list_of_misses(airflow, answer, words):
    airflow.on_page(3, lambda: answer, always=True)
    is_refused(airflow.url, words)


def test_a_run_created_while_paging_changes_nothing(airflow):
    airflow.on_page(2, lambda: airflow.runs.append(run("a", 24)))
    finds_the_one_miss(airflow.url)


def test_a_run_deleted_while_paging_hides_no_other(airflow):
    airflow.on_page(2, lambda: airflow.runs.__delitem__(slice(0, 3)))
    finds_the_one_miss(airflow.url)


def test_a_redirect_to_another_origin_is_not_followed(airflow):
    other = MockAirflow()
    airflow.fault = lambda path: (302, "", {"Location": f"{other.url}/login?state={SECRET}"})
    is_refused(airflow.url, f"redirects to {other.url}/login")
    other.close()
    assert other.requests == []


def test_a_proxy_in_the_environment_never_sees_a_plain_request(airflow, monkeypatch):
    proxy = MockAirflow()
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    finds_the_one_miss(airflow.url)
    proxy.close()
    assert proxy.requests == []


@pytest.mark.skipif(shutil.which("openssl") is None, reason="It needs openssl to make a certificate.")
def test_tls_is_verified_and_a_private_authority_can_be_trusted(airflow, monkeypatch):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run(
        ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("cert.pem", "key.pem")
    secure = MockAirflow(tls)
    monkeypatch.setenv("no_proxy", "*")
    is_refused(secure.url, "Set SSL_CERT_FILE")
    assert secure.requests == []
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    is_refused(secure.url, "names no certificate")
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    finds_the_one_miss(secure.url)
    secure.close()


def test_it_pages_back_past_other_runs_to_the_scheduled_ones_before_the_span(airflow):
    others = [run("a", 4.1 + number / 100, kind="asset_triggered", date=4.1 + number / 100) for number in range(30)]
    airflow.runs = sorted(airflow.runs + others, key=lambda each: each["run_after"])
    finds_the_one_miss(airflow.url, "--from", "2026-05-01T05:00")


def test_a_sign_in_page_or_no_api_or_no_server(airflow):
    airflow.fault = lambda path: (200, "<html>Sign in</html>")
    is_refused(airflow.url, "If that is a sign-in page")
    airflow.fault = lambda path: (404, "")
    is_refused(airflow.url, "There is no Airflow REST API")
    airflow.close()
    is_refused(airflow.url, "cannot be reached")


def test_credentials_never_go_in_the_clear_to_another_host_or_in_a_url(airflow, monkeypatch):
    monkeypatch.setattr("httpx.Client.send", lambda *_, **__: pytest.fail("A request was made."))
    is_refused("http://airflow.invalid", "only over TLS")
    is_refused(airflow.url.replace("//", f"//me:{SECRET}@"), "no user, password or query")
    is_refused("https://", "not valid")
    monkeypatch.setenv("DAGWHEN_TOKEN", f"{SECRET}\nX: y")
    is_refused(airflow.url, "a line break")
    assert SECRET not in run_command("check", f"https://me:{SECRET}@airflow.invalid").err


def test_a_projects_files_cannot_name_the_url(airflow, folder):
    for key in ("history", "dags"):
        folder({".dagwhen.toml": f'{key} = ["{airflow.url}"]\n', ".env": f"DAGWHEN_HISTORY={airflow.url}\n"})
        assert run_command("audit").status == 2
    assert airflow.requests == []


def test_progress_is_reported_and_a_checkpoint_can_cancel(airflow):
    seen = []

    def checkpoint():
        if len(seen) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_history([airflow.url], 0, at(NOW), progress=lambda *counts: seen.append(counts), checkpoint=checkpoint)
    assert seen == [(10, 43), (19, 43)]


def test_a_url_is_a_source_and_its_history_can_be_saved(airflow, folder):
    (listed,) = run_command("list", airflow.url, "--format", "json").json
    assert (listed["name"], listed["schedule"], listed["airflow"]) == ("a", "0 * * * *", "3.1.8")
    folder({"saved.jsonl": run_command("history", airflow.url, "--from", "2026-04-01").out})
    finds_the_one_miss("saved.jsonl")
