"""Reads run histories from files, and writes the file that `dagwhen history` prints."""

import io
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode
from dagwhen.engine.history.csv_files import RunTable
from dagwhen.engine.history.records import Record, dag_from, dag_record, major_of, parse_iso, run_from, run_record
from dagwhen.engine.history.runs import DagRun, ReportedDag, RunHistory, by_dag
from dagwhen.engine.releases import Release
from dagwhen.engine.text import counted, listed
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import EPOCH, Instant
from dagwhen.engine.timetables.run_info import Window

MAX_HISTORY_BYTES = 500_000_000
FORMAT_VERSION = 1
"""Of the file that `history_file_lines` writes. Every version must keep opening."""

_HEADER_KEY = "dagwhen_history"
_RUNS_PER_PAGE = 100
_CHUNK = 2**20
# Airflow's CLI logs to standard output, and one entry may have several lines.
_LOG_ENTRY = r"(?:(?:\x1b\[[\d;]*m|\[)*\d{4}-\d\d-\d\d[T ]|/\S+\.py:\d+).*\n(?:(?![\[{]).*\n)*+"
_BETWEEN_OBJECTS = re.compile(rf"{_LOG_ENTRY}|[\s,\ufeff]+|[\[\]]")
_STARTS_AS_JSON = re.compile(rf"(?:{_LOG_ENTRY}|\s)*+[\[{{]\s*[\[\]{{}}\"]")

Checkpoint = Callable[[], object]


class _Page(NamedTuple):
    path: Path
    keys: list[tuple[str, str | Instant]]  # Those of its items. Each begins with the DAG's id.
    total: int


@dataclass
class _File:
    path: Path
    runs: list[DagRun] = field(default_factory=list)
    dags: dict[str, ReportedDag] | None = None
    run_pages: list[_Page] = field(default_factory=list)
    dag_pages: list[_Page] = field(default_factory=list)
    airflow: str | None = None
    span: Window | None = None
    lacks_last_page: bool = False  # Only cursor paging tells, since it may cap total_entries.


def read_history_files(paths: Sequence[Path], checkpoint: Checkpoint = lambda: None) -> list[RunHistory]:
    """A history for each file, but one for all the files that are pages of the same listing."""
    files = [_read(path, checkpoint) for path in paths]
    whole, parts = list[list[_File]](), list[_File]()
    for file in files:
        if file.lacks_last_page or _shortfall(file.run_pages) or _shortfall(file.dag_pages):
            parts.append(file)
        else:
            whole.append([file])
    for noun, short in (
        ("run", _shortfall([page for file in parts for page in file.run_pages])),
        ("DAG", _shortfall([page for file in parts for page in file.dag_pages])),
    ):
        if short:
            page, count = short
            raise InputError(
                f"{page.path} is incomplete: it has {counted(count, noun)}, and its total_entries is {page.total:,}. "
                "Give every page, or save the history with `dagwhen history URL`."
            )
    if parts and all(file.lacks_last_page for file in parts):
        raise InputError(f"{parts[-1].path} is incomplete: its last page has a next_cursor. Give every page.")
    if not any(file.runs or file.span for file in files):
        raise InputError(f"There is no run in {listed(paths)}.")
    return [_history(group) for group in (*whole, parts) if group]


def _history(files: list[_File]) -> RunHistory:
    runs = by_dag(run for file in files for run in file.runs)
    lists = [file.dags for file in files if file.dags is not None]
    dags = {dag_id: dag for each in lists for dag_id, dag in each.items()} if lists else None
    airflow = next((file.airflow for file in files if file.airflow), None)
    if span := files[0].span:
        return RunHistory(runs, span.end, dags, span.start, airflow)
    until = max(
        (max(run.queued or 0, run.started or 0, run.ended or 0) for own in runs.values() for run in own), default=0
    )
    # A table may have none of those columns. A scheduled run, unlike a manual one, is never created before it is due.
    due = (run.run_after for own in runs.values() for run in own if run.is_scheduled)
    return RunHistory(runs, until or max(due, default=EPOCH), dags, None, airflow)


def _shortfall(pages: Sequence[_Page]) -> tuple[_Page, int] | None:
    """A page whose listing lacks items, and how many it has. Pages may be of several listings, or one for each DAG."""

    def count(some: Iterable[_Page]) -> int:
        return len({key for page in some for key in page.keys})

    partial_totals = {page.total for page in pages if len(page.keys) < page.total}
    largest_listed = max((page.total for page in pages if page.keys), default=0)
    pages = [page for page in pages if page.total in partial_totals and (page.keys or page.total > largest_listed)]
    if len({page.total for page in pages}) == 1 and count(pages) == pages[0].total:
        return None
    per_dag = all(len({dag_id for dag_id, _ in page.keys}) == 1 and page.keys[0][1] for page in pages)
    listings: dict[tuple[str, int], list[_Page]] = defaultdict(list)
    for page in pages:
        listings[page.keys[0][0] if per_dag else "", page.total].append(page)
    # The total of one listing grows where runs are created between two of its pages.
    rest: dict[str, list[_Page]] = defaultdict(list)
    for (dag_id, total), own in listings.items():
        if count(own) < total:
            rest[dag_id] += own
    for own in rest.values():
        if count(own) < (largest := max(own, key=attrgetter("total"))).total:
            return largest, count(own)
    return None


