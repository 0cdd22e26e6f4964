"""Reads an export of Airflow's dag_run table, as psql, a spreadsheet or a SQL client saves it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from dateutil import parser

from dagwhen.engine.errors import InputError
from dagwhen.engine.history.records import parse_iso, run_from
from dagwhen.engine.history.runs import DagRun
from dagwhen.engine.text import counted, listed, quoted, tidy
from dagwhen.engine.times.formatting import iso
from dagwhen.engine.times.instants import DAY, MINUTE, SECOND, Instant, date_of

_DELIMITERS = ",;\t|"
_MAX_TITLE_LINES = 20
_NULLS = frozenset({"", "null", "\\n", "[null]", "<null>", "(null)", "none", "nan", "nat", "n/a", "-"})
_TIME_COLUMNS = ("logical_date", "execution_date", "run_after", "data_interval_start", "data_interval_end")
_COLUMNS = (
    "dag_id",
    "run_id",
    "dag_run_id",
    "run_type",
    "state",
    *_TIME_COLUMNS,
    "queued_at",
    "start_date",
    "end_date",
)
_NEEDED = (("state",), ("logical_date", "execution_date", "run_after"), ("run_id", "dag_run_id", "run_type"))
_RULE = re.compile(r"[-+|: ]+")  # Under the header of a table that psql or mysql has drawn.
_ROW_COUNT = re.compile(r"\((\d+) rows?\)")
_NUMERIC_DATE = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](?:\d{4}|\d\d)\b")
_YEAR_AND_TIME = re.compile(r"(?=.*\d:\d\d)(?=.*(\d{4}|\d[/.-]\d+[/.-]\d|\d-[A-Za-z]{3}-\d\d))")
_SERIAL_DATE = re.compile(r"[3-9]\d{4}(?:[.,]\d+)?")  # A spreadsheet's count of days.
_SERIAL_OF_1970 = 25569
_IDS_CHECKED = 50


class RunTable:
    def __init__(self, text: str) -> None:
        """Raises InputError, as `runs` does, with a clause that says what is wrong."""
        self._text = text
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # The conf column can be large.
        self._header_line, self._delimiter, self.columns = self._find_header()
        self._require_columns()

    def _find_header(self) -> tuple[int, str, list[str]]:
        for number, line in enumerate(islice(self._lines(), _MAX_TITLE_LINES), 1):
            for delimiter in _DELIMITERS:
                if "dag_id" in (columns := [_column(cell) for cell in next(_reader([line], delimiter), [])]):
                    return number, delimiter, columns
        raise InputError(
            "it has no dag_id column, and is not JSON. Give a CSV of Airflow's dag_run table with its header, "
            "pages of the REST API, or the output of `airflow dags list-runs -o json`"
        )

    def _require_columns(self) -> None:
        for names in _NEEDED:
            if not set(names) & set(self.columns):
                raise InputError(f"it has no {listed(names, 'or')} column. Export all of the dag_run table's columns")

    def _lines(self) -> Iterator[str]:
        return (found[0] for found in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", self._text))

    def _rows(self) -> Iterator[tuple[int, dict[str, str | None]]]:
        wanted = {name: self.columns.index(name) for name in _COLUMNS if name in self.columns}
        reader, count = _reader(islice(self._lines(), self._header_line, None), self._delimiter), 0
        for cells in reader:
            line, whole = self._header_line + reader.line_num, "".join(cells).strip()
            if footer := _ROW_COUNT.fullmatch(whole):
                if count < int(footer[1]):
                    raise InputError(f"it has {count:,} runs, and its last line says {int(footer[1]):,}")
            elif whole and not _RULE.fullmatch(whole):
                if len(cells) <= max(wanted.values()) or any(map(str.strip, cells[len(self.columns) :])):
                    raise InputError(
                        f"line {line:,} has {counted(len(cells), 'cell')}, and the header has {len(self.columns)}"
                    )
                row = {name: cells[index].strip() for name, index in wanted.items()}
                if _column(row["state"]) != "state":  # Exports that were joined repeat their header.
                    count += 1
                    yield line, {k: None if k != "dag_id" and v.lower() in _NULLS else v for k, v in row.items()}

    def runs(self) -> list[DagRun]:
        runs, parse = [], lru_cache(maxsize=4096)(self._instant)
        try:
            for line, row in self._rows():
                try:
                    runs.append(run_from(row, parse))
                except InputError as error:
                    raise InputError(f"on line {line:,}, {error}") from None
        except csv.Error as error:
            raise InputError(f"it is not valid CSV: {error}") from None
        _require_times_to_match_ids(runs)
        return runs

    def _instant(self, text: str) -> Instant:
        if serial := _SERIAL_DATE.fullmatch(text):
            return round((float(serial[0].replace(",", ".")) - _SERIAL_OF_1970) * (DAY // SECOND)) * SECOND
        with suppress(ValueError):
            if not text.isdigit():
                return parse_iso(text)
        numeric = _NUMERIC_DATE.match(text)
        if numeric or _YEAR_AND_TIME.match(text):
            with suppress(parser.ParserError):
                day_first = bool(numeric) and self._is_day_first
                return parse_iso(parser.parse(text, dayfirst=day_first, tzinfos=_only_offsets).isoformat())
        raise ValueError(f"{quoted(text)} is not a date and time. Save times as in 2026-05-02 14:30:00")

    @cached_property
    def _is_day_first(self) -> bool:
        """For dates such as 05/02/2026. A number over 12 tells, and so does the date in a scheduled run's id."""
        doubtful = ""
        for _, row in self._rows():
            named = _time_in_id(row.get("run_id") or row.get("dag_run_id"))
            for text in (row.get(name) or "" for name in _TIME_COLUMNS):
                if (found := _NUMERIC_DATE.match(text)) and (pair := (int(found[1]), int(found[2])))[0] != pair[1]:
                    if max(pair) > 12:
                        return pair[0] > 12
                    if named is not None and {(day := date_of(named // DAY)).day, day.month} == set(pair):
                        return pair[0] == day.day
                    doubtful = text
        if doubtful:
            raise ValueError(f"{quoted(doubtful)} could have its day or its month first. Save dates as in 2026-05-02")
        return False


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _column(cell: str) -> str:
    """`DAG ID`, `dag_run.dag_id` and `dag_id` are one column."""
    return re.sub(r"[\s-]+", "_", tidy(cell).lower().rpartition(".")[2])


def _only_offsets(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError(f"the zone {quoted(name)} is ambiguous. Save times in UTC, or with an offset")
    return offset or 0


def _time_in_id(run_id: str | None) -> Instant | None:
    with suppress(ValueError):
        if run_id and run_id.startswith("scheduled__"):
            return parse_iso(run_id.removeprefix("scheduled__"))
    return None


def _require_times_to_match_ids(runs: Sequence[DagRun]) -> None:
    """A client that drops the offset of a local time, or the time of a date, would make every run look misplaced."""
    step = len(runs) // _IDS_CHECKED + 1
    named = [(run, time) for run in runs[::step] if (time := _time_in_id(run.run_id)) is not None]
    wrong = [run for run, time in named if min(abs(time - run.date), abs(time - run.run_after)) >= MINUTE]
    if 2 * len(wrong) > len(named):
        raise InputError(
            f"its times do not match its run ids: {wrong[0].run_id} is dated {iso(wrong[0].date)}. "
            "A time with no offset is taken as UTC, so export in UTC or with offsets"
        )
