"""What a SOURCE argument names: a cron, a file, a folder, or one schedule in a file."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import exists, user_path
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import quoted, tidy
from dagwhen.engine.timetables.custom_class import CustomClass

Progress = Callable[[list[Path]], Iterable[Path]]


@dataclass(frozen=True)
class Place:
    path: Path
    name: str | None = None

    def read(self, progress: Progress = iter) -> list[Source]:
        return self.read_with({}, None, progress)

    def read_with(self, flags: Mapping[str, str], custom: CustomClass | None, progress: Progress) -> list[Source]:
        from dagwhen.engine.project.opening import read_project
        from dagwhen.engine.project.project import Request

        return list(read_project(Request(0, (self,), flags, custom), progress).selected)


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


def sources_for(
    typed: str | None, flags: Mapping[str, str], custom: CustomClass | None = None, progress: Progress = iter
) -> list[Source]:
    """The schedules that a SOURCE argument and flags give together. A flag overrides a file."""
    from dagwhen.engine.project.opening import read_project, request_for
    from dagwhen.engine.project.project import Request

    return list(read_project(request_for(typed, Request(0, (), flags, custom)), progress).selected)
