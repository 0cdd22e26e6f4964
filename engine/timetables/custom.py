"""A user's own Airflow Timetable class, which is run in a subprocess of their Python."""

import json
import os
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from dagwhen.engine.errors import Cancelled, InputError
from dagwhen.engine.files import exists, user_path
from dagwhen.engine.text import printable, quoted
from dagwhen.engine.times.instants import DAY, EPOCH, Instant
from dagwhen.engine.timetables.base import NaiveTimeError, Timetable, TimetableError
from dagwhen.engine.timetables.run_info import Restriction, RunInfo, Window


class CustomClass(NamedTuple):
    """Where a user's Timetable class is, and how to create it. Only command-line flags can specify one."""

    file: Path
    name: str
    data: str = "{}"
    python: str = sys.executable

    @classmethod
    def parse(cls, typed: str, data: str | None = None, python: str | None = None) -> Self:
        file, _, name = typed.rpartition(":")
        if not file or not name.isidentifier():
            raise InputError(f"{quoted(typed)} is not FILE:Class, as in plugins/workday.py:Workday.", "timetable")
        if not exists(user_path(file)):
            raise InputError(f"There is no file {quoted(file)}.", "timetable")
        try:
            if not isinstance(json.loads(data or "{}"), dict):
                raise ValueError("it must be an object, such as {}")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{quoted(data or '')} is not JSON for deserialize: {error}.", "timetable_data") from None
        return cls(user_path(file), name, data or "{}", str(user_path(python or sys.executable)))


IMPORT_TIMEOUT_SECONDS = 120.0
ANSWER_TIMEOUT_SECONDS = 10.0
_FIRST_BATCH, _LARGEST_BATCH = 16, 512
_PAST_SHOWN = 366 * DAY
_SUBPROCESS_SCRIPT = Path(__file__).with_name("custom_subprocess.py")

Reply = dict[str, Any]


class CustomTimetable(Timetable):
    """Forwards questions to the subprocess. Runs are fetched in growing batches."""

    def __init__(self, custom: CustomClass) -> None:
        self.custom = custom
        self._lock = threading.RLock()
        self._process: subprocess.Popen[str] | None = None
        self._replies: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._answers: dict[object, Reply] = {}
        self._batch = _FIRST_BATCH
        self._closed = False

    @cached_property
    def properties(self) -> Reply:
        """What the class reports about itself. Raises InputError if it cannot be created."""
        return self._ask({"ask": "facts"})

    @property
    def description(self) -> str:
        return printable(str(self.properties.get("description") or f"The timetable class {self.custom.name}."))

    @property
    def caveats(self) -> tuple[str, ...]:
        real = "That Python lacks time-machine, so the class sees the real clock, not the one given."
        return () if self.properties.get("sets_clock") else (real,)

    def next_dagrun_info(
        self, last_automated_data_interval: Window | None, restriction: Restriction, now: Instant
    ) -> RunInfo | None:
        last = last_automated_data_interval
        with self._lock:
            if (last, restriction, now) not in self._answers:
                self._fetch(last, restriction, now)
            reply = _checked(self._answers.pop((last, restriction, now)))
        return _run_info(reply)

    def _fetch(self, last: Window | None, restriction: Restriction, now: Instant) -> None:
        """Fetch this run, and the runs that the scheduler would ask for next."""
        self._answers.clear()
        reply = self._ask({"ask": "runs", "last": last, "restriction": restriction, "now": now, "count": self._batch})
        self._batch = min(2 * self._batch, _LARGEST_BATCH)
        while True:
            self._answers[last, restriction, now] = reply
            if not reply.get("more") or (info := _run_info(reply)) is None:
                return
            last, now = info.window, max(now, info.run_after)
            reply = self._reply(ANSWER_TIMEOUT_SECONDS)

    def infer_manual_data_interval(self, run_after: Instant) -> Window:
        return Window(*_checked(self._ask({"ask": "manual", "now": run_after}))["window"])

    def serialization_problem(self, restriction: Restriction, now: Instant) -> str:
        reply = self._ask({"ask": "round_trip", "restriction": restriction, "now": now})
        return printable(reply.get("fault") or reply.get("error", ""))

    def origin(self, start: Instant | None, anchor: Instant) -> Instant:
        return max(anchor - _PAST_SHOWN, EPOCH) if start is None else start

    def restriction_from(self, origin: Instant, restriction: Restriction) -> Restriction:
        return restriction  # A class can use the start date in any way, so do not invent one.

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _ask(self, question: Reply) -> Reply:
        with self._lock:
            if self._closed:
                raise Cancelled
            process = self._process or self._start()
            assert process.stdin
            with suppress(OSError, ValueError):  # A dead process is detected when the reply is read.
                print(json.dumps(question), file=process.stdin, flush=True)
            return self._reply(ANSWER_TIMEOUT_SECONDS)

    def _start(self) -> subprocess.Popen[str]:
        custom = self.custom
        try:
            self._process = process = subprocess.Popen(
                [custom.python, str(_SUBPROCESS_SCRIPT), os.path.abspath(custom.file), custom.name, custom.data],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise InputError(f"{quoted(custom.python)} cannot be run: {error.strerror}.", "python") from None
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_relay, args=(process, self._replies), daemon=True).start()
        for seconds, key, failure in (
            (IMPORT_TIMEOUT_SECONDS, "python", f"{quoted(custom.python)} must be a Python with Airflow installed"),
            (ANSWER_TIMEOUT_SECONDS, "timetable", f"{custom.name} cannot be built from {custom.file}"),
        ):
            if "error" in (reply := self._reply(seconds)):
                self._stop()
                raise InputError(f"{failure}: {printable(reply['error'])}.", key, _traceback(reply))
        return process

    def _reply(self, seconds: float) -> Reply:
        try:
            line = self._replies.get(timeout=seconds)
            error = "its process ended without an answer"
        except queue.Empty:
            line, error = "", f"it timed out, with no answer in {seconds:g} seconds"
        if self._closed:
            raise Cancelled
        with suppress(ValueError):
            if isinstance(reply := json.loads(line), dict):
                return reply
        self._stop()
        return {"error": error}

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            with suppress(OSError):
                process.stdin.close()


def _relay(process: subprocess.Popen[str], replies: "queue.SimpleQueue[str]") -> None:
    assert process.stdout
    with process.stdout:
        for line in process.stdout:
            if line.startswith("{"):  # Start-up scripts may print before the subprocess redirects its output.
                replies.put(line)
    replies.put("")
    process.wait()


def _run_info(reply: Reply) -> RunInfo | None:
    return RunInfo(reply["run_after"], Window(*reply["window"])) if "window" in reply else None


def _traceback(reply: Reply) -> str:
    return "\n".join(map(printable, reply.get("traceback", "").splitlines()))


def _checked(reply: Reply) -> Reply:
    if "error" not in reply:
        return reply
    reason = f"the class fails: {printable(reply['error'])}"
    if reply.get("naive"):
        raise NaiveTimeError(reason, "Return pendulum DateTimes that have a time zone.", permanent=True)
    raise TimetableError(reason, "Airflow would show only 'no next run'.", permanent=True, traceback=_traceback(reply))
