"""The thread that applies moves and lays out the result, so that the engine is never on the painting path."""

import queue
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dagwhen.engine.errors import Cancelled, InputError
from dagwhen.tui.explorer.calendar.page import Page, lay_out, layout_for
from dagwhen.tui.explorer.inspector.report import Report, inspect, refusal
from dagwhen.tui.explorer.state import Room, View

Move = Callable[[View], View]


class Scene(NamedTuple):
    view: View
    page: Page
    report: Report
    row_name: str = "row"


def compose_scene(view: View) -> Scene:
    try:
        page = lay_out(view)
        return Scene(replace(view, top=page.top), page, inspect(view), layout_for(view).row_name)
    except InputError as error:
        return Scene(view, Page(), refusal(view, str(error)))


class Navigator:
    """Moves are applied in order, and those that pile up behind a slow one share a single scene."""

    def __init__(self, deliver: Callable[[Scene | Exception | None, int], None]) -> None:
        """`deliver` is called on this thread with the outcome, and with how many requests it answers."""
        self._deliver = deliver
        self._requests: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._view: View | None = None
        self._rooms = Room(), Room()
        threading.Thread(target=self._serve, name="navigator", daemon=True).start()

    def move(self, move: Move) -> None:
        def apply() -> None:
            if self._view:
                try:
                    self._view = move(self._view)
                except InputError as error:
                    self._view = replace(self._view, notice=str(error))

        self._requests.put(apply)

    def reset(self, view: View) -> None:
        self._requests.put(lambda: setattr(self, "_view", view))

    def resize(self, calendar: Room, inspector: Room) -> None:
        self._requests.put(lambda: setattr(self, "_rooms", (calendar, inspector)))

    def stop(self) -> None:
        self._requests.put(None)

    def _serve(self) -> None:
        while True:
            batch = [self._requests.get()]
            while not self._requests.empty():
                batch.append(self._requests.get())
            if None in batch:
                return
            try:
                self._deliver(self._answer(list(filter(None, batch))), len(batch))
            except Exception as error:
                self._deliver(error, len(batch))

    def _answer(self, requests: list[Callable[[], None]]) -> Scene | None:
        for request in requests:
            try:
                request()
            except Cancelled:
                continue  # Its schedule has been replaced, and a later request brings the new one.
            if self._view:
                self._view = replace(self._view, calendar_room=self._rooms[0], inspector_room=self._rooms[1])
        if self._view is None or not self._rooms[0].width:
            return None
        try:
            scene = compose_scene(self._view)
        except Cancelled:
            return None
        self._view = scene.view
        return scene
