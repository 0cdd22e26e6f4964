"""From the form to the calendar: holds the edits, and turns them into forecasts in the background."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from textual.message import Message

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.compare import default_comparison, on_the_same_clock, other_reading
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer import moves
from dagwhen.tui.explorer.draft import OFFERED_KINDS, Draft, EditState, UndoStack
from dagwhen.tui.explorer.form_layout import KIND, SIDE
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.startup import ExplorerTarget
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner
from dagwhen.tui.widgets.main_screen import InputRejected

_TYPING_PAUSE = 0.12


class _LoadResult(NamedTuple):
    first: Prediction
    second: Prediction | InputError | None
    view: ExplorerView | None


class EditController:
    class Changed(Message, bubble=False):
        """The draft is another, or the error is."""

        def __init__(self, refill: bool = False) -> None:
            super().__init__()
            self.refill = refill  # The text that is being typed has been changed from elsewhere.

    class Loaded(Message, bubble=False):
        def __init__(
            self, first: Prediction, second: Prediction | None, view: ExplorerView | None, notice: str
        ) -> None:
            super().__init__()
            self.first = first
            self.second = second
            self.view = view  # Only the first time.
            self.notice = notice

    def __init__(self, opening: ExplorerTarget, jobs: JobRunner, post: Callable[[Message], object]) -> None:
        self._jobs, self._post = jobs, post
        self._opening: ExplorerTarget | None = opening  # Until it has been shown.
        self._notice = ""  # To tell once the next forecast is shown.
        self._first_source: ScheduleSpec | None = None
        self.history = UndoStack(EditState(Draft.of(opening.spec), opening.second))
        if opening.edited:
            self.history.record(self.lanes.with_draft(self.lanes.first.towards(Draft.of(opening.edited))))
        self.first: Prediction | None = None
        self.second: Prediction | None = None
        self.error: InputError | None = None

    @property
    def lanes(self) -> EditState:
        return self.history.now

    @property
    def in_form(self) -> Prediction | None:
        return self.second if self.lanes.second else self.first

    @property
    def is_loading(self) -> bool:
        return "load" in self._jobs.running or "typing" in self._jobs.running

    def hurry(self) -> None:
        """No more is going to be typed."""
        if "typing" in self._jobs.running:
            self.load()

    def edit(self, key: str, text: str, typing: object = None) -> None:
        """Keystrokes with the same `typing` are undone together, and loaded only after a pause."""
        lanes = self.lanes
        if key == SIDE:
            second = self.second.spec if self.second else lanes.first.opened.changed(lanes.changes or {})
            self.history.amend(lanes._replace(second=Draft.of(second) if text == "B" else None))
            self.load()
            return
        if key == KIND:
            draft = lanes.in_form.with_kind(OFFERED_KINDS[text], self.in_form.zone if self.in_form else None)
        else:
            draft = lanes.in_form.with_value(key, text)
        self.history.record(lanes.with_draft(draft), typing)
        self.load(typing=typing is not None)

    def flip_reading(self) -> None:
        if self.first:
            reading = other_reading(self.first).stated["reading"]
            self.history.record(EditState(self.lanes.first.with_value("reading", reading), self.lanes.changes))
            self.load()

    def toggle_second(self) -> None:
        self.history.record(EditState(self.lanes.first, {} if self.lanes.changes is None else None))
        self.load()

    def step(self, step: int) -> None:
        """Undo with -1, and redo with 1."""
        if not self.history.can_step(step):
            raise InputError(f"There is nothing to {'undo' if step < 0 else 'redo'}.")
        self.history.step(step)
        self.load()

    def reread(self, spec: ScheduleSpec, notice: str) -> None:
        """The edits stay on top of it, those that have been undone too."""
        self.history.rewrite(lambda lanes: lanes._replace(first=lanes.first.over(spec)))
        self._first_source, self._notice = None, notice
        self.load()

    def rebase(self, saved: ScheduleSpec, notice: str) -> None:
        """What is in the form has been saved as this. The other steps still lead where they did."""
        fresh = Draft.of(saved)
        self.history.rewrite(lambda lanes: lanes._replace(first=fresh.towards(lanes.first)))
        self.history.amend(self.lanes._replace(first=fresh))
        self._notice = notice
        self.load()

    def close(self) -> None:
        for prediction in filter(None, (self.first, self.second)):
            prediction.close()

    def load(self, *, typing: bool = False) -> None:
        lanes = self.lanes
        self._post(self.Changed(refill=not typing))
        try:
            spec = lanes.first.spec()
            lanes.in_form.spec()
        except InputError as error:
            self._jobs.drop("load")
            self._report(error)
            return
        kept = self.first if spec == self._first_source else None
        work = partial(_load, spec, kept, lanes.changes, self._opening, _TYPING_PAUSE * typing)
        self._jobs.start("typing" if typing else "load", "Loading", work, partial(self._adopt, spec))
        self._jobs.drop("load" if typing else "typing")

    def _adopt(self, spec: ScheduleSpec, loaded: _LoadResult | InputError) -> None:
        as_given = self._opening is not None and not self.history.can_step(-1)
        if isinstance(loaded, InputError):
            if as_given and not isinstance(loaded, Unresolved):
                self._post(InputRejected(loaded))
            self._report(loaded)
            return
        failed = loaded.second if isinstance(loaded.second, InputError) else None
        if failed and as_given and self.lanes.changes:
            self._post(InputRejected(InputError(str(failed), "with")))
        second = loaded.second if isinstance(loaded.second, Prediction) else self.second if failed else None
        for old in filter(None, (self.first, self.second)):
            if old not in (loaded.first, second):
                old.close()
        self.first, self.second, self._first_source, self._opening = loaded.first, second, spec, None
        self._post(self.Loaded(loaded.first, second, loaded.view, self._notice))
        self._notice = ""
        self._report(failed and (failed if self.lanes.second else InputError(f"Lane B: {failed}")))

    def _report(self, error: InputError | None) -> None:
        self.error = error
        self._post(self.Changed())


def _load(
    spec: ScheduleSpec,
    kept: Prediction | None,
    changes: Mapping[str, str] | None,
    opening: ExplorerTarget | None,
    pause: float,
    job: BackgroundJob,
) -> _LoadResult:
    job.checkpoint(pause)
    first = kept or Prediction.of(spec, real_time())
    try:
        job.checkpoint()
        second = None if changes is None else _load_side_b(first, changes)
        view = (
            moves.initial_view(first, second if isinstance(second, Prediction) else None, opening) if opening else None
        )
        job.checkpoint()
    except Exception:
        if first is not kept:
            first.close()
        raise
    return _LoadResult(first, second, view)


def _load_side_b(first: Prediction, changes: Mapping[str, str]) -> Prediction | InputError:
    try:
        spec = first.spec.changed(changes, lenient=True) if changes else default_comparison(first)
    except InputError:
        spec = first.spec  # It has no counterpart, so B starts as a copy to edit.
    try:
        return Prediction.of(on_the_same_clock(first, spec), first.settings.now)
    except InputError as error:
        return error
