"""DAG files, read from their syntax tree and never run."""

import gc
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from dagwhen.engine.dagfiles.airflow_api.registry import LIBRARIES
from dagwhen.engine.dagfiles.cross_file import CrossFileFacts
from dagwhen.engine.dagfiles.dag_factory.find_loader import YAML_SUFFIXES, possible_loaders, stand_in
from dagwhen.engine.dagfiles.date_usage.finder import UseFinder
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.possible_dags import Unreached
from dagwhen.engine.dagfiles.python_file import Follower
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import read_bytes
from dagwhen.engine.interpreter.module_finder import Modules, NotPython
from dagwhen.engine.limits import MAX_FILE_BYTES, MAX_FOLDER_FILES
from dagwhen.engine.settings.dag_facts import DagFacts, Location
from dagwhen.engine.settings.spec import SCHEDULE, WHOLE_FILE, ScheduleSpec, SettingNote
from dagwhen.engine.text import printable


class DagReader:
    """Reads the files of one folder, or one file."""

    def __init__(self, opened: Path, overlay: Mapping[Path, bytes] | None = None) -> None:
        """`overlay` has files, by absolute path, to be read in place of what is on disk."""
        self._in_folder = opened.is_dir()
        self._root = Path(os.path.abspath(opened if self._in_folder else opened.parent))
        self._modules = Modules(self._root, LIBRARIES, overlay or {})
        self._finder = UseFinder(self._modules)
        self._deployment: Deployment | None = None
        self.crossings = CrossFileFacts()  # Those of the file that was read last.

    def read(self, file: Path, deployment: Deployment) -> list[ScheduleSpec]:
        with self._modules.lock, _without_collections():
            if self._deployment is not deployment and self._deployment != deployment:
                self._modules.shared.clear()
            self._deployment, self.crossings = deployment, CrossFileFacts()
            if file.suffix.lower() in YAML_SUFFIXES:
                return self._read_yaml(file, deployment)
            if file.suffix.lower() != ".zip":
                return self._read(file, deployment, among_others=self._in_folder)
            try:
                names = self._mount(file)
            except InputError as error:
                return [_unreadable(file, error)]
            return [each for name in names for each in self._read(file / name, deployment, among_others=True)]

    def _read_yaml(self, file: Path, deployment: Deployment) -> list[ScheduleSpec]:
        for loader in possible_loaders(file.parent):
            made = DagReader(loader.parent).read(loader, deployment)
            if own := [each for each in made if each.file and os.path.abspath(each.file) == os.path.abspath(file)]:
                return own
        loader, code = stand_in(file)
        return DagReader(loader, {Path(os.path.abspath(loader)): code}).read(loader, deployment)

    def _mount(self, archive: Path) -> list[str]:
        """Airflow reads the files at its top, and they can import the rest."""

        members = python_files(archive)
        self._modules.mount(Path(os.path.abspath(archive)), members)
        return sorted(name for name in members if "/" not in name)

    def _read(self, file: Path, deployment: Deployment, *, among_others: bool) -> list[ScheduleSpec]:
        try:
            text = self._modules.content(os.path.abspath(file)).lower()
            # Airflow itself passes over a file without these words, unless it is told to read them all.
            has_its_words = b"airflow" in text and (b"dag" in text or b"asset" in text)
            if among_others and not has_its_words and b"dbtdag(" not in text:
                return []
            followed = Follower(file, deployment, self._modules, self._finder).follow()
        except InputError as error:
            return [_unreadable(file, error)]
        self.crossings.entered |= followed.entered
        specs = followed.specs
        if among_others and not has_its_words:
            remark = SettingNote(
                "", 'Took Airflow to read the file, though by default it needs the word "airflow" in it.'
            )
            specs = [replace(each, assumptions=(*each.assumptions, remark)) for each in specs]
        for name, module in followed.imported.items():
            self.crossings.imported[file, name] = module
        if not among_others:  # A neighbour that makes a DAG is a DAG file of its own.
            specs = [
                each for each in specs if not Path(followed.imported.get(each.name, "")).is_relative_to(self._root)
            ]
        explains_nothing = not among_others and not specs
        listed = {each.name for each in specs}
        for place in followed.unreached:
            if (place.is_named or explains_nothing) and (spec := _never_made(file, place)).name not in listed:
                self.crossings.idle[file, spec.name] = place.function
                listed.add(spec.name)
                specs.append(spec)
        return specs


@contextmanager
def _without_collections() -> Iterator[None]:
    """Parsing makes many objects and frees none, so looking for garbage meanwhile would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _unreadable(file: Path, error: InputError) -> ScheduleSpec:
    line = error.line if isinstance(error, NotPython) else None
    return ScheduleSpec(
        name=printable(file.stem), file=file, line=line, problems=(SettingNote(WHOLE_FILE, str(error)),)
    )


def _never_made(file: Path, place: Unreached) -> ScheduleSpec:
    why = f"no call of {place.function_name}() was found, and Airflow makes the DAG only when there is one"
    return ScheduleSpec(
        name=printable(place.dag_id or f"{file.stem}@{place.line}")[:250],
        file=file,
        line=place.line,
        problems=(SettingNote(SCHEDULE, printable(f"The schedule cannot be resolved: {why}.")),),
        dag=DagFacts(Location(file, place.line, place.line)),
    )


_MOST_BYTES = 4 * MAX_FILE_BYTES


def python_files(archive: Path) -> dict[str, bytes]:
    """By their names in it. Nothing is unpacked to the disk."""
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(archive))) as opened:
            members = [
                each for each in opened.infolist() if each.filename.endswith(".py") and _stays_inside(each.filename)
            ]
            if len(members) > MAX_FOLDER_FILES or sum(each.file_size for each in members) > _MOST_BYTES:
                raise InputError(f"{archive} is over the limit of {_MOST_BYTES // 10**6} MB of Python a zip file.")
            return {each.filename: opened.open(each).read(each.file_size) for each in members}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{archive} cannot be read as a zip file: {str(error).rstrip('.') or 'it is cutoff short'}."
        ) from None


def _stays_inside(name: str) -> bool:
    return not name.startswith("/") and ".." not in PurePosixPath(name).parts
