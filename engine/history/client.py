"""Fetches a run history from Airflow's REST API, v1 or v2. Apart from signing in, it only sends GET requests."""

import ipaddress
import os
import re
import time
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.files import Checkpoint
from dagwhen.engine.history.records import Record, dag_from, run_from
from dagwhen.engine.history.runs import DagRun, ReportedDag, RunHistory, by_dag
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import SECOND, Instant, from_datetime

T = TypeVar("T")

_PAGE_SIZE = 1000  # Airflow cuts this to its own maximum, which is 100 by default.
_EARLIER_PAGE_SIZE = 25
_EARLIER_SCHEDULED_RUNS = 3  # Enough to show that the schedule was in effect when the span began.
_MAX_EARLIER_RUNS = 1000
_ATTEMPTS = 4
_FIRST_WAIT = 0.25  # Seconds. It doubles at each attempt.
_LONGEST_WAIT = 120
_TIMEOUT = httpx.Timeout(60, connect=10)
_RETRIED = frozenset({429, 500, 502, 503, 504})
_REFUSED = frozenset({401, 403})
_HOW_TO_SIGN_IN = "Set DAGWHEN_TOKEN, or DAGWHEN_USER and DAGWHEN_PASSWORD."

Progress = Callable[[int, int], object]
"""Takes the number of runs fetched so far, and the number that there are."""


class _NoSuchPage(InputError):
    pass


class _Refused(InputError):
    pass


def fetch_history(
    url: str,
    since: Instant,
    clock: Instant,
    *,
    details: bool = False,
    progress: Progress = lambda done, total: None,
    checkpoint: Checkpoint = lambda: None,
) -> RunHistory:
    """Every run from `since` on, and each scheduled DAG's last few before it. Anything less raises InputError."""
    with _http_client(_parse_url(url)) as http:
        api = _AirflowApi(http, checkpoint)
        api.connect()
        # A run that Airflow creates from here on may or may not be listed, so the history ends here.
        until = min(clock, api.server_time or clock)
        every_dag = {"only_active" if api.major == 1 else "exclude_stale": "false", "order_by": "dag_id"}
        dags = api.list_all("dags", "dags", every_dag, dag_from, attrgetter("dag_id"))
        in_span = {f"{api.date_field}_gte": iso(since), "order_by": "id"}
        runs = api.list_all("dags/~/dagRuns", "dag_runs", in_span, run_from, attrgetter("dag_id", "run_id"), progress)

        earlier: list[DagRun] = []
        live = {dag.dag_id: dag for dag in dags if not dag.is_stale}
        for number, dag in enumerate(list(live.values()), 1):
            if dag.schedule != "None":
                earlier += api.runs_before(dag, since)
            if details:
                live[dag.dag_id] = api.details(dag)
            progress(len(runs) + len(earlier), len(runs) + len(earlier) + len(live) - number)
    return RunHistory(by_dag(earlier + runs), until, {dag.dag_id: dag for dag in dags} | live, since, api.release)


def _http_client(base: httpx.URL) -> httpx.Client:
    try:
        # A proxy from the environment would see the credentials of a plain HTTP request to the loopback.
        return httpx.Client(base_url=base, timeout=_TIMEOUT, trust_env=base.scheme == "https")
    except OSError:
        raise InputError("SSL_CERT_FILE or SSL_CERT_DIR names no certificate that can be read.") from None
    except (ImportError, ValueError, httpx.InvalidURL):
        raise InputError(
            "A proxy variable, such as HTTPS_PROXY or ALL_PROXY, is not the URL of an HTTP proxy."
        ) from None


