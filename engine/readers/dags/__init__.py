"""DAG files, read from their syntax tree and never run."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.errors import InputError
from dagwhen.engine.readers.dags.crossings import Crossings
from dagwhen.engine.readers.dags.deployment import Deployment
from dagwhen.engine.readers.dags.factory_yaml.named import YAML_SUFFIXES, possible_loaders, stand_in
from dagwhen.engine.readers.dags.following import Follower
from dagwhen.engine.readers.dags.python.modules import Modules, NotPython
from dagwhen.engine.readers.dags.recognisers.table import LIBRARIES
from dagwhen.engine.readers.dags.unreached import Unreached
from dagwhen.engine.readers.dags.uses import UseFinder
from dagwhen.engine.settings.dag_facts import DagFacts, Site
from dagwhen.engine.settings.source import SCHEDULE, WHOLE_FILE, Remark, Source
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
        self.crossings = Crossings()  # Those of the file that was read last.

    def read(self, file: Path, deployment: Deployment) -> list[Source]:
        with self._modules.lock, _without_collections():
            if self._deployment is not deployment and self._deployment != deployment:
                self._modules.shared.clear()
            self._deployment, self.crossings = deployment, Crossings()
            if file.suffix.lower() in YAML_SUFFIXES:
                return self._read_yaml(file, deployment)
            if file.suffix.lower() != ".zip":
                return self._read(file, deployment, among_others=self._in_folder)
            try:
                names = self._mount(file)
            except InputError as error:
                return [_unreadable(file, error)]
            return [each for name in names for each in self._read(file / name, deployment, among_others=True)]

    def _read_yaml(self, file: Path, deployment: Deployment) -> list[Source]:
        for loader in possible_loaders(file.parent):
            made = DagReader(loader.parent).read(loader, deployment)
            if own := [each for each in made if each.file and os.path.abspath(each.file) == os.path.abspath(file)]:
                return own
        loader, code = stand_in(file)
        return DagReader(loader, {Path(os.path.abspath(loader)): code}).read(loader, deployment)

    def _mount(self, archive: Path) -> list[str]:
        """Airflow reads the files at its top, and they can import the rest."""
        from dagwhen.engine.readers.dags.archives import python_files

        members = python_files(archive)
        self._modules.mount(Path(os.path.abspath(archive)), members)
        return sorted(name for name in members if "/" not in name)

    def _read(self, file: Path, deployment: Deployment, *, among_others: bool) -> list[Source]:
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
            remark = Remark("", 'Took Airflow to read the file, though by default it needs the word "airflow" in it.')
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


def _unreadable(file: Path, error: InputError) -> Source:
    line = error.line if isinstance(error, NotPython) else None
    return Source(name=printable(file.stem), file=file, line=line, problems=(Remark(WHOLE_FILE, str(error)),))


def _never_made(file: Path, place: Unreached) -> Source:
    why = f"no call of {place.function_name}() was found, and Airflow makes the DAG only when there is one"
    return Source(
        name=printable(place.dag_id or f"{file.stem}@{place.line}")[:250],
        file=file,
        line=place.line,
        problems=(Remark(SCHEDULE, printable(f"The schedule cannot be resolved: {why}.")),),
        dag=DagFacts(Site(file, place.line, place.line)),
    )
