"""The half of the explorer that looks at a schedule: moving through it, and the dialogs about the view."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from textual.screen import Screen

from dagwhen.engine.answers.searches import find_unusual
from dagwhen.engine.errors import InputError
from dagwhen.engine.timeline.timeline import Run
from dagwhen.engine.times.instants import MINUTE
from dagwhen.engine.times.wording import editable_text
from dagwhen.tui.clock import real_time
from dagwhen.tui.explorer.calendar.pane import CalendarPane
from dagwhen.tui.explorer.navigation import moves
from dagwhen.tui.explorer.navigation.navigator import Move
from dagwhen.tui.explorer.panes import ViewPanes
from dagwhen.tui.explorer.state import View
from dagwhen.tui.screens.main import MainScreen


class LookingScreen(MainScreen):
    def __init__(self, panes: ViewPanes) -> None:
        super().__init__()
        self.panes = panes

    @property
    def view(self) -> View | None:
        """As last painted."""
        return self.panes.view

    @property
    def is_catching_up(self) -> bool:
        return self.panes.peeks > 0 or "search" in self.jobs.running

    @property
    def is_working(self) -> bool:
        return super().is_working or self.panes.is_working

    @property
    def busy_words(self) -> str:
        return super().busy_words or "Loading" * self.panes.is_slow

    def beat(self) -> None:
        super().beat()
        view, now = self.view, real_time()
        if view and "now" not in view.prediction.spec.stated and now - view.now >= MINUTE and not self.is_working:
            self.panes.move(partial(replace, now=now))

    def steer(self, move: Move) -> None:
        """A move of the user's, which makes any search pointless."""
        self.jobs.drop("search")
        self.panes.move(move)

    def tell(self, notice: str) -> None:
        if self.view:
            self.panes.move(partial(moves.say, notice=notice))
        else:
            self.notify(notice, markup=False)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self.tell(str(error))

    def ask(self, dialog: Callable[[View], Screen[Any] | None], then: Callable[[Any], object] = lambda _: None) -> None:
        """Opens a dialog once the moves before it have been made. `then` gets its answer, if there is one."""

        def answered(answer: object) -> None:
            if answer is not None:
                then(answer)

        def show(view: View) -> None:
            if self.is_active and (screen := dialog(view)):
                self.app.push_screen(screen, answered)

        self.panes.peek(show)

    def on_view_panes_reached(self, event: ViewPanes.Reached) -> None:
        self.attempt(partial(event.then, event.view))

    def on_view_panes_painted(self) -> None:
        self.show_keys()
        self.paint()

    def on_calendar_pane_clicked(self, event: CalendarPane.Clicked) -> None:
        self.steer(partial(moves.click, start=event.span[0], stop=event.span[1]))

    def action_step_run(self, step: int) -> None:
        self.steer(partial(moves.step_run, step=step))

    def action_step_row(self, step: int) -> None:
        self.steer(partial(moves.step_row, step=step))

    def action_step_page(self, step: int) -> None:
        self.steer(partial(moves.step_page, step=step))

    def action_nudge(self, step: int) -> None:
        self.steer(partial(moves.nudge, length=step * MINUTE))

    def action_now(self) -> None:
        self.steer(moves.to_now)

    def action_zoom(self) -> None:
        self.panes.move(moves.next_zoom)

    def action_clock(self) -> None:
        self.panes.move(moves.next_clock)

    def action_jump(self, step: int) -> None:
        def arrive(run: Run | InputError | None) -> None:
            if isinstance(run, InputError):
                self.tell(str(run))
            else:
                self.panes.move(partial(moves.to_unusual, run=run, step=step))

        def search(view: View) -> None:
            if view.trigger:
                self.steer(partial(moves.to_edge, step=step))
            else:
                prediction, run = view.prediction, view.run
                self.jobs.start(
                    "search",
                    "Searching",
                    lambda job: run and find_unusual(prediction, run, step, job.checkpoint),
                    arrive,
                )

        self.panes.peek(search)

    def action_go_to(self) -> None:
        from dagwhen.tui.dialogs.instant import ask_for_instant

        self.ask(
            lambda view: ask_for_instant("Go to", view.prediction.settings, view.focus, view.now),
            lambda typed: self.steer(partial(moves.go_to, typed=typed.text, at=typed.at)),
        )

    def action_manual(self) -> None:
        from dagwhen.tui.dialogs.instant import ask_for_instant

        def prompt(view: View) -> Screen[Any]:
            text = editable_text(view.focus, view.prediction.zone)
            return ask_for_instant("Trigger a manual run at", view.prediction.settings, view.focus, view.now, text)

        self.ask(prompt, lambda typed: self.steer(partial(moves.trigger_at, at=typed.at)))

    def action_route(self) -> None:
        from dagwhen.tui.explorer.dialogs.route import RouteDialog

        self.ask(
            lambda view: RouteDialog(view.prediction.settings, view.trigger) if view.trigger else None,
            lambda trigger: self.steer(partial(moves.set_trigger, trigger=trigger)),
        )
