"""The script that runs a custom Timetable class in the user's own Python, and answers in JSON lines.

dagwhen starts this file as a subprocess and never imports it. It must not import dagwhen, which may not be installed in
that Python.
"""

from __future__ import annotations

import contextlib
import datetime
import importlib.util
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TextIO

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)  # noqa: UP017 - it may be Python 3.9.
MICROSECOND = datetime.timedelta(microseconds=1)
MAX_BATCH_SECONDS = 0.5
RUNS_COMPARED = 20


class NaiveDatetime(Exception):
    pass


class TimetableRunner:
    def __init__(self) -> None:
        import pendulum
        from airflow.timetables import base

        self.pendulum, self.base = pendulum, base
        self.clock: Any = None
        with contextlib.suppress(ImportError):
            self.clock = importlib.import_module("time_machine")

    def build(self, file: str, name: str, data: str) -> None:
        sys.path.insert(0, str(Path(file).parent))
        spec = importlib.util.spec_from_file_location("dagwhen_custom_timetable", file)
        if spec is None or spec.loader is None:
            raise ImportError("it is not a Python file")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        if not hasattr(getattr(module, name, None), "next_dagrun_info"):
            raise ImportError(f"it has no Timetable class named {name}")
        self.timetable = getattr(module, name).deserialize(json.loads(data))

    def answers(self, question: dict[str, Any]) -> Iterator[dict[str, Any]]:
        if question["ask"] == "facts":
            yield {"description": str(self.timetable.description), "sets_clock": self.clock is not None}
        elif question["ask"] == "manual":
            with self.at(question["now"]):
                window = self.timetable.infer_manual_data_interval(run_after=self.moment(question["now"]))
            yield {"window": [instant(window.start), instant(window.end)]}
        elif question["ask"] == "round_trip":
            yield {"fault": self.serialization_problem(question)}
        else:
            began = time.perf_counter()
            for number, run in enumerate(self.runs(self.timetable, question), 1):
                more = bool(run) and number < question["count"] and time.perf_counter() - began < MAX_BATCH_SECONDS
                yield {**run, "more": more}
                if not more:
                    return

    def runs(self, timetable: Any, question: dict[str, Any]) -> Iterator[dict[str, Any]]:
        earliest, latest, catchup = question["restriction"]
        restriction = self.base.TimeRestriction(self.moment(earliest), self.moment(latest), catchup)
        last, now = question.get("last"), question["now"]
        while True:
            # The scheduler reads the last interval back from its database, and so in UTC.
            interval = last and self.base.DataInterval(*map(self.moment, last))
            with self.at(now):
                info = timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=restriction)
            if info is None:
                yield {}
                return
            run_after = instant(info.run_after)
            last, now = ([instant(info.data_interval.start), instant(info.data_interval.end)], max(now, run_after))
            yield {"run_after": run_after, "window": last}

    def serialization_problem(self, question: dict[str, Any]) -> str:
        before = self.first_runs(self.timetable, question)
        data = json.dumps(self.timetable.serialize(), sort_keys=True)
        copy = type(self.timetable).deserialize(json.loads(data))
        if self.first_runs(copy, question) != before:
            return f"built again from {data}, it gives other runs"
        again = json.dumps(copy.serialize(), sort_keys=True)
        return "" if again == data else f"it serializes as {data}, but its copy as {again}"

    def first_runs(self, timetable: Any, question: dict[str, Any]) -> list[dict[str, Any]]:
        runs = []
        with contextlib.suppress(Exception, SystemExit):  # The exception is reported when the runs are listed.
            for run in self.runs(timetable, question):
                runs.append(run)
                if len(runs) == RUNS_COMPARED:
                    break
        return runs

    def moment(self, micros: int | None) -> Any:
        return None if micros is None else self.pendulum.instance(EPOCH + micros * MICROSECOND).in_timezone("UTC")

    def at(self, now: int) -> Any:
        return self.clock.travel(EPOCH + now * MICROSECOND, tick=False) if self.clock else contextlib.nullcontext()


def instant(moment: datetime.datetime) -> int:
    offset = moment.utcoffset()
    if offset is None:
        raise NaiveDatetime(f"it gives {moment.isoformat()}, a naive time with no zone")
    wall = datetime.datetime(*moment.timetuple()[:6], moment.microsecond, tzinfo=EPOCH.tzinfo)
    if not 1900 < wall.year < 9000:
        raise ValueError(f"{moment.isoformat()} is not a time that dagwhen can follow")
    return (wall - offset - EPOCH) // MICROSECOND


def failure(error: BaseException) -> dict[str, Any]:
    if isinstance(error, NaiveDatetime):
        return {"error": str(error), "naive": True}
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != __file__ and not frame.filename.startswith("<frozen")
    ]
    summary = f"{type(error).__name__}: {error}"
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames), summary]
    return {"error": summary, "traceback": "".join(lines) if frames else ""}


def listen(pipe: TextIO, questions: SimpleQueue[str]) -> None:
    for line in pipe:
        questions.put(line)
    os._exit(0)  # dagwhen has exited. Stop even if the user's class is hanging in the main thread.


def main() -> None:
    # Move the pipes to other descriptors, so that print() and input() in the user's code cannot disturb them.
    replies, pipe = os.fdopen(os.dup(1), "w"), os.fdopen(os.dup(0))
    devnull = os.open(os.devnull, os.O_RDWR)
    os.dup2(devnull, 0)
    os.dup2(devnull, 1)
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    questions: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=listen, args=(pipe, questions), daemon=True).start()

    def send(reply: dict[str, Any]) -> None:
        print(json.dumps(reply), file=replies, flush=True)

    try:
        runner = TimetableRunner()
        send({})
        runner.build(*sys.argv[1:])
        send({})
    except BaseException as error:
        send(failure(error))
        return
    while True:
        try:
            for reply in runner.answers(json.loads(questions.get())):
                send(reply)
        except BaseException as error:  # Report even a sys.exit() in the class as an error.
            send(failure(error))


if __name__ == "__main__":
    main()