def _read(path: Path, checkpoint: Checkpoint) -> _File:
    file = _File(path)
    try:
        with open(path, "rb", buffering=_CHUNK) as stream:
            if os.fstat(stream.fileno()).st_size > MAX_HISTORY_BYTES:
                raise _too_large()
            head = stream.peek()  # type: ignore[attr-defined]
            if not head:
                raise InputError("it is empty")
            encoding = json.detect_encoding(head)
            if _STARTS_AS_JSON.match(head.decode(encoding, "replace")):
                for record in _json_objects(io.TextIOWrapper(stream, encoding, "replace")):
                    checkpoint()
                    _add(file, record)
            else:
                if len(content := stream.read(MAX_HISTORY_BYTES + 1)) > MAX_HISTORY_BYTES:
                    raise _too_large()
                if head.startswith((b"PK\x03\x04", b"\x1f\x8b")):
                    raise InputError("it is a workbook or an archive. Save it as CSV, or unpack it")
                table = RunTable(decode(content))
                file.runs, file.airflow = table.runs(), major_of(table.columns)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} is not a usable run history: {error}.") from None
    return file


def _too_large() -> InputError:
    return InputError(f"it is over the limit of {MAX_HISTORY_BYTES // 10**6} MB. Export a shorter span")


def _json_objects(stream: TextIO) -> Iterator[Record]:
    """The outermost objects, one at a time, whether they follow one another or are in lists."""
    decoder, text, at = json.JSONDecoder(), "", 0
    depth = size = lines_before = 0
    has_more, needs_more = True, False
    while has_more or at < len(text):
        if has_more and (needs_more or len(text) - at < _CHUNK // 2):
            more = stream.read(max(_CHUNK, 3 * (len(text) - at)))
            if (size := size + len(more)) > MAX_HISTORY_BYTES:
                raise _too_large()
            lines_before += text.count("\n", 0, at)
            text, at, has_more, needs_more = text[at:] + more, 0, bool(more), False
        elif between := _BETWEEN_OBJECTS.match(text, at):
            depth += (between[0] == "[") - (between[0] == "]")
            at = between.end()
        else:
            try:
                record, at = decoder.raw_decode(text, at)
            except json.JSONDecodeError as error:
                if not (needs_more := has_more):
                    line = lines_before + error.lineno
                    raise InputError(f"its JSON is damaged or cut short on line {line:,} ({error.msg})") from None
            except (RecursionError, ValueError):
                raise InputError("its JSON is nested too deeply, or has too long a number") from None
            else:
                yield record
    if depth:
        raise InputError("its JSON is cut short, since a list does not end")


def _add(file: _File, record: Any) -> None:
    match record:
        case {"dag_runs": [*records]} if all(isinstance(each, dict) for each in records):
            runs = [run_from(each) for each in records]
            file.runs += runs
            file.airflow = file.airflow or (major_of(records[0]) if records else None)
            file.run_pages.append(_page(file, record, [(run.dag_id, run.run_id or run.date) for run in runs]))
            file.lacks_last_page = bool(record.get("next_cursor"))
        case {"dags": [*records]} if all(isinstance(each, dict) for each in records):
            dags = {dag.dag_id: dag for dag in map(dag_from, records)}
            file.dags = (file.dags or {}) | dags
            file.dag_pages.append(_page(file, record, [(dag_id, "") for dag_id in dags]))
        case {"dag_id": _, "state": _}:
            file.runs.append(run_from(record))
            file.airflow = file.airflow or major_of(record)
        case dict() if _HEADER_KEY in record:
            _add_header(file, record)
        case {"detail": _}:
            raise InputError("it holds an error from Airflow's API, where a page should be")
        case _:
            raise InputError("it holds JSON that is no page of dag_runs or dags, and no run with a dag_id and a state")


def _page(file: _File, record: Any, keys: list[tuple[str, str | Instant]]) -> _Page:
    total = record.get("total_entries")
    return _Page(file.path, keys, total if isinstance(total, int) else 0)


def _add_header(file: _File, header: Record) -> None:
    if header[_HEADER_KEY] != FORMAT_VERSION:
        raise InputError(f"it has format version {header[_HEADER_KEY]}, which needs a newer dagwhen")
    if file.span:
        raise InputError("it holds two saved histories. Give each as a file of its own")
    try:
        file.span = Window(parse_iso(header["since"]), parse_iso(header["until"]))
        file.airflow = header["airflow"] and Release.parse(header["airflow"]).text
        file.run_pages.append(_Page(file.path, [], int(header["total_entries"])))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError("its first line is damaged") from None


def history_file_lines(history: RunHistory) -> Iterator[str]:
    """JSON Lines: a header, a page of DAGs, and pages of runs. They hold no conf, note, user name or address."""
    span = {"since": iso(history.begins), "until": iso(history.until)}
    total = {"total_entries": history.count}
    yield json.dumps({_HEADER_KEY: FORMAT_VERSION, "airflow": history.airflow, **span, **total})
    if history.dags is not None:
        yield json.dumps({"dags": list(map(dag_record, history.dags.values())), "total_entries": len(history.dags)})
    runs = chain.from_iterable(history.runs.values())
    while page := list(islice(runs, _RUNS_PER_PAGE)):
        yield json.dumps({"dag_runs": list(map(run_record, page)), **total})
