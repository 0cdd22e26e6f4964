"""Copying. Some terminals ignore a copy, so the text is shown too."""

import json
from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import OptionList, Static

from dagwhen.engine.answers.dag_code import dag_file
from dagwhen.engine.answers.records import record
from dagwhen.engine.answers.rerun import rerun
from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.portable import changes_between
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.wording import exact_text
from dagwhen.tui.dialogs.dialog import Dialog, Remark
from dagwhen.tui.explorer.state import View, Zoom
from dagwhen.tui.flags import command_line
from dagwhen.tui.jobs import Jobs

Texts = tuple[str, str]  # What is copied, and what is shown.


def _selected(view: View) -> Run:
    if view.run is None:
        raise InputError("There is no run to copy.")
    return view.run


def _run(view: View) -> Texts:
    return (text := json.dumps(record(view.forecast, _selected(view))._asdict(), indent=2)), text


def _code(view: View) -> Texts:
    return (text := dag_file(view.forecast.settings)), text


def _command(view: View) -> Texts:
    forecast, run = view.forecast, view.run
    on_a_run = run and run.run_after == view.at
    words = ["--at", forecast.run_id(run) if run and on_a_run else exact_text(view.at, forecast.zone)]
    words += [] if view.zoom is Zoom.WEEKS else ["--zoom", view.zoom]
    if trigger := view.trigger:
        words += ["--manual-at", exact_text(trigger.at, forecast.zone), "--via", trigger.via]
        if trigger.dateless or trigger.logical_date is not None:
            date = trigger.logical_date
            words += ["--logical-date", "none" if date is None else exact_text(date, forecast.zone)]
    if view.second:
        changes = changes_between(forecast.settings, view.second.settings)
        words += [word for change in changes for word in ("--with", change)] or ["--compare"]
    return (text := command_line(forecast.settings, *words)), text


def _rerun(view: View) -> Texts:
    advice = rerun(view.forecast, _selected(view))
    return json.dumps(advice.body, indent=2), advice.advice


_CHOICES: dict[str, Callable[[View], Texts]] = {
    "The run, as JSON": _run,
    "The schedule, as Airflow code": _code,
    "The command that reopens this view": _command,
    "A REST body that reruns this window": _rerun,
}


class CopyDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "copy")]

    def __init__(self, view: View, jobs: Jobs) -> None:
        super().__init__("Copy", "↑ ↓ choose · Enter copies · Tab scrolls · Esc closes", "-large")
        self._view, self._jobs = view, jobs
        self._list, self._remark = OptionList(*_CHOICES, compact=True, id="choices"), Remark()
        self._preview = Static(markup=False, id="preview")
        self._texts: list[Texts | InputError] = []

    def body(self) -> Iterable[Widget]:
        return self._list, self._remark, VerticalScroll(self._preview)

    def on_mount(self) -> None:
        self._jobs.start(
            "copy", "Loading", lambda _: [_attempt(make, self._view) for make in _CHOICES.values()], self._ready
        )

    def on_unmount(self) -> None:
        self._jobs.drop("copy")

    def _ready(self, texts: list[Texts | InputError] | InputError) -> None:
        self._texts = [texts] * len(_CHOICES) if isinstance(texts, InputError) else texts
        self.on_option_list_option_highlighted()

    @property
    def _chosen(self) -> Texts | InputError:
        return self._texts[self._list.highlighted or 0] if self._texts else InputError("Loading…")

    def on_option_list_option_highlighted(self) -> None:
        self._preview.update(str(chosen) if isinstance(chosen := self._chosen, InputError) else chosen[1])
        self._remark.say("")

    def on_option_list_option_selected(self) -> None:
        self.action_copy()

    def action_copy(self) -> None:
        if not isinstance(chosen := self._chosen, InputError):
            self.app.copy_to_clipboard(chosen[0])
            self._remark.say("Copied. If your terminal ignores that, select the text below.")


def _attempt(make: Callable[[View], Texts], view: View) -> Texts | InputError:
    try:
        return make(view)
    except InputError as error:
        return error
