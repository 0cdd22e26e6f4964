"""What a SOURCE argument names: a cron, a file, a folder, or one schedule in a file."""

import re
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import exists, user_path
from dagwhen.engine.frozen import frozen
from dagwhen.engine.text import quoted, tidy


@frozen
class Place:
    path: Path
    name: str | None = None


def existing_place(typed: str) -> Place | None:
    if typed and exists(user_path(typed)):
        return Place(user_path(typed))
    for colon in re.finditer(":", typed):
        if colon.start() and exists(path := user_path(typed[: colon.start()])):
            return Place(path, typed[colon.end() :])
    return None


def place_of(typed: str) -> Place | None:
    """None where the text is to be taken for a cron."""
    if place := existing_place(typed):
        return place
    text = tidy(typed)
    one_word = " " not in text and not text.startswith(("@", "*")) and text.lower() not in ("none", "")
    if one_word or re.search(r"\.(py|toml|zip|ya?ml)(:|$)|/$", text):
        cron_like = re.fullmatch(r"[\d,/-]+", text)
        hint = " If it is a cron, quote it whole, as in '0 6 * * *'." if cron_like else ""
        raise InputError(f"There is no file or folder {quoted(typed)}.{hint}")
    return None
