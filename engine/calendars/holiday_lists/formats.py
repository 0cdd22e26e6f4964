"""The formats of holiday lists. Each is a module with `read`, imported when a file needs it."""

import re
from importlib import import_module
from typing import NamedTuple

from dagwhen.engine.calendars.holiday_lists.entries import HolidayEntry, ListContext
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode


class Format(NamedTuple):
    module: str
    opening: str  # A pattern for how its files begin.
    is_text: bool = True


FORMATS = (
    Format("workbooks", "PK\x03\x04", is_text=False),
    Format("icalendars", r"(?is).*BEGIN:VCALENDAR"),
    Format("documents", r'((//|#|```)[^\n]*+\s++){0,9}(\{|\[\s*([\[\]{"]|\d{8}\s*[,\]]))'),
    Format("texts", ""),
)
_REFUSED = {b"\xd0\xcf\x11\xe0": "an old .xls workbook", b"%PDF": "a PDF"}


def entries_in_file(content: bytes, context: ListContext) -> list[HolidayEntry]:
    for opening, kind in _REFUSED.items():
        if content.startswith(opening):
            raise InputError(f"it is {kind}. Save it as .xlsx or CSV.")
    binary = next((f for f in FORMATS if not f.is_text and content.startswith(f.opening.encode())), None)
    text = "" if binary else decode(content)
    chosen = binary or next(f for f in FORMATS if f.is_text and re.match(f.opening, text.lstrip()[:2000]))
    reader = import_module(f"{__package__}.{chosen.module}")
    return list(reader.read(content if binary else text, context))
