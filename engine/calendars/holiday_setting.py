"""Splits the text of a holiday setting into the files and the dates that it names, without reading them."""

import os
import re
from pathlib import Path

from dagwhen.engine.files import exists, user_path
from dagwhen.engine.text import tidy
from dagwhen.engine.times.parsing import split_dates

_NAMED_LIKE_A_FILE = re.compile(r"\.[A-Za-z]{2,5}(:[^:]*)?$")


def holiday_items(typed: str, folder: Path | None = None) -> list[Path | str]:
    """Split a setting into files and dates. A relative path is taken from `folder`, and keeps its `:REGION` suffix."""
    if file := _as_file(typed, folder):
        return [file]
    items: list[Path | str] = []
    for piece in filter(str.strip, re.split(r"[;\n]", typed)):
        file = _as_file(piece, folder)
        dates = split_dates(piece)
        # Between semicolons, a comma may be part of a name.
        is_one = ";" in typed and not all(re.search(r"\d", date) for date in dates)
        items += [file] if file else [tidy(piece)] if is_one else dates
    return items


def holiday_files(typed: str) -> list[Path]:
    """The files that a setting refers to."""
    return [file_and_region(item)[0] for item in holiday_items(typed) if isinstance(item, Path)]


def _as_file(typed: str, folder: Path | None) -> Path | None:
    for text in (typed.strip(), tidy(typed)):
        file, region = file_and_region(path := user_path(text, folder))
        if text and exists(file) and ";" not in region:
            return path
    named_like_one = ";" not in typed and _NAMED_LIKE_A_FILE.search(tidy(typed))
    return user_path(tidy(typed), folder) if named_like_one else None


def file_and_region(path: Path) -> tuple[Path, str]:
    """Split `FILE:REGION`. A colon that follows a drive letter or is part of an existing name is not a separator."""
    file, _, region = str(path).rpartition(":")
    if len(file) > 1 and not exists(path) and (os.path.isfile(file) or _NAMED_LIKE_A_FILE.search(file)):
        return Path(file), region.strip()
    return path, ""
