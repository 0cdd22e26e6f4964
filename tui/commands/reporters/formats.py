"""JSON and CSV, written as the rows come."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from dagwhen.engine.queries.runs import RunRecord
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.text import printable
from dagwhen.engine.times.wording import iso_in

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


def write_rows(output: str, fields: Sequence[str], items: Iterable[Mapping[str, Any]]) -> None:
    if output == "json":
        write_json_list(items)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(fields)
    writer.writerows([_cell(item.get(field)) for field in fields] for item in items)


def write_records(output: str, records: Iterable[RunRecord]) -> None:
    if output == "json":
        write_json_list(record._asdict() for record in records)
        return
    write = sys.stdout.write
    write(",".join(RunRecord._fields) + "\n")
    # Only the name can need quoting, and the csv module would be most of a long export's time.
    for run_id, created, date, start, end, hours, ds, notes, name, trade_date in records:
        write(
            f"{run_id},{created},{date},{start},{end},{hours},{ds},{' '.join(notes)},{_quoted_cell(name)},"
            f"{trade_date or ''}\n"
        )


@lru_cache(maxsize=16)
def _quoted_cell(text: str) -> str:
    cell = str(_cell(text))
    return '"{}"'.format(cell.replace('"', '""')) if set(cell) & set(',"\r\n') else cell


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        value = " ".join(value)
    if isinstance(value, str):
        value = printable(value)
    # A spreadsheet would run such a cell as a formula, and a leading quote keeps it text.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
