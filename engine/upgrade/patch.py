"""The patch that keeps today's runs. Each edit is verified by loading the patched text under both releases."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.errors import Unresolved
from dagwhen.engine.links.graph import LinkKind
from dagwhen.engine.project.deployment import SETTING_VARIABLES
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.settings.date_values import DATE_VALUES, DateBasis
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.settings.spec import ScheduleSpec, SpecKey
from dagwhen.engine.upgrade.dag_call_edits import ArgumentsForwarded, CallRewriter, import_edits
from dagwhen.engine.upgrade.impact import USUAL_VALUES, Impact, UpgradeVerdict
from dagwhen.engine.upgrade.project_upgrade import Upgrade
from dagwhen.engine.upgrade.python_text import PythonText, TextEdit, Unpatchable, diff

_WINDOW = [DATE_VALUES[name] for name in USUAL_VALUES if DATE_VALUES[name].basis is not DateBasis.RUN_ID]


class PatchRefusal(NamedTuple):
    spec: ScheduleSpec
    why: str


class AssumedSetting(NamedTuple):
    """An Airflow setting that the project does not state, and whose default the patch writes into DAGs."""

    variable: str
    value: str
    dags: int


class Patch(NamedTuple):
    text: bytes
    folder: Path  # Where to apply it.
    files: int
    patched: list[Settings]  # As they run today.
    refused: list[PatchRefusal]
    left: list[Impact]  # The DAGs that still differ, in ways that no timetable can fix.

    @property
    def assumed_settings(self) -> list[AssumedSetting]:
        counts = Counter(each for settings in self.patched for each in _assumed_by(settings))
        return [AssumedSetting(SETTING_VARIABLES[key], value, count) for (key, value), count in counts.items()]


def _assumed_by(settings: Settings) -> Iterator[tuple[str, str]]:
    defaults = {"catchup": "True"}
    if settings.kind.crons:
        defaults |= {"tz": "UTC"} | ({"reading": "True"} if settings.release.reads_bare_crons_both_ways else {})
    known = {*settings.spec.deployment, *settings.spec.stated}
    return ((key, value) for key, value in defaults.items() if key not in known)


class _EditedCall(NamedTuple):
    file: PythonText
    edits: list[TextEdit]
    imports: set[str]
    line: int


def patch_for(upgrade: Upgrade) -> Patch:
    return _Patcher(upgrade).patch()


class _Patcher:
    def __init__(self, upgrade: Upgrade) -> None:
        self._upgrade, self._project = upgrade, upgrade.project
        self._folder = _folder_for([source_path.path for source_path in self._project.request.paths])
        self._call_of: dict[SpecKey, Location] = {}  # For each DAG, the call to edit.
        self._dags_made_by: dict[Location, list[ScheduleSpec]] = {}
        for spec in self._project.specs:
            if spec.dag and spec.dag.made_at:
                self._assign(spec, spec.dag.made_at)
        self._files: dict[Path, PythonText] = {}
        self._calls: dict[Location, _EditedCall] = {}
        self._refused: dict[SpecKey, PatchRefusal] = {}

    def patch(self) -> Patch:
        for spec in self._wanted():
            self._try(spec)
        contents, impacts = self._confirmed()
        lines = (
            line
            for file in sorted(contents)
            for line in diff(
                _real(file).relative_to(self._folder).as_posix(), self._files[file].content, contents[file]
            )
        )
        patched = [
            self._project.prediction(each).settings for location in self._calls for each in self._dags_made_by[location]
        ]
        left = [impact for impact in impacts if impact.effects and impact.spec.key not in self._refused]
        return Patch(b"".join(lines), self._folder, len(contents), patched, list(self._refused.values()), left)

    def _assign(self, spec: ScheduleSpec, location: Location) -> None:
        self._call_of[spec.key] = location = location._replace(file=_absolute(location.file))
        self._dags_made_by.setdefault(location, []).append(spec)

    def _try(self, spec: ScheduleSpec) -> None:
        if (location := self._call_of.get(spec.key)) is None:
            self._refused[spec.key] = PatchRefusal(spec, "it is not made by a call in a Python file")
        elif location not in self._calls and spec.key not in self._refused:
            try:
                self._plan(location)
            except Unpatchable as error:
                if isinstance(error, ArgumentsForwarded) and self._move_to_callers(location):
                    self._try(spec)
                else:
                    self._refuse(location, str(error))

    def _move_to_callers(self, location: Location) -> bool:
        """Edit the callers of a factory or a subclass instead of its own call. Returns whether there are any."""
        callers = [(spec, spec.dag.location) for spec in self._dags_made_by[location] if spec.dag]
        if any(caller._replace(file=_absolute(caller.file)) == location for _, caller in callers):
            return False
        for spec, caller in callers:
            self._assign(spec, caller)
        return True

    def _wanted(self) -> Iterator[ScheduleSpec]:
        """The DAGs to patch: those that differ, and all that are linked to them by sensors.

        If only one of two linked DAGs kept its dates, the sensor would miss.
        """
        links, to = self._upgrade.links, self._upgrade.to
        reached = [impact.spec for impact in self._upgrade.having(UpgradeVerdict.DIFFERS)]
        seen = {spec.key for spec in reached}
        for spec in reached:
            sensors = [link for link in links.touching([spec.name]) if link.kind is LinkKind.SENSOR]
            names = {name for link in sensors for name in (link.dag, link.upstream) if name}
            reached += (fresh := [e for name in sorted(names) for e in self._project.named(name) if e.key not in seen])
            seen.update(spec.key for spec in fresh)
        return (spec for spec in reached if spec.is_dag and spec.release.major < to.major)

    def _plan(self, location: Location) -> None:
        specs = self._dags_made_by[location]
        whole_folder = any(source_path.path.is_dir() for source_path in self._project.request.paths)
        if not whole_folder and any(each.file and _absolute(each.file) != location.file for each in specs):
            raise Unpatchable(f"it is made in {location.file.name}, which other files may use. Give the whole folder")
        if not _real(location.file).is_relative_to(self._folder):
            raise Unpatchable("it is made in a file outside the project")
        try:
            dags = [self._project.prediction(each).settings for each in specs]
        except Unresolved:
            raise Unpatchable("its call makes a DAG that is unresolved") from None
        if location.file not in self._files:
            self._files[location.file] = PythonText(location.file)
        rewriter = CallRewriter(self._files[location.file], location, dags)
        if edits := rewriter.edits():
            call = _EditedCall(self._files[location.file], edits, rewriter.writer.imports, location.line)
            _edited([call])  # Raises where this call alone would break its file.
            self._calls[location] = call

    def _refuse(self, location: Location, why: str) -> None:
        self._calls.pop(location, None)
        self._refused |= {spec.key: PatchRefusal(spec, why) for spec in self._dags_made_by[location]}

    def _confirmed(self) -> tuple[dict[Path, bytes], list[Impact]]:
        """Drop the calls whose edits change a run, until none does.

        Returns the patched files and the remaining differences.
        """
        while self._calls:
            by_file: dict[Path, list[_EditedCall]] = {}
            for location, call in self._calls.items():
                by_file.setdefault(location.file, []).append(call)
            contents = {file: _edited(calls) for file, calls in by_file.items()}
            patched = [spec for location in self._calls for spec in self._dags_made_by[location]]
            faults: dict[Location, str] = {}
            for release in [*dict.fromkeys(spec.release for spec in patched), self._upgrade.to]:
                reread = self._upgrade.read_under(release, contents)
                for impact in self._upgrade.impacts_in(reread, patched):
                    if fault := _remaining_difference(impact):
                        why = f"once patched, on Airflow {release} {fault}"
                        faults.setdefault(self._call_of[impact.spec.key], why)
            if not faults:
                return contents, self._upgrade.impacts_in(reread, self._upgrade.specs)
            for location, why in faults.items():
                self._refuse(location, why)
        return {}, self._upgrade.impacts


def _remaining_difference(impact: Impact) -> str:
    if (runs := impact.runs) is None:
        return f"it would be unresolved. {impact.problem}".rstrip(".")
    same = not (runs.moved or runs.catchup or any(map(runs.shift, _WINDOW)))
    return "" if same else "its runs would still differ"


def _edited(calls: list[_EditedCall]) -> bytes:
    """The patched content of the file that all these calls are in."""
    file, imports = calls[0].file, {line for call in calls for line in call.imports}
    edits = [*import_edits(file, imports, min(call.line for call in calls)), *(e for call in calls for e in call.edits)]
    return file.edited(edits)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _real(path: Path) -> Path:
    """Resolve symbolic links, because git refuses to patch through one."""
    return Path(os.path.realpath(path))


def _folder_for(paths: list[Path]) -> Path:
    """The repository's root. Outside one, the working folder if it holds the DAGs, and else their parent."""
    here = _real(Path())
    inner = _real(paths[0]) if paths else here
    root = next((each for each in (inner, *inner.parents) if os.path.exists(each / ".git")), None)
    return root or (here if inner.is_relative_to(here) else inner.parent)
