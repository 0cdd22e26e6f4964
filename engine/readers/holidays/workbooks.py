"""The rows of an xlsx workbook."""

import io
import warnings
import zipfile
from datetime import date

import openpyxl

from dagwhen.engine.errors import InputError
from dagwhen.engine.limits import BYTES_A_FILE
from dagwhen.engine.readers.holidays.rows import Row
from dagwhen.engine.text import tidy

_MOST_UNPACKED = 10 * BYTES_A_FILE
_MOST_COLUMNS = 64


def sheets(content: bytes) -> list[list[Row]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= _MOST_UNPACKED:
            with warnings.catch_warnings(action="ignore"):
                return _read(content)
    except Exception as error:  # openpyxl lets its zip and XML libraries' errors through.
        raise InputError(f"it is not an xlsx workbook that can be read ({error}).") from None
    raise InputError(f"it unpacks to over {_MOST_UNPACKED // 10**6} MB, which is too much for a holiday list.")


def _read(content: bytes) -> list[list[Row]]:
    workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    tables = []
    for sheet in workbook.worksheets:
        # Some programs record a sheet's size wrongly, and openpyxl would stop there.
        sheet.reset_dimensions()
        rows = enumerate(sheet.iter_rows(values_only=True), 1)
        title = tidy(sheet.title)
        tables.append([Row(f"{title} row {at}", list(map(_text, row[:_MOST_COLUMNS]))) for at, row in rows if row])
    return tables


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    return "" if value is None else tidy(str(value))
