"""The explorer's own dialogs: copy, a field's choices, findings, manual trigger options, and save."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from dagwhen.engine.errors import InputError
from dagwhen.engine.files import user_path
from dagwhen.engine.history.runs import DagRun
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.dag_code import dag_file
from dagwhen.engine.queries.manual_trigger import ManualTrigger, TriggerVia, parse_trigger
from dagwhen.engine.queries.outcome_records import outcome_records
from dagwhen.engine.queries.rerun import rerun
from dagwhen.engine.queries.runs import record
from dagwhen.engine.rules.checker import YEAR, check, link_findings, project_findings
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.settings.as_text import portable_values
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.settings.schedule_file import WouldReplace, save_schedules
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import editable_text, format_datetime, format_day
from dagwhen.tui.explorer.edit_impact import SensorChecker
from dagwhen.tui.explorer.form_layout import FormRow
from dagwhen.tui.explorer.reopen_command import reopen_command
from dagwhen.tui.explorer.run_details import TRIGGER_METHODS
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets.dialogs import (
    UP_AND_DOWN,
    ChoiceBox,
    Dialog,
    DialogList,
    FeedbackLine,
    FindingsDialog,
    LabelledField,
)
from dagwhen.tui.widgets.search_dialogs import ChooserDialog, SearchItem
from dagwhen.tui.widgets.text_box import TextBox

CopyTexts = tuple[str, str]  # The text to copy, and the text to show.


def _selected_run(view: ExplorerView) -> ScheduledRun:
    if view.run is None:
        raise InputError("The schedule does not predict this run." if view.other_run else "There is no run to copy.")
    return view.run


def _run_json(view: ExplorerView) -> CopyTexts:
    if outcome := view.outcome:
        [fields] = outcome_records([outcome.as_dag_run], view.prediction.zone, view.prediction)
        return (text := json.dumps(fields, indent=2)), text
    return (text := json.dumps(record(view.prediction, _selected_run(view))._asdict(), indent=2)), text


def _dag_code(view: ExplorerView) -> CopyTexts:
    return (text := dag_file(view.prediction.settings)), text


def _command_texts(view: ExplorerView, project: LoadedProject | None) -> CopyTexts:
    return (text := reopen_command(view, project)), text


def _rerun_body(view: ExplorerView) -> CopyTexts:
    advice = rerun(view.prediction, _selected_run(view))
    return json.dumps(advice.body, indent=2), advice.advice


def _copy_choices(view: ExplorerView, project: LoadedProject | None) -> dict[str, Callable[[], CopyTexts]]:
    """The commands for the selected run come first, where it was missed or failed."""
    choices: dict[str, Callable[[], CopyTexts]] = {
        "The run, as JSON": partial(_run_json, view),
        "The schedule, as Airflow code": partial(_dag_code, view),
        "The command that reopens this view": partial(_command_texts, view, project),
        "A REST body that reruns this window": partial(_rerun_body, view),
    }
    if (outcomes := view.outcomes) is None:
        return choices

    def script(faults: Sequence[DagRun]) -> CopyTexts:
        return (text := outcomes.repair_script(faults)), text

    series = outcomes.series_with(view.outcome) if view.outcome else ()
    if series:
        verb, noun = ("create", "missed run") if series[0].is_missed else ("rerun", "failed run")
        purpose = f"{verb} {counted(len(series), noun)}"
        choices = {f"The commands that {purpose}": partial(script, series)} | choices
    if (faults := outcomes.audited_faults) and set(faults) != set(series):
        choices["The commands for all missed and failed runs of the last 30 days"] = partial(script, faults)
    return choices


class CopyDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "copy")]

    def __init__(self, view: ExplorerView, project: LoadedProject | None) -> None:
        super().__init__("Copy", "↑ ↓ choose · Enter copies · Tab scrolls · Esc closes", "-large")
        self._makers = _copy_choices(view, project)
        self._list, self._feedback = DialogList(*self._makers, id="choices"), FeedbackLine()
        self._preview = Static(markup=False, id="preview")
        self._texts: list[CopyTexts | InputError] = []

    def body(self) -> Iterable[Widget]:
        return self._list, self._feedback, VerticalScroll(self._preview)

    def on_mount(self) -> None:
        self.jobs.start("copy", "Loading", lambda _: list(map(_attempt, self._makers.values())), self._ready)

    def _ready(self, texts: list[CopyTexts | InputError] | InputError) -> None:
        self._texts = [texts] * len(self._makers) if isinstance(texts, InputError) else texts
        self.on_option_list_option_highlighted()

    @property
    def _chosen(self) -> CopyTexts | InputError:
        return self._texts[self._list.highlighted or 0] if self._texts else InputError("Loading…")

    def on_option_list_option_highlighted(self) -> None:
        self._preview.update(str(chosen) if isinstance(chosen := self._chosen, InputError) else chosen[1])
        self._feedback.show_message("")

    def on_option_list_option_selected(self) -> None:
        self.action_copy()

    def action_copy(self) -> None:
        if not isinstance(chosen := self._chosen, InputError):
            self.app.copy_to_clipboard(chosen[0])
            self._feedback.show_message("Copied. If your terminal ignores that, select the text below.")


def _attempt(make: Callable[[], CopyTexts]) -> CopyTexts | InputError:
    try:
        return make()
    except InputError as error:
        return error


def field_chooser(row: FormRow, typed: str) -> ChooserDialog[str]:
    choices = row.choices or {}

    def items() -> list[SearchItem[str]]:
        listing = row.listing() if row.listing else {}
        unset = [SearchItem("", "(not set)")] if row.searched and row.text else []
        return [*unset, *(SearchItem(choices.get(name, name), name, about) for name, about in listing.items())]

    current = choices.get(row.text, row.text or row.default)
    return ChooserDialog(row.label, items, current, typed=typed, as_typed=None if choices else str, parse=row.meant)


def findings_dialog(
    view: ExplorerView, project: LoadedProject | None, sensors: SensorChecker | None, remarks: Sequence[str]
) -> FindingsDialog:
    now = view.prediction.settings.now
    # None means from now. A history tells of the past better than a prediction can.
    since = None if (now <= view.at or view.has_history) and view.at < YEAR.after(now) else view.at

    def findings_of(side: Prediction) -> list[ProjectFinding]:
        spec, links = side.spec, sensors.links(side.spec) if sensors else None
        found = [ProjectFinding(side.name, spec, note, side.zone) for note in check(side, since)]
        found += link_findings(links, links.touching([spec.name])) if links else []
        found += [each for each in project_findings(project) if each.spec.place == spec.place] if project else []
        if outcomes := view.second_outcomes if side is view.second else view.outcomes:
            found += [*outcomes.history_findings, *outcomes.forecast_findings]
        found += view.second_downstream if side is view.second else view.downstream
        found.sort(key=lambda each: each.severity.rank)
        return list(CheckResult.of(found, project.config if project else ProjectConfig()).findings)

    def find() -> list[ProjectFinding]:
        if view.second is None:
            return findings_of(view.prediction)
        found = [
            replace(each, name=label if each.name == side.name else f"{label}: {each.name}")
            for label, side in (("Side A", view.prediction), ("Side B", view.second))
            for each in findings_of(side)
        ]
        return sorted(found, key=lambda each: each.severity.rank)

    day = format_day(view.prediction.zone.day(now if since is None else since))
    title, remarks = f"Findings for a year from {day}", [*remarks, *filter(None, [view.problem])]
    if view.outcomes and view.has_history and view.outcomes.is_edited:
        remarks.append("Missed and failed runs are left out: the history is of the schedule without your changes.")
    elif view.has_history:
        title = f"Findings for the last 30 days, and a year from {day}"
    return FindingsDialog(title, find, view.prediction.name, remarks)


_DEFAULT_LOGICAL_DATES = {TriggerVia.API: "the time of the trigger", TriggerVia.CLI: "none"}


class TriggerDialog(Dialog[ManualTrigger]):
    BINDINGS: ClassVar[list[BindingType]] = [*UP_AND_DOWN, Binding("enter", "accept")]

    def __init__(self, settings: Settings, trigger: ManualTrigger) -> None:
        super().__init__("How the run is triggered", "← → choose · Tab next · Enter accepts · Esc cancels")
        self._settings, self._at = settings, trigger.at
        date = "" if trigger.logical_date is None else editable_text(trigger.logical_date, settings.zone)
        self._method = ChoiceBox(list(TRIGGER_METHODS.values()), TRIGGER_METHODS[trigger.via])
        self._date, self._feedback = TextBox("none" if trigger.dateless else date), FeedbackLine()

    def body(self) -> Iterable[Widget]:
        return LabelledField("Triggered by", self._method), LabelledField("Logical date", self._date), self._feedback

    def on_mount(self) -> None:
        self._validate()

    def on_choice_box_changed(self) -> None:
        self._validate()

    def on_input_changed(self) -> None:
        self._validate()

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        if trigger := self._validate():
            self.dismiss(trigger)

    def _validate(self) -> ManualTrigger | None:
        method = next(method for method, name in TRIGGER_METHODS.items() if name == self._method.value)
        self._date.placeholder = _DEFAULT_LOGICAL_DATES[method]
        try:
            trigger = parse_trigger(self._settings, self._at, method, self._date.value.strip() or None)
        except InputError as error:
            self._feedback.show_message(str(error), is_error=True)
            return None
        date = trigger.logical_date
        self._feedback.show_message(
            "Type a time, or none." if date is None else f"= {format_datetime(date, self._settings.zone)}"
        )
        return trigger


class SaveDialog(Dialog[list[ScheduleSpec]]):
    """Its result is the saved schedules, as read back from the file."""

    BINDINGS: ClassVar[list[BindingType]] = UP_AND_DOWN

    def __init__(self, sides: list[Settings], seen: list[ScheduleSpec]) -> None:
        """`seen` are the schedules as they were in their file when it was last read or written."""
        heading = "Save both schedules" if len(sides) > 1 else "Save the schedule"
        super().__init__(heading, "Tab next · Enter saves · Esc cancels")
        if any(side.spec.custom for side in sides):
            raise InputError("A schedule file cannot name a class of your own, since opening one runs no code.")
        self._sides, self._seen = sides, seen
        self._file = TextBox(str(seen[0].file) if seen else "schedules.toml")
        names = [each.name for each in seen] or [sides[0].spec.name or "my_schedule"]
        self._names = [TextBox(name) for name in [*names, f"{names[0]}_b"][: len(sides)]]
        self._feedback = FeedbackLine()
        self._replacing: str | None = None

    def body(self) -> Iterable[Widget]:
        labels = ("Name of A", "Name of B") if len(self._names) > 1 else ("Name",)
        return LabelledField("File", self._file), *map(LabelledField, labels, self._names), self._feedback

    def on_input_changed(self) -> None:
        self._replacing = None
        frozen = " “Unpaused at” is saved too. Clear it in the form if the schedule should follow the real time."
        is_frozen = "now" in self._sides[0].spec.stated
        self._feedback.show_message("The file's comments and other schedules are kept." + frozen * is_frozen)

    def on_input_submitted(self) -> None:
        path, names = user_path(self._file.value.strip()), [box.value.strip() for box in self._names]
        try:
            if path.suffix != ".toml":
                raise InputError("The file must end in .toml.")
            if not all(names) or len(set(names)) < len(names):
                raise InputError("Give each schedule a different name." if names[1:] else "Give the schedule a name.")
            schedules = dict(zip(names, map(portable_values, self._sides), strict=True))
            self.dismiss(save_schedules(path, schedules, self._seen, self._replacing))
        except WouldReplace as question:
            self._replacing = question.text
            self._feedback.show_message(f"{question} Press Enter again to save anyway.", is_error=True)
        except InputError as error:
            self._feedback.show_message(str(error), is_error=True)
