"""From the form to the calendar: holds the drafts, and turns them into forecasts in the background."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dagwhen.engine.answers.compare import counterpart, on_the_same_clock, other_reading
from dagwhen.engine.errors import InputError, Unresolved
from dagwhen.engine.forecast import Forecast
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.source import Source
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer.form.draft import OFFERED_KINDS, Draft
from dagwhen.tui.explorer.form.rows import KIND, LANE
from dagwhen.tui.explorer.navigation import moves
from dagwhen.tui.explorer.openings import Opening
from dagwhen.tui.explorer.state import View
from dagwhen.tui.jobs import Job

if TYPE_CHECKING:
    from dagwhen.tui.app import Explorer

_TYPING_PAUSE = 0.12


class _Loaded(NamedTuple):
    first: Forecast
    second: Forecast | InputError | None
    view: View | None  # Only for a schedule that is newly opened.


class Editing:
    def __init__(self, app: "Explorer") -> None:
        self._app = app
        self.draft = Draft.of(Source())
        self.first: Forecast | None = None
        self.second: Forecast | None = None
        self.error: InputError | None = None
        # Lane B is lane A with these changes. With none, it is A's usual counterpart.
        self._changes: Mapping[str, str] | None = None
        self._second_draft: Draft | None = None  # While the form edits lane B.
        self._opening: Opening | None = None
        self._notice = ""  # To tell once the next forecast is shown.
        self._first_source: Source | None = None

    def open(self, source: Source, opening: Opening) -> None:
        self.close()
        self.draft, self._changes, self._second_draft = Draft.of(source), opening.second, None
        self._opening = opening
        self._app.reset(None)
        self._refresh()

    def reread(self, source: Source, notice: str) -> None:
        self.draft, self._first_source = self.draft.over(source), None
        self._notice = notice
        self._refresh()

    def edit(self, key: str, text: str) -> None:
        if key == LANE:
            second = self.second.source if self.second else self.draft.opened.changed(self._changes or {})
            self._second_draft = Draft.of(second) if text == "B" else None
            self._show(refill=True)
            return
        draft = self._second_draft or self.draft
        draft = draft.with_kind(OFFERED_KINDS[text]) if key == KIND else draft.with_value(key, text)
        if self._second_draft:
            self._second_draft = draft
        else:
            self.draft = draft
        self._refresh(refill=key == KIND, pause=_TYPING_PAUSE)

    def flip_reading(self) -> None:
        if self.first is None:
            return
        # The draft may be ahead of the forecast, when the key is pressed twice in quick succession.
        stated = self.draft.edits.get("reading")
        flipped = other_reading(self.first).stated["reading"]
        reading = flipped if stated != flipped else self.first.settings.kind.reading
        self.draft, self._second_draft = self.draft.with_value("reading", str(reading)), None
        self._refresh()

    def toggle_second(self) -> None:
        self._changes, self._second_draft = ({} if self._changes is None else None), None
        self._refresh()

    def close(self) -> None:
        for forecast in filter(None, (self.first, self.second)):
            forecast.close()
        self.first = self.second = self._first_source = None

    def _refresh(self, *, refill: bool = True, pause: float = 0) -> None:
        self._show(refill=refill)
        try:
            source = self.draft.source()
            if self._second_draft:
                changed = self._second_draft.source().stated
                self._changes = {
                    key: changed.get(key, "") for key in FIELDS if changed.get(key) != source.stated.get(key)
                }
        except InputError as error:
            self._app.jobs.drop("load")
            self._fail(error)
            return
        kept = self.first if source == self._first_source else None
        work = partial(_load, source, kept, self._changes, self._opening, pause)
        self._app.jobs.start("load", "Loading", work, partial(self._adopt, source))

    def _adopt(self, source: Source, loaded: _Loaded | InputError) -> None:
        if isinstance(loaded, InputError):
            self._fail(loaded)
            return
        failed = loaded.second if isinstance(loaded.second, InputError) else None
        if failed and self._opening and self._changes and self._app.refuse(InputError(str(failed), "with")):
            return
        second = loaded.second if isinstance(loaded.second, Forecast) else self.second if failed else None
        for old in filter(None, (self.first, self.second)):
            if old not in (loaded.first, second):
                old.close()
        self._app.jobs.drop("search", "findings")
        self.first, self.second, self._first_source, self._opening = loaded.first, second, source, None
        if loaded.view:
            self._app.reset(loaded.view)
        else:
            self._app.move(partial(moves.edited, forecast=loaded.first, second=second, notice=self._notice))
        self._notice = ""
        self._show(refill=False)
        self._report(failed and (failed if self._second_draft else InputError(f"Lane B: {failed}")))

    def _fail(self, error: InputError) -> None:
        from_flags = self._opening and not isinstance(error, Unresolved)
        if not (from_flags and self._app.refuse(error)):
            self._report(error)

    def _report(self, error: InputError | None) -> None:
        self.error = error
        self._app.form.show_error(error)
        self._app.show_status()

    @property
    def lane(self) -> str | None:
        """The one in the form, where there are two."""
        return None if self._changes is None else "B" if self._second_draft else "A"

    @property
    def shown(self) -> Forecast | None:
        return self.second if self._second_draft else self.first

    def _show(self, *, refill: bool) -> None:
        self._app.form.show(self._second_draft or self.draft, self.shown, self.lane, refill=refill)


def _load(
    source: Source,
    kept: Forecast | None,
    changes: Mapping[str, str] | None,
    opening: Opening | None,
    pause: float,
    job: Job,
) -> _Loaded:
    job.checkpoint(pause)
    first = kept or Forecast.of(source, real_time())
    try:
        job.checkpoint()
        second = None if changes is None else _second_lane(first, changes)
        view = moves.opened(first, second if isinstance(second, Forecast) else None, opening) if opening else None
        job.checkpoint()
    except Exception:
        if first is not kept:
            first.close()
        raise
    return _Loaded(first, second, view)


def _second_lane(first: Forecast, changes: Mapping[str, str]) -> Forecast | InputError:
    try:
        source = first.source.changed(changes, lenient=True) if changes else counterpart(first)
    except InputError:
        source = first.source  # It has no counterpart, so B starts as a copy to edit.
    try:
        return Forecast.of(on_the_same_clock(first, source), first.settings.now)
    except InputError as error:
        return error
