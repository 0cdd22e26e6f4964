"""The part of the explorer screen that moves the cursor: its keys, its clicks, and the dialogs that ask where to."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.screen import Screen

from dagwhen.engine.errors import InputError
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.queries.search import find_unusual
from dagwhen.engine.timeline import ScheduledRun
from dagwhen.engine.times.formatting import editable_text
from dagwhen.engine.times.instants import MINUTE
from dagwhen.tui.explorer import moves
from dagwhen.tui.explorer.panes import CalendarPane, Move, ViewPanes
from dagwhen.tui.explorer.view import ExplorerView
from dagwhen.tui.widgets.main_screen import MainScreen


class NavigationScreen(MainScreen):
    panes: ViewPanes

    @property
    def view(self) -> ExplorerView | None:
        """The view that was last painted."""
        return self.panes.view

    def move_cursor(self, move: Move) -> None:
        """Apply a user's move, and cancel any search that started from the old position."""
        self.jobs.cancel("search")
        self.panes.move(move)

    def show_notice(self, notice: str) -> None:
        if self.view:
            self.panes.move(partial(moves.with_notice, notice=notice))
        else:
            self.notify(notice, markup=False)

    def run_or_show_error(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self.show_notice(str(error))

    def open_dialog(
        self, dialog: Callable[[ExplorerView], Screen[Any] | None], then: Callable[[Any], object] = lambda _: None
    ) -> None:
        """Open a dialog once earlier moves have been applied. `then` gets its result, unless it is cancelled."""

        def answered(answer: object) -> None:
            if answer is not None:
                then(answer)

        def show(view: ExplorerView) -> None:
            if self.is_active and (screen := dialog(view)):
                self.app.push_screen(screen, answered)

        self.panes.after_moves(show)

    def on_view_panes_moves_applied(self, event: ViewPanes.MovesApplied) -> None:
        self.run_or_show_error(partial(event.then, event.view))

    def on_calendar_pane_clicked(self, event: CalendarPane.Clicked) -> None:
        self.move_cursor(partial(moves.click, start=event.span[0], stop=event.span[1]))

    def action_step_run(self, step: int) -> None:
        self.move_cursor(partial(moves.step_run, step=step))

    def action_step_row(self, step: int) -> None:
        self.move_cursor(partial(moves.step_row, step=step))

    def action_step_page(self, step: int) -> None:
        self.move_cursor(partial(moves.step_page, step=step))

    def action_step_minute(self, step: int) -> None:
        self.move_cursor(partial(moves.shift_trigger, length=step * MINUTE))

    def action_now(self) -> None:
        self.move_cursor(moves.to_now)

    def action_zoom(self) -> None:
        self.panes.move(moves.next_zoom)

    def action_templates(self) -> None:
        self.panes.toggle_templates()

    def action_next_zone(self) -> None:
        self.panes.move(moves.next_display_zone)

    def action_jump(self, step: int) -> None:
        def arrive(found: tuple[Prediction, ScheduledRun] | InputError | None) -> None:
            if isinstance(found, InputError):
                self.show_notice(str(found))
            else:
                self.panes.move(partial(moves.to_unusual, found=found, step=step))

        def search(view: ExplorerView) -> None:
            if view.trigger:
                self.move_cursor(partial(moves.to_edge, step=step))
                return
            sides = [side for side in (view.prediction, view.second) if side]
            start = moves.search_start(view)
            self.jobs.start("search", "Searching", lambda job: find_unusual(sides, start, step, job.checkpoint), arrive)

        self.panes.after_moves(search)

    def action_go_to(self) -> None:
        from dagwhen.tui.widgets.dialogs import instant_prompt

        self.open_dialog(
            lambda view: instant_prompt("Go to", view.prediction.settings, view.focus, view.now),
            lambda typed: self.move_cursor(partial(moves.go_to, typed=typed.text, at=typed.at)),
        )

    def action_manual(self) -> None:
        from dagwhen.tui.widgets.dialogs import instant_prompt

        def prompt(view: ExplorerView) -> Screen[Any]:
            text = editable_text(view.focus, view.prediction.zone)
            return instant_prompt("Trigger a manual run at", view.prediction.settings, view.focus, view.now, text)

        self.open_dialog(prompt, lambda typed: self.move_cursor(partial(moves.trigger_at, at=typed.at)))

    def action_trigger_options(self) -> None:
        from dagwhen.tui.explorer.dialogs import TriggerDialog

        self.open_dialog(
            lambda view: TriggerDialog(view.prediction.settings, view.trigger) if view.trigger else None,
            lambda trigger: self.move_cursor(partial(moves.set_trigger, trigger=trigger)),
        )
