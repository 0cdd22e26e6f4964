"""Copying. Some terminals ignore a copy, so the text is shown too."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Static

from dagwhen.engine.errors import InputError
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.dag_code import dag_file
from dagwhen.engine.queries.rerun import rerun
from dagwhen.engine.queries.runs import record
from dagwhen.engine.timeline.timeline import Run
from dagwhen.tui.dialogs.dialog import Dialog, Feedback, Options
from dagwhen.tui.explorer.reopening import reopening_command
from dagwhen.tui.explorer.state import View

Texts = tuple[str, str]  # What is copied, and what is shown.


def _selected(view: View) -> Run:
    if view.run is None:
        raise InputError("There is no run to copy.")
    return view.run


def _run(view: View) -> Texts:
    return (text := json.dumps(record(view.prediction, _selected(view))._asdict(), indent=2)), text


def _code(view: View) -> Texts:
    return (text := dag_file(view.prediction.settings)), text


def _command(view: View, project: LoadedProject | None) -> Texts:
    return (text := reopening_command(view, project)), text


def _rerun(view: View) -> Texts:
    advice = rerun(view.prediction, _selected(view))
    return json.dumps(advice.body, indent=2), advice.advice


_CHOICES = (
    "The run, as JSON",
    "The schedule, as Airflow code",
    "The command that reopens this view",
    "A REST body that reruns this window",
)


class CopyDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "copy")]

    def __init__(self, view: View, project: LoadedProject | None) -> None:
        super().__init__("Copy", "↑ ↓ choose · Enter copies · Tab scrolls · Esc closes", "-large")
        self._makers = [
            partial(_run, view),
            partial(_code, view),
            partial(_command, view, project),
            partial(_rerun, view),
        ]
        self._list, self._feedback = Options(*_CHOICES, id="choices"), Feedback()
        self._preview = Static(markup=False, id="preview")
        self._texts: list[Texts | InputError] = []

    def body(self) -> Iterable[Widget]:
        return self._list, self._feedback, VerticalScroll(self._preview)

    def on_mount(self) -> None:
        self.jobs.start("copy", "Loading", lambda _: list(map(_attempt, self._makers)), self._ready)

    def _ready(self, texts: list[Texts | InputError] | InputError) -> None:
        self._texts = [texts] * len(_CHOICES) if isinstance(texts, InputError) else texts
        self.on_option_list_option_highlighted()

    @property
    def _chosen(self) -> Texts | InputError:
        return self._texts[self._list.highlighted or 0] if self._texts else InputError("Loading…")

    def on_option_list_option_highlighted(self) -> None:
        self._preview.update(str(chosen) if isinstance(chosen := self._chosen, InputError) else chosen[1])
        self._feedback.say("")

    def on_option_list_option_selected(self) -> None:
        self.action_copy()

    def action_copy(self) -> None:
        if not isinstance(chosen := self._chosen, InputError):
            self.app.copy_to_clipboard(chosen[0])
            self._feedback.say("Copied. If your terminal ignores that, select the text below.")


def _attempt(make: Callable[[], Texts]) -> Texts | InputError:
    try:
        return make()
    except InputError as error:
        return error
