"""CommandSession: turns a command's arguments into schedules, and reports those that cannot be resolved."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.files import user_path
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.project.source_argument import NoSchedule, is_url, read_project, request_for
from dagwhen.engine.rules.checker import TypedSpan
from dagwhen.engine.rules.waivers import Waivers
from dagwhen.engine.settings.as_text import flag_of
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.kinds.business_calendar import BusinessDayKind
from dagwhen.engine.settings.kinds.simple import ManualKind
from dagwhen.engine.settings.run_timing import PER_DAG_PARSERS
from dagwhen.engine.settings.spec import SCHEDULE, WHOLE_FILE, ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.timetables.custom import CustomClass
from dagwhen.tui.cli.messages import FAILED as FAILED
from dagwhen.tui.cli.messages import print_later as print_later
from dagwhen.tui.cli.messages import print_stderr as print_stderr
from dagwhen.tui.cli.options import stated_settings
from dagwhen.tui.clock import real_time

if TYPE_CHECKING:
    from dagwhen.engine.history.project_history import ProjectHistory

T = TypeVar("T")

_MIN_ITEMS_FOR_PROGRESS = 100
NO_DAG_ID = "It is joined to DAGs by their ids, and a typed schedule has none. Give DAG files."
_NO_SCHEDULE = "There is no schedule. Give a cron, a file or a folder, or --exchange, --country, --every or --events."


def with_progress(items: Iterable[T], label: str, length: int, minimum: int = _MIN_ITEMS_FOR_PROGRESS) -> Iterator[T]:
    if length < minimum or not sys.stderr.isatty():
        yield from items
        return
    with click.progressbar(items, length, label, file=sys.stderr, update_min_steps=length // 200 + 1) as bar:
        yield from bar


@contextmanager
def fetch_progress() -> Iterator[Callable[[int, int], None]]:
    """Shows on a terminal how many runs have come from Airflow."""

    def show(done: int, total: int) -> None:
        if sys.stderr.isatty():
            click.echo(f"\rFetching runs from Airflow: {done:,} of {total:,}\x1b[K", err=True, nl=False)

    try:
        yield show
    finally:
        if sys.stderr.isatty():
            click.echo("\r\x1b[K", err=True, nl=False)


def history_sources(given: Sequence[str]) -> Sequence[str]:
    """What --history names, or else DAGWHEN_HISTORY. A project's own files never name a history."""
    return given or [*filter(None, [os.environ.get("DAGWHEN_HISTORY", "").strip()])]


@contextmanager
def errors_for_flag(flag: str, instead_of: str | None = None) -> Iterator[None]:
    """Attribute any InputError in the block to this flag, or only one that names the flag `instead_of`."""
    try:
        yield
    except InputError as error:
        if instead_of and error.key != instead_of:
            raise
        raise InputError(str(error), flag) from None


def instant(prediction: Prediction, flag: str, typed: str | None) -> Instant | None:
    with errors_for_flag(flag):
        return None if typed is None else prediction.settings.instant(typed, whole_day=flag == "to")


def required_instant(prediction: Prediction, flag: str, typed: str) -> Instant:
    with errors_for_flag(flag):
        return prediction.settings.instant(typed)


