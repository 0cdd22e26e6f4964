"""Runs as iCalendar events, written as they come."""

import sys
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime

from dagwhen.engine.queries.runs import RunRecord
from dagwhen.engine.text import printable_lines
from dagwhen.engine.times.instants import Instant, to_utc

_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_OID, "dagwhen")
_OPENING = b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//dagwhen//runs//EN\r\n"


def write_ics(records: Iterable[RunRecord], now: Instant) -> None:
    """An event at the creation of each run. Its id comes from the schedule's name and the run's window,
    so that importing a later export updates the events and does not double them."""
    from icalendar import Event

    _write(_OPENING)
    for record in records:
        instants = (record.run_after, record.data_interval_start, record.data_interval_end)
        created, start, end = (_utc(text or record.run_after) for text in instants)
        event = Event()  # type: ignore[no-untyped-call, unused-ignore]
        for name, value in {
            "uid": str(uuid.uuid5(_NAMESPACE, f"{record.schedule}\n{start}\n{end}")),
            "dtstamp": to_utc(now),
            "dtstart": created,
            "summary": printable_lines(record.schedule),
            "description": _details(record),
            "transp": "TRANSPARENT",  # A run does not make anyone busy.
        }.items():
            event.add(name, value)
        _write(event.to_ical())
    _write(b"END:VCALENDAR\r\n")


def _utc(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def _details(record: RunRecord) -> str:
    window = f"{record.data_interval_start} to {record.data_interval_end}"
    lines = {
        "Run id": record.run_id,
        "Reads": window if record.hours else "an empty window",
        "ds": record.ds,
        "Trade date": record.trade_date,
        "Notes": ", ".join(record.notes),
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _write(content: bytes) -> None:
    """As bytes where that can be done: the format is UTF-8 with CRLF, whatever the terminal's own."""
    if buffer := getattr(sys.stdout, "buffer", None):
        buffer.write(content)
    else:
        sys.stdout.write(content.decode())
