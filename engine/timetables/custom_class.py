"""Where a user's own Timetable class is, and how to build it. Only flags can give one."""

import json
import sys
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import exists, user_path
from dagwhen.engine.text import quoted


class CustomClass(NamedTuple):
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
