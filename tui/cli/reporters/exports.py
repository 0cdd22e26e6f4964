"""Output for programs: JSON, CSV and iCalendar, written row by row."""

import csv
import json
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from dagwhen.engine.queries.runs import RunRecord
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.text import printable, printable_lines
from dagwhen.engine.times.formatting import iso_in
from dagwhen.engine.times.instants import Instant, to_utc

FINDING_FIELDS = ("code", "severity", "schedule", "message", "fix", "count", "start", "end", "file", "line", "task")


def finding_fields(finding: ProjectFinding) -> dict[str, Any]:
    note = finding.note
    start, end = (None if at is None else iso_in(at, finding.zone) for at in (note.start, note.end))
    values = (
        *(note.code, note.severity.value, finding.name, note.message, note.fix, note.count, start, end),
        *(finding.file and str(finding.file), finding.line, finding.task),
    )
    return dict(zip(FINDING_FIELDS, values, strict=True))


def write_json_list(items: Iterable[Mapping[str, Any]], indent: str = "", end: str = "\n") -> None:
    write, opening = sys.stdout.write, "["
    for item in items:
        write(f"{opening}\n{indent}  {json.dumps(item)}")
        opening = ","
    write(("[]" if opening == "[" else f"\n{indent}]") + end)


def write_json(item: Mapping[str, Any]) -> None:
    print(json.dumps(item, indent=2))


def write_rows(
    output: str, fields: Sequence[str], items: Iterable[Mapping[str, Any]], *, keep_lines: bool = False
) -> None:
    """With `keep_lines`, a CSV cell may have several lines."""
    if output == "json":
        write_json_list(items)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(fields)
    writer.writerows([_cell(item.get(field), keep_lines=keep_lines) for field in fields] for item in items)


def write_records(output: str, records: Iterable[RunRecord]) -> None:
    if output == "json":
        write_json_list(record._asdict() for record in records)
        return
    write = sys.stdout.write
    write(",".join(RunRecord._fields) + "\n")
    # Only the name can need quoting, and the csv module would take most of a long export's time.
    for record in records:
        run_id, created, date, start, end, hours, ds, notes, name, trade_date, _ = record
        if date is None:  # Its id and its partition key may need quoting too.
            csv.writer(sys.stdout, lineterminator="\n").writerow(map(_cell, record))
            continue
        write(
            f"{run_id},{created},{date},{start},{end},{hours},{ds},{' '.join(notes)},{_quoted_cell(name)},"
            f"{trade_date or ''},\n"
        )


@lru_cache(maxsize=16)
def _quoted_cell(text: str) -> str:
    cell = str(_cell(text))
    return '"{}"'.format(cell.replace('"', '""')) if set(cell) & set(',"\r\n') else cell


def _cell(value: object, *, keep_lines: bool = False) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        value = " ".join(value)
    if isinstance(value, str):
        value = printable_lines(value) if keep_lines else printable(value)
    # A spreadsheet would run such a cell as a formula, and a leading quote keeps it text.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_OID, "dagwhen")
_ICS_HEADER = b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//dagwhen//runs//EN\r\n"

# RFC 5545 requires at least one component, so a calendar with no events gets the definition of UTC.
_ICS_UTC = (
    b"BEGIN:VTIMEZONE\r\nTZID:UTC\r\nBEGIN:STANDARD\r\nDTSTART:19700101T000000\r\n"
    b"TZOFFSETFROM:+0000\r\nTZOFFSETTO:+0000\r\nEND:STANDARD\r\nEND:VTIMEZONE\r\n"
)


def write_ics(records: Iterable[RunRecord], now: Instant, date_labels: Mapping[str, str]) -> None:
    """Write an event at the creation time of each run.

    Its UID is derived from the schedule's name and the run's window, so importing a later export updates the events
    instead of duplicating them. `date_labels` says what each schedule, by name, calls its `trade_date`.
    """
    from icalendar import Event

    _write_bytes(_ICS_HEADER)
    event = None
    for record in records:
        instants = (record.run_after, record.data_interval_start, record.data_interval_end)
        created, start, end = (_utc(text or record.run_after) for text in instants)
        event = Event()  # type: ignore[no-untyped-call, unused-ignore]
        for name, value in {
            "uid": str(uuid.uuid5(_NAMESPACE, f"{record.schedule}\n{start}\n{end}")),
            "dtstamp": to_utc(now),
            "dtstart": created,
            "summary": printable_lines(record.schedule),
            "description": _event_description(record, date_labels.get(record.schedule, "")),
            "transp": "TRANSPARENT",  # A run does not make anyone busy.
        }.items():
            event.add(name, value)
        _write_bytes(event.to_ical())
    if event is None:
        _write_bytes(_ICS_UTC)
    _write_bytes(b"END:VCALENDAR\r\n")


def _utc(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def _event_description(record: RunRecord, date_label: str) -> str:
    window = f"{record.data_interval_start} to {record.data_interval_end}"
    lines = {
        "Run id": record.run_id,
        "Reads": window if record.hours else record.logical_date and "an empty window",
        "ds": record.ds,
        date_label: record.trade_date or record.partition_key,
        "Notes": ", ".join(record.notes),
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _write_bytes(content: bytes) -> None:
    """Write bytes if possible, because the format is UTF-8 with CRLF whatever the terminal uses."""
    if buffer := getattr(sys.stdout, "buffer", None):
        buffer.write(content)
    else:
        sys.stdout.write(content.decode())
