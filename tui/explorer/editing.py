"""Holds the edits made in the form, and turns them into predictions in the background."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from textual.message import Message

from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.compare import default_comparison, other_reading, with_same_now
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer import moves
from dagwhen.tui.explorer.draft import OFFERED_KINDS, Draft, EditState, UndoStack
from dagwhen.tui.explorer.form_layout import KIND, SIDE
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.startup import ExplorerTarget
from dagwhen.tui.widgets.jobs import BackgroundJob, JobRunner
from dagwhen.tui.widgets.main_screen import InputRejected

SIDE_B = "Side B"
_TYPING_PAUSE = 0.12


class _LoadResult(NamedTuple):
    first: Prediction
    second: Prediction | InputError | None
    view: ExplorerView | None


class EditController:
    class Changed(Message, bubble=False):
        """The draft or the error has changed."""

        def __init__(self, refill: bool = False) -> None:
            super().__init__()
            self.refill = refill  # Whether to overwrite the text being typed, as after an undo.

    class Loaded(Message, bubble=False):
        def __init__(
            self, first: Prediction, second: Prediction | None, view: ExplorerView | None, notice: str
        ) -> None:
            super().__init__()
            self.first = first
            self.second = second
            self.view = view  # The initial view. None after the first load.
            self.notice = notice

    def __init__(self, target: ExplorerTarget, jobs: JobRunner, post: Callable[[Message], object]) -> None:
        self._jobs, self._post = jobs, post
        self._target: ExplorerTarget | None = target  # None after the first load.
        self._notice = ""  # Shown with the next prediction.
        self._first_source: ScheduleSpec | None = None
        self.undo_stack = UndoStack(EditState(Draft.of(target.spec), target.second))
        if target.edited:
            self.undo_stack.record(self.state.with_draft(self.state.first.edited_to_match(Draft.of(target.edited))))
        self.first: Prediction | None = None
        self.second: Prediction | None = None
        self.error: InputError | None = None

    @property
    def state(self) -> EditState:
        return self.undo_stack.current

    @property
    def in_form(self) -> Prediction | None:
        return self.second if self.state.second else self.first

    @property
    def edits(self) -> dict[str, ScheduleSpec]:
        """The edited schedules, by the label that the form gives each."""
        first, second = self.first, self.second
        is_edited = self.state.first.is_edited
        edits = {"Side A" if second else "This edit": first.spec} if first and is_edited else {}
        return edits | ({SIDE_B: second.spec} if second else {})

    @property
    def is_loading(self) -> bool:
        return "load" in self._jobs.running or "typing" in self._jobs.running

    def load_pending_typing(self) -> None:
        """Load now, without waiting for the pause after typing."""
        if "typing" in self._jobs.running:
            self.load()

    def edit(self, key: str, text: str, typing: object = None) -> None:
        """Keystrokes with the same `typing` token are undone together, and are loaded only after a pause."""
        state = self.state
        if key == SIDE:
            second = self.second.spec if self.second else state.first.opened.changed(state.changes or {})
            self.undo_stack.amend(state._replace(second=Draft.of(second) if text == "B" else None))
            self.load()
            return
        if key == KIND:
            draft = state.in_form.with_kind(OFFERED_KINDS[text], self.in_form.zone if self.in_form else None)
        else:
            draft = state.in_form.with_value(key, "" if _means_unset(key, text) else text)
        self.undo_stack.record(state.with_draft(draft), typing)
        self.load(typing=typing is not None)

    def switch_reading(self) -> None:
        if self.first:
            reading = other_reading(self.first).stated["reading"]
            self.undo_stack.record(EditState(self.state.first.with_value("reading", reading), self.state.changes))
            self.load()

    def toggle_comparison(self) -> None:
        self.undo_stack.record(EditState(self.state.first, {} if self.state.changes is None else None))
        self.load()

    def step(self, step: int) -> None:
        """Undo with -1, and redo with 1."""
        if not self.undo_stack.can_step(step):
            raise InputError(f"There is nothing to {'undo' if step < 0 else 'redo'}.")
        self.undo_stack.step(step)
        self.load()

    def apply_reload(self, spec: ScheduleSpec, notice: str) -> None:
        """The file has been reloaded. Apply the edits, including undone ones, to its new contents."""
        self.undo_stack.rewrite(lambda state: state._replace(first=state.first.on_top_of(spec)))
        self._first_source, self._notice = None, notice
        self.load()

    def mark_saved(self, saved: ScheduleSpec, notice: str) -> None:
        """The form's contents were saved as `saved`. Rewrite the undo steps as edits to it."""
        fresh = Draft.of(saved)
        self.undo_stack.rewrite(lambda state: state._replace(first=fresh.edited_to_match(state.first)))
        self.undo_stack.amend(self.state._replace(first=fresh))
        self._notice = notice
        self.load()

    def close(self) -> None:
        for prediction in filter(None, (self.first, self.second)):
            prediction.close()

    def load(self, *, typing: bool = False) -> None:
        state = self.state
        self._post(self.Changed(refill=not typing))
        try:
            spec = state.first.spec()
            state.in_form.spec()
        except InputError as error:
            self._jobs.cancel("load")
            self._set_error(error)
            return
        kept = self.first if spec == self._first_source else None
        work = partial(_load, spec, kept, state.changes, self._target, _TYPING_PAUSE * typing)
        self._jobs.start("typing" if typing else "load", "Loading", work, partial(self._apply_loaded, spec))
        self._jobs.cancel("load" if typing else "typing")

    def _apply_loaded(self, spec: ScheduleSpec, loaded: _LoadResult | InputError) -> None:
        as_given = self._target is not None and not self.undo_stack.can_step(-1)
        if isinstance(loaded, InputError):
            if as_given and not isinstance(loaded, Unresolved):
                self._post(InputRejected(loaded))
            self._set_error(loaded)
            return
        failed = loaded.second if isinstance(loaded.second, InputError) else None
        if failed and as_given and self.state.changes:
            self._post(InputRejected(InputError(str(failed), "with")))
        second = loaded.second if isinstance(loaded.second, Prediction) else self.second if failed else None
        for old in filter(None, (self.first, self.second)):
            if old not in (loaded.first, second):
                old.close()
        self.first, self.second, self._first_source, self._target = loaded.first, second, spec, None
        self._post(self.Loaded(loaded.first, second, loaded.view, self._notice))
        self._notice = ""
        self._set_error(failed and (failed if self.state.second else InputError(f"Side B: {failed}")))

    def _set_error(self, error: InputError | None) -> None:
        self.error = error
        self._post(self.Changed())


def _means_unset(key: str, text: str) -> bool:
    """Whether the text is "none", or the words that the field shows while it is empty."""
    words, shown = text.strip().casefold(), FIELDS[key].unset
    if key == "cron":
        return False  # There, "none" is Airflow's schedule=None.
    # A default such as UTC or 18:00 is a value, and stating it can override another default.
    return words == "none" or (words in (shown, "the calendar's") and not words[:1].isdigit())


def _load(
    spec: ScheduleSpec,
    kept: Prediction | None,
    changes: Mapping[str, str] | None,
    target: ExplorerTarget | None,
    pause: float,
    job: BackgroundJob,
) -> _LoadResult:
    job.checkpoint(pause)
    first = kept or Prediction.of(spec, real_time())
    try:
        job.checkpoint()
        second = None if changes is None else _load_side_b(first, changes)
        view = moves.initial_view(first, second if isinstance(second, Prediction) else None, target) if target else None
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
        spec = first.spec  # There is no default counterpart, so B starts as a copy of A.
    try:
        return Prediction.of(with_same_now(first, spec), first.settings.now)
    except InputError as error:
        return error
