"""Picking one of a folder's schedules. Next runs and findings fill in while the list is in use."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static

from dagwhen.engine.answers.check import check
from dagwhen.engine.errors import InputError
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.notes.codes import Severity
from dagwhen.engine.settings.source import Source
from dagwhen.engine.text import printable
from dagwhen.engine.times.wording import moment_words
from dagwhen.tui.clock import real_time
from dagwhen.tui.dialogs.dialog import Dialog, Remark
from dagwhen.tui.dialogs.findings import SEVERITY_STYLES
from dagwhen.tui.drawing.glyphs import SEVERITY_GLYPHS
from dagwhen.tui.drawing.text_box import TextBox
from dagwhen.tui.jobs import Job, Jobs

ANOTHER_PLACE = "another place"
_MOST_LISTED = 300  # Laying out thousands of rows would make typing lag.
_SECONDS_A_ROUND = 0.4
_SHARES = (0.24, 0.25, 0.24, 0.27)


class _Facts(NamedTuple):
    schedule: str = "…"
    next_run: str = ""
    finding: str = ""
    severity: Severity = Severity.INFO
    detail: str = ""


class Picker(Dialog[Source | str]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"steer('{action}')") for key, action in (("up", "cursor_up"), ("down", "cursor_down"))),
        *(Binding(key, f"steer('{action}')") for key, action in (("pageup", "page_up"), ("pagedown", "page_down"))),
        Binding("ctrl+o", "elsewhere"),
    ]

    def __init__(self, path: Path, sources: list[Source], jobs: Jobs) -> None:
        super().__init__(str(path), "Enter opens · Ctrl+O another place · Esc closes", "-large -widest")
        self._sources, self._jobs = sources, jobs
        self._facts: dict[int, _Facts] = {}
        self._listed: list[int] = []
        self._search = TextBox(placeholder="Type to search names, files, schedules and findings")
        self._titles, self._list, self._remark = Static(id="titles"), OptionList(compact=True), Remark()
        self._list.can_focus = False

    def body(self) -> Iterable[Widget]:
        return self._search, self._titles, self._list, self._remark

    def on_mount(self) -> None:
        self._fill()
        self._study()

    def on_unmount(self) -> None:
        self._jobs.drop("picker")

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    def on_input_changed(self) -> None:
        self._list.highlighted = None
        self._fill()

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._sources[self._listed[event.option_index]])

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted is not None:
            index = self._listed[self._list.highlighted]
            self._remark.say(f"{self._sources[index].place}  {self._facts.get(index, _Facts()).detail}")

    async def action_steer(self, action: str) -> None:
        if self._listed:
            await self._list.run_action(action)

    def action_elsewhere(self) -> None:
        self.dismiss(ANOTHER_PLACE)

    def _study(self) -> None:
        """Work through the schedules for a moment, those in sight first, then show them and go on."""
        waiting = [
            index for index in dict.fromkeys([*self._listed, *range(len(self._sources))]) if index not in self._facts
        ]

        def work(job: Job) -> dict[int, _Facts]:
            facts, deadline = {}, time.monotonic() + _SECONDS_A_ROUND
            for index in waiting:
                job.checkpoint()
                facts[index] = _facts_of(self._sources[index])
                if time.monotonic() > deadline:
                    break
            return facts

        def done(facts: dict[int, _Facts] | InputError) -> None:
            if not isinstance(facts, InputError):
                self._facts |= facts
                if self._search.value or not facts.keys().isdisjoint(self._listed):
                    self._fill()
                self._study()

        if waiting:
            self._jobs.start("picker", "Checking", work, done)

    def _fill(self) -> None:
        words = self._search.value.lower().split()
        matches = [index for index in range(len(self._sources)) if self._matches(index, words)]
        chosen = None if self._list.highlighted is None else self._listed[self._list.highlighted]
        self._listed = matches[:_MOST_LISTED]
        more = f"first {_MOST_LISTED} of " if len(matches) > _MOST_LISTED else ""
        self._titles.update(self._row((f"Name ({more}{len(matches):,})", "Schedule", "Next run", "Worst finding"), ""))
        rows = []
        for index in self._listed:
            facts = self._facts.get(index, _Facts())
            rows.append(self._row((self._sources[index].name, *facts[:3]), SEVERITY_STYLES[facts.severity]))
        self._list.set_options(rows)
        self._remark.say("" if rows else "Nothing matches.")
        self._list.highlighted = self._listed.index(chosen) if chosen in self._listed else 0 if rows else None

    def _matches(self, index: int, words: list[str]) -> bool:
        source, facts = self._sources[index], self._facts.get(index, _Facts())
        text = f"{source.name} {source.file} {facts.schedule} {facts.finding} {facts.severity}".lower() if words else ""
        return all(word in text for word in words)

    def _row(self, cells: tuple[str, ...], last_style: str) -> Content:
        width = max(self._list.size.width - 1, 20)
        parts = [
            Content(printable(cell)).truncate(int(width * share) - 1, ellipsis=True, pad=True)
            for cell, share in zip(cells, _SHARES, strict=True)
        ]
        return Content(" ").join([*parts[:-1], parts[-1].stylize(last_style)])


def _facts_of(source: Source) -> _Facts:
    try:
        forecast = Forecast.of(source, real_time())
        worst = next(iter(check(forecast)), None)
        run = forecast.timeline.run(forecast.timeline.coming_position())
        forecast.close()
    except InputError as error:
        return _Facts("unresolved", "", f"{SEVERITY_GLYPHS[Severity.ERROR]} unresolved", Severity.ERROR, str(error))
    next_run = moment_words(run.run_after, forecast.zone, year=False).partition(" ")[2] if run else "none"
    assumed = " ".join(f"Assumed: {each}" for each in forecast.assumptions)
    if worst is None:
        return _Facts(forecast.summary, next_run, detail=assumed)
    finding = f"{SEVERITY_GLYPHS[worst.severity]} {worst.code}"
    return _Facts(forecast.summary, next_run, finding, worst.severity, f"{assumed} {worst.message}".strip())
