"""Opening the dialogs that are about the view, and acting on their answers.

Each is imported when it is first wanted, to keep it out of start-up.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.screen import Screen

from dagwhen.engine.answers.manual import Trigger
from dagwhen.engine.notes.codes import Note
from dagwhen.engine.times.wording import editable_text
from dagwhen.tui.explorer.navigation import moves
from dagwhen.tui.explorer.state import View

if TYPE_CHECKING:
    from dagwhen.tui.app import Explorer


class Dialogs:
    def __init__(self, app: "Explorer") -> None:
        self._app = app

    async def manual(self) -> None:
        from dagwhen.tui.dialogs.prompts import ask_for_instant

        if (view := self._app.view) is None:
            return

        def answered(typed: str | None) -> None:
            if typed:
                at = view.forecast.settings.instant(typed)
                self._app.set_trigger(replace(view.trigger or Trigger(at), at=at))

        prefilled = editable_text(view.focus, view.forecast.zone)
        await self._app.push_screen(ask_for_instant("Trigger a manual run at", view, prefilled), answered)

    async def go_to(self) -> None:
        from dagwhen.tui.dialogs.prompts import ask_for_instant

        def answered(typed: str | None) -> None:
            if typed:
                self._app.steer(partial(moves.go_to, typed=typed))

        if view := self._app.view:
            await self._app.push_screen(ask_for_instant("Go to an instant or a run id", view), answered)

    def route(self) -> None:
        from dagwhen.tui.dialogs.route import RouteDialog

        def ask(view: View) -> None:
            if view.trigger:
                self._push(RouteDialog(view.forecast.settings, view.trigger), self._app.set_trigger)

        self._app.with_view(ask)

    def findings(self) -> None:
        from dagwhen.tui.dialogs.findings import Findings

        def chosen(note: Note | None) -> None:
            if note:
                self._app.steer(partial(moves.to_finding, note=note))

        self._app.with_view(lambda view: self._push(Findings(view, self._app.jobs), chosen))

    def copy(self) -> None:
        from dagwhen.tui.dialogs.copy import CopyDialog

        self._app.with_view(lambda view: self._push(CopyDialog(view, self._app.jobs)))

    def help(self) -> None:
        from dagwhen.tui.dialogs.help import Help

        self._app.push_screen(Help())

    def _push(self, screen: Screen[Any], then: Callable[[Any], None] | None = None) -> None:
        if len(self._app.screen_stack) == 1:  # A key that is held down asks more than once.
            self._app.push_screen(screen, then)
