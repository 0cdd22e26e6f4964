"""A mock of Airflow's REST API on the loopback. Its one DAG is hourly, and has missed one run."""

import json
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.histories import reported, runs

SECRET = "s3cret-value"
PAGE = 10


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock, url = self.server, urlsplit(self.path)
        query, sent = dict(parse_qsl(url.query)), self.rfile.read(int(self.headers["Content-Length"] or 0))
        mock.requests.append((self.command, url.path, query, self.headers["Authorization"]))
        mock.pages += url.path.endswith("~/dagRuns")
        answer = mock.fault(url.path) or mock.answer(url.path, query, self.headers["Authorization"], sent)
        status, body, headers = (*answer, {})[:3]
        content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response_only(status)
        for name, value in (
            {"Content-Length": len(content), "Date": "Fri, 01 May 2026 23:30:00 GMT"} | headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET


class MockAirflow(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.runs = [*runs("a", range(-20, 24), but=(5,))]
        self.version, self.token, self.requests, self.pages = 2, "first", [], 0
        self.fault = lambda path: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, path, query, authorization, sent):
        if path == "/auth/token" and self.version == 2:
            return (
                (201, {"access_token": self.token}) if json.loads(sent)["password"] == SECRET else (401, sent.decode())
            )
        if not path.startswith(f"/api/v{self.version}/"):
            return 404, "<html>Not found</html>"
        if path.endswith("/version"):
            return 200, {"version": "3.1.8" if self.version == 2 else "2.10.5+composer"}
        if authorization not in (f"Bearer {self.token}", f"Basic {b64encode(f'me:{SECRET}'.encode()).decode()}"):
            return 401, {"detail": f"{authorization} is not valid"}
        if path.endswith("/dags"):
            return 200, {"dags": [reported("a", next_run=(23, 24))], "total_entries": 1}
        if path.endswith("/details"):
            return 200, reported("a", timezone="Timezone('UTC')", catchup=False)
        name, field = ("run_after", "run_after") if self.version == 2 else ("execution_date", "logical_date")
        found = [
            each for each in self.runs if query.get(f"{name}_gte", "") <= each[field] <= query.get(f"{name}_lte", "~")
        ]
        found = found[::-1] if query["order_by"].startswith("-") else found
        return 200, {"dag_runs": found[int(query["offset"]) :][:PAGE], "total_entries": len(found)}

    def on_page(self, number, act, *, always=False):
        def fault(path):
            return (
                act()
                if path.endswith("~/dagRuns") and (self.pages >= number if always else self.pages == number)
                else None
            )

        self.fault = fault

    def close(self):
        self.shutdown()
        self.server_close()
