"""Reads holiday lists in xlsx workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date
from typing import Any

import openpyxl

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.entries import HolidayEntry, ListContext, apply_heading
from dagwhen.engine.calendars.holiday_lists.rows import ListRow
from dagwhen.engine.calendars.holiday_lists.tables import entries_in_table
from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import MAX_FILE_BYTES
from dagwhen.engine.text import quoted, tidy

_MAX_COLUMNS = 64
_FORMULA = re.compile(rb"[<:]f[ />]")


def read_xlsx(content: bytes, context: ListContext) -> list[HolidayEntry]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = [member for member in archive.infolist() if member.filename.endswith(".xml")]
        limits.require_at_most(sum(part.file_size for part in parts), MAX_FILE_BYTES, "bytes unpacked")
        with warnings.catch_warnings(action="ignore"):
            sheets = list(_sheets(content, context))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets its zip and XML libraries' errors through.
        raise InputError(f"it is not an xlsx workbook that can be read ({error}).") from None
    return [entry for title, rows in sheets for entry in apply_heading(title, entries_in_table(rows, context))]


def _sheets(content: bytes, context: ListContext) -> Iterator[tuple[str, list[ListRow]]]:
    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only) for data_only in (True, False)
    )
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        has_formulas = any(_FORMULA.search(archive.read(name)) for name in archive.namelist() if name.endswith(".xml"))
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        title = tidy(sheet.title)
        if sheet.sheet_state != "visible":
            context.remarks.append(f"The hidden sheet {quoted(title)} was not read.")
            continue
        cells = _cells(sheet)
        for at, row in _cells(written).items() if has_formulas else ():
            for formula, cell in zip(row, cells[at], strict=True):
                # A formula that evaluated to "" has no value, but has a string type.
                if formula.data_type == "f" and cell.value is None and cell.data_type not in ("s", "str"):
                    raise InputError(
                        f"cell {title}!{formula.coordinate} is a formula with no saved value. "
                        "Open the workbook in a spreadsheet and save it, or type the value."
                    )
        yield title, [ListRow(f"{title} row {at}", [_text(cell.value) for cell in row]) for at, row in cells.items()]


def _cells(sheet: Any) -> dict[int, Any]:
    # Some programs record a sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    rows, total = {}, 0
    for at, row in enumerate(sheet.iter_rows(), 1):
        limits.require_at_most(total := total + len(row) + 1, 10 * limits.CELLS, "cells")
        if row:
            rows[at] = row[:_MAX_COLUMNS]
            limits.require_at_most(len(rows), limits.ROWS, "rows")
    return rows


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    return "" if value is None else tidy(str(value)[: limits.LINE_LENGTH])
