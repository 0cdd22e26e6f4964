"""What a SOURCE argument names: a cron, a file, a folder, or one schedule in a file."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import decode, exists, read_bytes, user_path
from dagwhen.engine.limits import FILES_A_FOLDER
from dagwhen.engine.project.deployment import Deployments
from dagwhen.engine.settings.source import WHOLE_FILE, Remark, Source
from dagwhen.engine.text import did_you_mean, listed, printable, quoted, tidy
from dagwhen.engine.timetables.custom_class import CustomClass

_SUFFIXES = (".py", ".toml")
_SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_NAMES_LISTED = 8

Progress = Callable[[list[Path]], Iterable[Path]]


@dataclass(frozen=True)
class Place:
    path: Path
    name: str | None = None

    def read(self, progress: Progress = iter) -> list[Source]:
        """In a folder, a file that cannot be read becomes a source with a problem, and hides no other."""
        from dagwhen.engine.readers.dags import DagReader

        reader, deployments = DagReader(self.path), Deployments()

        def read_dags(file: Path) -> list[Source]:
            return reader.read(file, deployments.around(file.parent))

        if self.path.is_dir():
            sources = [each for file in progress(_files_under(self.path)) for each in _read_leniently(file, read_dags)]
            sources = [replace(each, in_folder=True) for each in reader.without_called_factories(sources)]
        elif self.path.suffix.lower() == ".py":
            read_bytes(self.path)  # A file that was named outright, and is too large, is bad input.
            sources = read_dags(self.path)
        elif self.path.suffix.lower() == ".toml":
            from dagwhen.engine.readers.schedule_file import read_schedule_file

            sources = read_schedule_file(self.path)
        else:
            raise InputError(f"{self.path} is neither a DAG file (.py) nor a schedule file (.toml).")
        return sources if self.name is None else self._named(sources, self.name)

    def read_with(self, flags: Mapping[str, str], custom: CustomClass | None, progress: Progress) -> list[Source]:
        found = [each.with_class(custom) if custom else each for each in self.read(progress)]
        return [each.changed(flags, lenient=len(found) > 1) for each in found]

    def _named(self, sources: list[Source], name: str) -> list[Source]:
        if named := [source for source in sources if source.name == name]:
            return named
        broken = [each for each in sources if any(key == WHOLE_FILE for key, _ in each.problems)]
        if broken and not self.path.is_dir():
            return broken
        names = [source.name for source in sources]
        advice = did_you_mean(name, names) or (f" It has {listed(names[:_NAMES_LISTED])}." if names else "")
        raise InputError(f"{self.path} has no schedule named {quoted(name)}.{advice}")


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
    if one_word or re.search(r"\.(py|toml)(:|$)|/$", text):
        raise InputError(
            f"There is no file or folder {quoted(typed)}. If it is a cron, quote it whole, as in '0 6 * * *'."
        )
    return None


def sources_for(
    typed: str | None, flags: Mapping[str, str], custom: CustomClass | None = None, progress: Progress = iter
) -> list[Source]:
    """The schedules that a SOURCE argument and flags give together. A flag overrides a file."""
    if typed is not None and (place := place_of(typed)):
        return place.read_with(flags, custom, progress)
    if typed is not None and "cron" in flags:
        raise InputError(f"{quoted(typed)} and --cron both give a cron. For several, repeat --cron.")
    source = Source({**({} if typed is None else {"cron": typed}), **flags}, custom=custom)
    if source.kind is None and not source.kind_or_default.on_a_clock:
        raise InputError("There is no schedule. Give a cron, a file or a folder, or --exchange, --every or --events.")
    return [source]


def _files_under(folder: Path) -> list[Path]:
    from dagwhen.engine.project.ignore import IgnoreRules

    files: list[Path] = []
    rules, seen = IgnoreRules(), set()
    for root, folders, names in os.walk(folder, followlinks=True):
        here = Path(root)
        if here.resolve() in seen or (here != folder and "pyvenv.cfg" in names):
            folders.clear()
            continue
        seen.add(here.resolve())
        rules.enter(here)
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and name not in _SKIPPED_FOLDERS and not rules.hide(here / name, is_folder=True)
        )
        files += [here / name for name in sorted(names) if name.endswith(_SUFFIXES) and not rules.hide(here / name)]
        if len(files) > FILES_A_FOLDER:
            raise InputError(f"{folder} is over the limit of {FILES_A_FOLDER:,} files a folder. Name one inside it.")
    return files


def _read_leniently(file: Path, read_dags: Callable[[Path], list[Source]]) -> list[Source]:
    from dagwhen.engine.readers.schedule_file import TABLE_HEADER, read_schedule_file

    try:
        if file.suffix == ".py":
            return read_dags(file)
        return read_schedule_file(file) if TABLE_HEADER.search(decode(read_bytes(file))) else []
    except InputError as error:
        return [Source(name=printable(file.stem), file=file, problems=(Remark(WHOLE_FILE, str(error)),))]
