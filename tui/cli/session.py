"""What every command does first: turn its arguments into schedules, and report those that cannot be."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import click

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.files import user_path
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import NoSchedule, read_project, request_for
from dagwhen.engine.settings.as_text import flag_of
from dagwhen.engine.settings.kinds.business_calendar import BusinessDayKind
from dagwhen.engine.settings.kinds.simple import ManualKind
from dagwhen.engine.settings.spec import SCHEDULE, WHOLE_FILE, ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.custom import CustomClass
from dagwhen.tui.cli.messages import FAILED as FAILED
from dagwhen.tui.cli.messages import say_last as say_last
from dagwhen.tui.cli.messages import tell as tell
from dagwhen.tui.cli.options import stated_by
from dagwhen.tui.clock import real_time

T = TypeVar("T")

_FEWEST_FOR_A_BAR = 100
_NO_SCHEDULE = "There is no schedule. Give a cron, a file or a folder, or --exchange, --country, --every or --events."


def with_progress(items: Iterable[T], label: str, length: int, fewest: int = _FEWEST_FOR_A_BAR) -> Iterator[T]:
    if length < fewest or not sys.stderr.isatty():
        yield from items
        return
    with click.progressbar(items, length, label, file=sys.stderr, update_min_steps=length // 200 + 1) as bar:
        yield from bar


@contextmanager
def blaming(flag: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error), flag) from None


def instant(prediction: Prediction, flag: str, typed: str | None) -> Instant | None:
    with blaming(flag):
        return None if typed is None else prediction.settings.instant(typed, whole_day=flag == "to")


def required_instant(prediction: Prediction, flag: str, typed: str) -> Instant:
    with blaming(flag):
        return prediction.settings.instant(typed)


class CommandSession:
    def __init__(self, options: dict[str, Any]) -> None:
        self.flags = stated_by(options)
        self.custom = _custom_class(options)
        self.clock = real_time()
        self.status = 0
        variables = user_path(options["variables"]) if options["variables"] else None
        self.request = LoadRequest(self.clock, (), self.flags, self.custom, variables, options["only"])
        self._projects: list[LoadedProject] = []

    def project(self, typed: str | None, *, required: bool = False) -> LoadedProject:
        """Reads a SOURCE, and says where its release came from."""
        project = self.read(request_for(typed, self.request))
        if not project.selected and required:
            raise InputError(_nothing_in(project))
        self.introduce(project)
        return project

    def read(self, request: LoadRequest) -> LoadedProject:
        try:
            project = read_project(request, lambda files: with_progress(files, "Reading", len(files)))
        except NoSchedule:
            raise _no_schedule(self.flags) from None
        click.get_current_context().call_on_close(project.close)
        self._projects.append(project)
        for key in self.flags:
            if project.selected and not any(key in each.stated for each in project.selected):
                raise InputError(f"It applies to none of the schedules in {_places(project)}. Leave it out.", key)
        return project

    def introduce(self, project: LoadedProject, *, release: bool = True) -> None:
        lines = [*(project.remarks if release else project.caveats)]
        if not project.selected:
            lines.append(_nothing_in(project))
        if "tz" in self.flags and len(project.selected) > 1:
            lines.append("--tz moves every schedule into that zone. To change only the times shown, use --show-tz.")
        say_last(*lines)

    def sources(self, typed: str | None, *, required: bool = False) -> list[ScheduleSpec]:
        return list(self.project(typed, required=required).selected)

    def open(
        self, source: ScheduleSpec, project: LoadedProject | None = None, changes: Mapping[str, str] | None = None
    ) -> Prediction:
        with self.blaming_settings(source, changes):
            return (project or self._projects[-1]).prediction(source)

    def if_resolved(
        self, project: LoadedProject, source: ScheduleSpec | None, changes: Mapping[str, str] | None = None
    ) -> Prediction | None:
        """For a command that reports the unresolved among its findings."""
        with suppress(Unresolved):
            return self.open(source, project, changes) if source else None
        return None

    def resolved(self, project: LoadedProject) -> list[Prediction]:
        return [prediction for source in project.selected if (prediction := self.if_resolved(project, source))]

    @contextmanager
    def blaming_settings(self, source: ScheduleSpec, changes: Mapping[str, str] | None = None) -> Iterator[None]:
        """Says whether a bad value came from a flag, from --with or from a file."""
        try:
            yield
        except Unresolved:
            raise
        except InputError as error:
            if changes and error.key in changes:
                raise InputError(f"{error.key}: {error}", "with") from None
            if source.file is None or error.key in self.flags or source.custom:
                raise
            raise InputError(f"{source.place}: {error.key} in '{source.name}': {error}") from None

    def try_open(self, source: ScheduleSpec) -> Prediction | None:
        try:
            return self.open(source)
        except Unresolved as error:
            tell(unresolved_words(source, str(error), [key for key, _ in source.problems] or [error.key or WHOLE_FILE]))
            self.status = FAILED
            return None

    def predictions(self, typed: str | None) -> list[Prediction]:
        return [prediction for source in self.sources(typed) if (prediction := self.try_open(source))]

    def only_forecast(self, typed: str | None) -> Prediction | None:
        sources = self.sources(typed, required=True)
        if len(sources) > 1:
            example = f"Name one, as in {sources[0].file}:{sources[0].name}."
            raise InputError(
                f"This command takes one schedule, and {typed or 'the project'} has {len(sources)}. {example}"
            )
        return self.try_open(sources[0])


def unresolved_words(source: ScheduleSpec, problem: str, keys: Sequence[str]) -> str:
    flags = [flag_of("cron" if key == SCHEDULE else key) for key in keys if key != WHOLE_FILE]
    advice = f" Complete it with {listed(flags)}." if len(flags) == len(keys) else ""
    return f"{source.place}: {source.name} is unresolved. {problem}{advice}"


def _no_schedule(flags: Iterable[str]) -> InputError:
    if stray := next((key for key in flags if BusinessDayKind.takes(key) and not ManualKind.takes(key)), None):
        return InputError("It needs open days. Give --exchange, --country, --holidays or --workweek.", stray)
    return InputError(_NO_SCHEDULE)


def _places(project: LoadedProject) -> str:
    return listed(place.path for place in project.request.paths)


def _nothing_in(project: LoadedProject) -> str:
    return f"There is no DAG or schedule in {_places(project)}."


def tell_assumptions(prediction: Prediction) -> None:
    for assumption in prediction.assumptions:
        tell(f"{prediction.name}: {assumption}")


def _custom_class(options: dict[str, Any]) -> CustomClass | None:
    if options["timetable"] is not None:
        return CustomClass.parse(options["timetable"], options["timetable_data"], options["python"])
    for key in ("timetable_data", "python"):
        if options[key] is not None:
            raise InputError("It applies only with --timetable FILE:Class.", key)
    return None