class CommandSession:
    def __init__(self, options: dict[str, Any]) -> None:
        self.flags = stated_settings(options)
        self.custom = _custom_class(options)
        self.clock = real_time()
        self.status = 0
        variables = user_path(options["variables"]) if options["variables"] else None
        context = tuple(map(user_path, options["context"]))
        self.request = LoadRequest(self.clock, (), self.flags, self.custom, variables, options["only"], context)
        self._projects: list[LoadedProject] = []

    def project(self, typed: str | None, *, required: bool = False) -> LoadedProject:
        """Read a SOURCE argument, and report where its Airflow release came from."""
        if typed and is_url(typed):
            return self.project_and_history(typed, (), required=required)[0]
        project = self.read(request_for(typed, self.request))
        if not project.selected and required:
            raise InputError(_nothing_in(project))
        self.queue_project_remarks(project)
        return project

    def project_and_history(
        self,
        typed: str | None,
        given: Sequence[str],
        span: TypedSpan | None = None,
        *,
        required: bool = False,
        needs_history: bool = False,
    ) -> tuple[LoadedProject, ProjectHistory | None]:
        """Like `project`, with the history that `given`, DAGWHEN_HISTORY or a URL as SOURCE names, if one does.

        The history completes the project, and reaches back to the beginning of `span`, or 30 days.
        """
        if typed and is_url(typed):
            sources, request = [typed, *given], self.request
        else:
            sources, request = list(history_sources(given)), request_for(typed, self.request)
        is_typed_schedule = not request.paths and bool(request.custom or kind_stated(request.settings))
        if sources and is_typed_schedule and (given or needs_history):
            raise InputError(NO_DAG_ID, "history")
        if needs_history and not sources:
            raise InputError(
                "There is no history. Give --history with Airflow's URL or a file, or set DAGWHEN_HISTORY."
            )
        if not sources or (is_typed_schedule and not is_url(typed or "")):
            return self.project(typed, required=required), None

        from dagwhen.engine.history.sources import earliest_needed, empty_project, open_history

        project = self.read(request) if request.paths else empty_project(request)
        since = earliest_needed(project, (span or TypedSpan()).of)
        with fetch_progress() as progress:
            history = open_history(project, sources, since, read=self.read, progress=progress)
        if not history.project.selected and required:
            raise InputError(_nothing_in(history.project))
        self._projects.append(history.project)
        self.queue_project_remarks(history.project)
        return history.project, history

    def read(self, request: LoadRequest) -> LoadedProject:
        try:
            project = read_project(request, lambda files: with_progress(files, "Reading", len(files)))
        except NoSchedule:
            raise _no_schedule(self.flags) from None
        click.get_current_context().call_on_close(project.close)
        self._projects.append(project)
        Waivers(project.config)  # Rejects unknown codes in the configuration.
        for key in (key for key in self.flags if key not in PER_DAG_PARSERS):
            if project.selected and not any(key in each.stated for each in project.selected):
                raise InputError(f"It does not apply to any schedule in {_places(project)}. Leave it out.", key)
        return project

    def queue_project_remarks(self, project: LoadedProject, *, release: bool = True) -> None:
        """Queue the messages that apply to the project as a whole."""
        lines = [*(project.remarks if release else project.caveats)]
        if not project.selected:
            lines.append(_nothing_in(project))
        if "tz" in self.flags and len(project.selected) > 1:
            lines.append("--tz moves every schedule into that zone. To change only the times shown, use --show-tz.")
        print_later(*lines)

    def specs(self, typed: str | None, *, required: bool = False) -> list[ScheduleSpec]:
        return list(self.project(typed, required=required).selected)

    def open(
        self, spec: ScheduleSpec, project: LoadedProject | None = None, changes: Mapping[str, str] | None = None
    ) -> Prediction:
        with self.errors_for_settings(spec, changes):
            return (project or self._projects[-1]).prediction(spec)

    def if_resolved(
        self, project: LoadedProject, spec: ScheduleSpec | None, changes: Mapping[str, str] | None = None
    ) -> Prediction | None:
        """Like `open`, but None for an unresolved schedule. For commands that report those as findings."""
        with suppress(Unresolved):
            return self.open(spec, project, changes) if spec else None
        return None

    def resolved(self, project: LoadedProject) -> list[Prediction]:
        return [prediction for spec in project.selected if (prediction := self.if_resolved(project, spec))]

    @contextmanager
    def errors_for_settings(self, spec: ScheduleSpec, changes: Mapping[str, str] | None = None) -> Iterator[None]:
        """Make an InputError say whether the invalid value came from a flag, from --with or from a file."""
        try:
            yield
        except Unresolved:
            raise
        except InputError as error:
            if changes and error.key in changes:
                raise InputError(f"{error.key}: {error}", "with") from None
            if spec.file is None or error.key in self.flags or spec.custom:
                raise
            raise InputError(f"{spec.place}: {error.key} in '{spec.name}': {error}") from None

    def try_open(self, spec: ScheduleSpec) -> Prediction | None:
        """Like `open`, but an unresolved schedule is reported, and makes the exit status 1."""
        try:
            return self.open(spec)
        except Unresolved as error:
            print_stderr(
                unresolved_message(spec, str(error), [key for key, _ in spec.problems] or [error.key or WHOLE_FILE])
            )
            self.status = FAILED
            return None

    def predictions(self, typed: str | None) -> list[Prediction]:
        return [prediction for spec in self.specs(typed) if (prediction := self.try_open(spec))]

    def only_prediction(self, typed: str | None) -> Prediction | None:
        project = self.project(typed, required=True)
        self.require_one(project, typed)
        return self.try_open(project.selected[0])

    def require_one(self, project: LoadedProject, typed: str | None) -> None:
        if len(specs := project.selected) > 1:
            first = specs[0]
            example = f"{first.file}:{first.name}" if first.file else f"--only {first.name}"
            raise InputError(
                f"This command takes one schedule, and {typed or 'the project'} has {len(specs)}. "
                f"Name one, as in {example}."
            )


def unresolved_message(spec: ScheduleSpec, problem: str, keys: Sequence[str]) -> str:
    if spec.is_rejected:
        return f"{spec.place}: {spec.name} is unresolved, since it has an import error. {problem}"
    flags = [flag_of("cron" if key == SCHEDULE else key) for key in keys if key != WHOLE_FILE]
    advice = f" Complete it with {listed(flags)}." if len(flags) == len(keys) else ""
    place = f"{spec.place}: " if spec.place else ""
    return f"{place}{spec.name} is unresolved. {problem}{advice}"


def _no_schedule(flags: Iterable[str]) -> InputError:
    if key := next((key for key in flags if BusinessDayKind.accepts(key) and not ManualKind.accepts(key)), None):
        return InputError("It needs open days. Give --exchange, --country, --holidays or --workweek.", key)
    return InputError(_NO_SCHEDULE)


def _places(project: LoadedProject) -> str:
    return listed(place.path for place in project.request.paths) or "Airflow"


def _nothing_in(project: LoadedProject) -> str:
    return f"There is no DAG or schedule in {_places(project)}."


def print_assumptions(prediction: Prediction) -> None:
    for assumption in prediction.assumptions:
        print_stderr(f"{prediction.name}: {assumption}")


def _custom_class(options: dict[str, Any]) -> CustomClass | None:
    if options["timetable"] is not None:
        return CustomClass.parse(options["timetable"], options["timetable_data"], options["python"])
    for key in ("timetable_data", "python"):
        if options[key] is not None:
            raise InputError("It applies only with --timetable FILE:Class.", key)
    return None