def _parse_url(text: str) -> httpx.URL:
    """No message quotes the text, since it may hold a secret."""
    try:
        url = httpx.URL(text.strip())
        host = url.host
    except (httpx.InvalidURL, ValueError):
        host = ""
    if not host or not 0 < (url.port or 1) < 2**16:
        raise InputError("Airflow's URL is not valid. Give one such as https://airflow.example.com.")
    if url.userinfo or url.query:
        raise InputError(f"Airflow's URL must have no user, password or query. {_HOW_TO_SIGN_IN}")
    return url.copy_with(path=re.sub(r"(/api/v[12]\b.*|/home)?/*$", "", url.path, count=1) + "/", fragment=None)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class _AirflowApi:
    def __init__(self, http: httpx.Client, checkpoint: Checkpoint) -> None:
        self._http = http
        self._checkpoint = checkpoint
        self._name = str(http.base_url).rstrip("/")
        self._token = os.environ.get("DAGWHEN_TOKEN", "").strip().removeprefix("Bearer ")
        self._user, self._password = (os.environ.get(f"DAGWHEN_{name}", "") for name in ("USER", "PASSWORD"))
        self._is_connected = False
        self.major = 2  # Of the API, not of Airflow.
        self.release = ""
        self.server_time: Instant | None = None

    @property
    def date_field(self) -> str:
        return "execution_date" if self.major == 1 else "run_after"

    def connect(self) -> None:
        """Find the API's version, and sign in."""
        self._check_credentials()
        if self._token:
            self._http.headers["Authorization"] = f"Bearer {self._token}"
        try:
            answer = self._json("GET", "api/v2/version")
        except (_NoSuchPage, _Refused) as first:
            self.major = 1
            if self._user and not self._token:
                self._http.auth = httpx.BasicAuth(self._user, self._password)
            try:
                answer = self._json("GET", "api/v1/version")
            except _NoSuchPage:
                if isinstance(first, _Refused):
                    raise first from None
                raise InputError(
                    f"There is no Airflow REST API at {self._name}: it has neither /api/v2 nor /api/v1. "
                    "Give the address of Airflow's web UI, with its path prefix if it has one."
                ) from None
        version = re.match(r"[23]\.\d{1,3}\.\d{1,3}", str(answer.get("version")))
        self.release, self._is_connected = version[0] if version else str(self.major + 1), True
        if self._signs_in_for_token:
            self._sign_in()

    def _check_credentials(self) -> None:
        url = self._http.base_url
        if not self._token and bool(self._user) != bool(self._password):
            raise InputError("Only one of DAGWHEN_USER and DAGWHEN_PASSWORD is set. Set both.")
        if not re.fullmatch(r"[!-~]*", self._token):
            raise InputError("DAGWHEN_TOKEN has a space, a line break or another character that no token has.")
        if not (self._user + self._password).isprintable():
            raise InputError("DAGWHEN_USER or DAGWHEN_PASSWORD has a line break or another unprintable character.")
        if (self._token or self._user) and url.scheme != "https" and not _is_loopback(url.host):
            raise InputError(
                f"{self._name} is plain HTTP, and credentials are sent only over TLS or to this machine. "
                "Use https://, or forward a local port to Airflow."
            )

    @property
    def _signs_in_for_token(self) -> bool:
        return self.major == 2 and bool(self._user) and not self._token

    def _sign_in(self) -> None:
        self._http.headers.pop("Authorization", None)
        answer = self._json("POST", "auth/token", json={"username": self._user, "password": self._password})
        if not re.fullmatch(r"[!-~]+", token := str(answer.get("access_token") or "")):
            raise InputError(f"{self._name} gave no token for DAGWHEN_USER. Set DAGWHEN_TOKEN instead.")
        self._http.headers["Authorization"] = f"Bearer {token}"

    def _get(self, path: str, query: Mapping[str, str | int] | None = None) -> Record:
        request = partial(self._json, "GET", f"api/v{self.major}/{path}", params=query)
        try:
            return request()
        except _Refused:
            if not self._signs_in_for_token:
                raise
        self._sign_in()  # The token may have expired.
        return request()

    def _json(self, method: str, path: str, **options: Any) -> Record:
        response = self._send(method, path, options)
        status = response.status_code
        if response.is_redirect:
            target = (
                response.next_request.url.copy_with(query=None, fragment=None, userinfo=b"")
                if response.next_request
                else "another address"
            )
            raise _Refused(
                f"{self._name} redirects to {target}, and dagwhen follows no redirect. If that is Airflow, give its "
                "address. If it is a sign-in page, set DAGWHEN_TOKEN to a token that it accepts."
            )
        if status in _REFUSED:
            raise _Refused(self._why_refused(status, path))
        if not response.is_success:
            error = _NoSuchPage if status in (404, 405) else InputError
            raise error(f"{self._name} answered {_status(response)} for /{path}.")
        with suppress(ValueError, RecursionError):
            if isinstance(answer := response.json(), dict):
                self.server_time = _http_date(response.headers.get("Date"))
                return answer
        raise _Refused(
            f"{self._name} answered /{path} with a web page or other text, not JSON. If that is a sign-in page, "
            "set DAGWHEN_TOKEN to a token that it accepts. Otherwise check the address."
        )

    def _why_refused(self, status: int, path: str) -> str:
        if not (self._token or self._user):
            return f"{self._name} needs a sign-in ({status}). {_HOW_TO_SIGN_IN}"
        rights = "lack the Viewer role" if status == 403 else "be wrong"
        if self._token:
            return f"{self._name} refused DAGWHEN_TOKEN for /{path} ({status}). It may have expired, or {rights}."
        backend = " Airflow 2 takes a password only if [api] auth_backends has basic_auth." if self.major == 1 else ""
        refused = f"{self._name} refused DAGWHEN_USER and DAGWHEN_PASSWORD for /{path} ({status})."
        return f"{refused} They may {rights}.{backend}"

    def _send(self, method: str, path: str, options: Mapping[str, Any]) -> httpx.Response:
        for attempt in range(_ATTEMPTS):
            self._checkpoint()
            wait = _FIRST_WAIT * 2**attempt
            try:
                response = self._http.request(method, path, **options)
            except httpx.HTTPError as error:
                problem = _network_problem(error)
                if not self._is_connected:
                    raise InputError(f"{self._name} cannot be reached: {problem}.") from None
            else:
                if response.status_code not in _RETRIED:
                    return response
                problem, wait = f"it answered {_status(response)}", max(wait, _retry_after(response))
                if wait > _LONGEST_WAIT:
                    raise InputError(
                        f"{self._name} answered {_status(response)}, and asks to wait {wait:,.0f} s. Try again then."
                    )
            deadline = time.monotonic() + (wait if attempt + 1 < _ATTEMPTS else 0)
            while (left := deadline - time.monotonic()) > 0:
                self._checkpoint()
                time.sleep(min(left, 0.1))
        raise InputError(
            f"{self._name} failed {_ATTEMPTS} times to answer /{path}: {problem}. "
            "A partial history would show false misses, so none is used."
        )

    def _page(
        self, path: str, key: str, query: Mapping[str, str | int], convert: Callable[[Record], T]
    ) -> tuple[list[T], int]:
        match self._get(path, query):
            case {"total_entries": int(total), **page} if isinstance(records := page.get(key), list) and all(
                isinstance(each, dict) for each in records
            ):
                try:
                    return list(map(convert, records)), total
                except InputError as error:
                    raise InputError(f"In the answer from {self._name}, {error}.") from None
        raise InputError(f"{self._name} answered /{path} with JSON that has no {key} or no total_entries.")

    def list_all(
        self,
        path: str,
        key: str,
        query: Mapping[str, str],
        convert: Callable[[Record], T],
        identity: Callable[[T], Hashable],
        progress: Progress = lambda done, total: None,
    ) -> list[T]:
        """Each page repeats the last item of the one before, which shows if a deletion has moved items past us."""
        for _ in range(_ATTEMPTS):
            found: dict[Hashable, T] = {}
            offset, overlaps = 0, False
            while True:
                items, total = self._page(path, key, {**query, "limit": _PAGE_SIZE, "offset": offset}, convert)
                if overlaps and (not items or identity(items[0]) not in found):
                    break
                known = len(found)
                found.update((identity(item), item) for item in items)
                progress(len(found), max(total, len(found)))
                if offset + len(items) >= total and len(found) >= total:
                    return list(found.values())
                if len(found) == known:
                    break
                overlaps = len(items) > 1
                offset += len(items) - overlaps
        raise InputError(
            f"{self._name} gave {len(found):,} of the {total:,} {key} that it counts, in each of {_ATTEMPTS} tries. "
            "A partial history would show false misses, so none is used."
        )

    def runs_before(self, dag: ReportedDag, since: Instant) -> list[DagRun]:
        """Its latest runs, with none left out between them and `since`."""
        query = {f"{self.date_field}_lte": iso(since), "order_by": f"-{self.date_field}"}
        runs: list[DagRun] = []
        wanted = 0 if dag.schedule in ("Asset", "Dataset") else _EARLIER_SCHEDULED_RUNS
        # Airflow 3 has no such page for a DAG that it has not serialized.
        with suppress(_NoSuchPage):
            while len(runs) < _MAX_EARLIER_RUNS:
                paging = {"limit": _EARLIER_PAGE_SIZE, "offset": len(runs)}
                page, total = self._page(f"{_dag_path(dag.dag_id)}/dagRuns", "dag_runs", {**query, **paging}, run_from)
                runs += page
                scheduled = sum(run.is_from_scheduler and run.run_after < since for run in runs)
                if not page or len(runs) >= total or scheduled >= wanted:
                    break
        return runs

    def details(self, dag: ReportedDag) -> ReportedDag:
        with suppress(_NoSuchPage):
            more = dag_from(self._get(f"{_dag_path(dag.dag_id)}/details"))
            return replace(
                dag, timezone=more.timezone, catchup=more.catchup, start_date=more.start_date, end_date=more.end_date
            )
        return dag


def _dag_path(dag_id: str) -> str:
    return f"dags/{quote(dag_id, safe='')}"


def _status(response: httpx.Response) -> str:
    """The server's own words are never shown, since they may repeat what it was sent."""
    return f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()


def _network_problem(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "it did not answer in time"
    if not isinstance(error, httpx.ConnectError):
        return "the connection was cut, or the answer was damaged"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return (
            "its TLS certificate is not trusted. Set SSL_CERT_FILE to the certificate of the authority that signed it"
        )
    return str(error) or "the connection failed"


def _http_date(text: str | None) -> Instant | None:
    with suppress(ValueError):
        return from_datetime(parsedate_to_datetime(text or ""))
    return None


def _retry_after(response: httpx.Response) -> float:
    text = response.headers.get("Retry-After", "").strip()
    if text.isascii() and text.isdigit():
        return float(text)
    then, now = _http_date(text), _http_date(response.headers.get("Date"))
    return 0 if then is None or now is None else (then - now) / SECOND
