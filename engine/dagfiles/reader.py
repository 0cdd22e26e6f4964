"""`DagReader`, the entry point: reads the DAGs in a .py, .zip or dag-factory YAML file without running anything."""

import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from dagwhen.engine.dagfiles.airflow_api.registry import LIBRARIES
from dagwhen.engine.dagfiles.airflowignore import dags_folder
from dagwhen.engine.dagfiles.cross_file import CrossFileFacts
from dagwhen.engine.dagfiles.dag_factory.find_loader import YAML_SUFFIXES, possible_loaders, synthetic_loader
from dagwhen.engine.dagfiles.date_usage.finder import DateUsageFinder
from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.holiday_files import with_holiday_files_checked
from dagwhen.engine.dagfiles.possible_dags import UncalledFactory
from dagwhen.engine.dagfiles.python_file import PythonFileReader
from dagwhen.engine.errors import InputError
from dagwhen.engine.files import ProjectBoundary, read_bytes
from dagwhen.engine.interpreter.module_finder import ModuleFinder, NotPython
from dagwhen.engine.limits import MAX_FILE_BYTES, MAX_FOLDER_FILES
from dagwhen.engine.settings.dag_facts import DagFacts, Location
from dagwhen.engine.settings.spec import SCHEDULE, WHOLE_FILE, ImportProblem, ScheduleSpec, SettingNote
from dagwhen.engine.text import printable

_MAX_ZIP_BYTES = 4 * MAX_FILE_BYTES


class DagReader:
    """Reads the files of one folder, or one file."""

    def __init__(
        self, opened: Path, overlay: Mapping[Path, bytes] | None = None, boundary: ProjectBoundary | None = None
    ) -> None:
        """`overlay` maps absolute paths to contents that are read instead of the files on disk."""
        self._in_folder = opened.is_dir()
        self._root = Path(os.path.abspath(opened if self._in_folder else opened.parent))
        self._modules = ModuleFinder(self._root, LIBRARIES, overlay or {}, boundary or ProjectBoundary.around(opened))
        self._finder = DateUsageFinder(self._modules)
        self._deployment: Deployment | None = None
        self.cross_file_facts = CrossFileFacts()  # From the file that was read last.

    def read(self, file: Path, deployment: Deployment) -> list[ScheduleSpec]:
        with self._modules.lock, self._modules.boundary.enforced():
            if self._deployment is not deployment and self._deployment != deployment:
                self._modules.cache.clear()
            self._deployment, self.cross_file_facts = deployment, CrossFileFacts()
            if file.suffix.lower() in YAML_SUFFIXES:
                return self._read_yaml(file, deployment)
            if file.suffix.lower() != ".zip":
                return self._read(file, deployment, in_folder=self._in_folder)
            try:
                names = self._mount(file)
            except InputError as error:
                return [_unreadable(file, error)]
            return [each for name in names for each in self._read(file / name, deployment, in_folder=True)]

    def _is_deployed(self, file: Path) -> bool:
        """Whether the file is in Airflow's DAGs folder, rather than beside it."""
        return bool(dags_folder(Path(os.path.abspath(file)))) or not (self._root / "dags").is_dir()

    def _read_yaml(self, file: Path, deployment: Deployment) -> list[ScheduleSpec]:
        for loader in possible_loaders(file.parent):
            created = DagReader(loader.parent, None, self._modules.boundary).read(loader, deployment)
            if own := [each for each in created if each.file and os.path.abspath(each.file) == os.path.abspath(file)]:
                return own
        loader, code = synthetic_loader(file)
        return DagReader(loader, {Path(os.path.abspath(loader)): code}, self._modules.boundary).read(loader, deployment)

    def _mount(self, archive: Path) -> list[str]:
        """Airflow reads the files at the top of a zip, and they can import the others."""

        members = _python_files_in_zip(archive)
        self._modules.mount(Path(os.path.abspath(archive)), members)
        return sorted(name for name in members if "/" not in name)

    def _read(self, file: Path, deployment: Deployment, *, in_folder: bool) -> list[ScheduleSpec]:
        try:
            text = self._modules.content(os.path.abspath(file)).lower()
            # In safe mode, which is its default, Airflow skips a file that lacks these words.
            passes_safe_mode = b"airflow" in text and (b"dag" in text or b"asset" in text)
            passes_safe_mode |= deployment.defaults.get("safe_mode") == "false" and self._is_deployed(file)
            if in_folder and not passes_safe_mode and b"dbtdag(" not in text:
                return []
            result = PythonFileReader(file, deployment, self._modules, self._finder).read()
        except InputError as error:
            return [_unreadable(file, error)]
        if result.specs:  # A DAG file is seldom imported by another.
            self._modules.forget(os.path.abspath(file))
        self.cross_file_facts.entered_functions |= result.entered_functions
        specs = [with_holiday_files_checked(each) for each in result.specs]
        if in_folder and not passes_safe_mode:
            note = SettingNote(
                "", 'Took Airflow to read the file, though by default it needs the word "airflow" in it.'
            )
            specs = [replace(each, assumptions=(*each.assumptions, note)) for each in specs]
        for name, module in result.imported.items():
            self.cross_file_facts.imported[file, name] = module
        if not in_folder:  # A neighbouring module that creates a DAG is a DAG file in its own right.
            own = [each for each in specs if not Path(result.imported.get(each.name, "")).is_relative_to(self._root)]
            specs = own or specs
        explains_nothing = not in_folder and not specs
        listed = {each.name for each in specs}
        for factory in result.uncalled_factories:
            if (factory.is_named or explains_nothing) and (
                spec := _uncalled_factory_spec(file, factory)
            ).name not in listed:
                self.cross_file_facts.uncalled[file, spec.name] = factory.function
                listed.add(spec.name)
                specs.append(spec)
        return specs


def _unreadable(file: Path, error: InputError) -> ScheduleSpec:
    line = error.line if isinstance(error, NotPython) else None
    kind = ImportProblem if isinstance(error, NotPython) and error.is_certain else SettingNote
    return ScheduleSpec(name=printable(file.stem), file=file, line=line, problems=(kind(WHOLE_FILE, str(error)),))


def _uncalled_factory_spec(file: Path, factory: UncalledFactory) -> ScheduleSpec:
    why = f"no call of {factory.function_name}() was found, and Airflow makes the DAG only when there is one"
    return ScheduleSpec(
        name=printable(factory.dag_id or f"{file.stem}@{factory.line}")[:250],
        file=file,
        line=factory.line,
        problems=(SettingNote(SCHEDULE, printable(f"The schedule cannot be resolved: {why}.")),),
        dag=DagFacts(Location(file, factory.line, factory.line)),
    )


def _python_files_in_zip(archive: Path) -> dict[str, bytes]:
    """The contents by name. Nothing is extracted to disk."""
    try:
        with zipfile.ZipFile(io.BytesIO(read_bytes(archive))) as opened:
            members = [
                each for each in opened.infolist() if each.filename.endswith(".py") and _stays_inside(each.filename)
            ]
            if len(members) > MAX_FOLDER_FILES or sum(each.file_size for each in members) > _MAX_ZIP_BYTES:
                raise InputError(
                    f"{archive} is over the limit of {_MAX_ZIP_BYTES // 10**6} MB of Python in a zip file."
                )
            return {each.filename: opened.open(each).read(each.file_size) for each in members}
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{archive} cannot be read as a zip file: {str(error).rstrip('.') or 'it is cut short'}."
        ) from None


def _stays_inside(name: str) -> bool:
    return not name.startswith("/") and ".." not in PurePosixPath(name).parts
