"""Driving the explorer with Textual's pilot."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events
from textual.keys import _character_to_key, key_to_character

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.app import DagwhenApp
from dagwhen.tui.clock import real_time
from dagwhen.tui.startup import EXAMPLES, ExplorerTarget, target_for

PATIENCE = 90


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def main(self):
        """The explorer or the board, whichever is on top."""
        return self.app.main_screens[-1]

    view = property(lambda self: self.main.view)
    form = property(lambda self: self.main.form)
    calendar = property(lambda self: self.main.panes.calendar)

    async def settle(self):
        async with asyncio.timeout(PATIENCE):
            quiet = 0
            while quiet < 2 and self.app.return_code is None:
                await self.pilot.pause(0.002 if self.app.is_working else 0)
                quiet = 0 if self.app.is_working or self._has_more_to_show else quiet + 1

    @property
    def _has_more_to_show(self):
        screen = self.app.screen
        queued = any(each.message_queue_size for each in (self.app, screen, *screen.walk_children()))
        return queued or screen._layout_required or screen._callbacks or not screen._compositor.size

    async def press(self, *keys):
        for key in keys:
            await self.burst(key)

    async def burst(self, *keys):
        """Keys that arrive together, as they do over a slow link."""
        for key in keys:
            self.app.post_message(key_event(key))
        await self.settle()

    async def click(self, x, y):
        for event in click_events(x, y):
            self.app.post_message(event)
        await self.settle()

    async def click_on(self, text):
        y, line = next((y, line) for y, line in enumerate(self.screen.splitlines()) if text in line)
        await self.click(line.index(text), y)

    async def type(self, text, *then):
        """Replace the focused box's text."""
        await self.burst("end", "ctrl+u", *text)
        await self.press(*then)

    async def edit(self, key, text):
        await self.focus_field(key)
        await self.burst(*text or ["backspace"])
        if self.app.screen is not self.main:  # The field's list has opened.
            await self.press("enter")

    async def focus_field(self, key):
        self.form.edit(key)
        await self.settle()

    @property
    def screen(self):
        """What a terminal would show."""
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    @property
    def inspector(self):
        return " ".join(self.main.panes.inspector.text.split())

    @property
    def run_id(self):
        return self.view.prediction.run_id(self.view.run)


def key_event(key):
    name = _character_to_key(key) if len(key) == 1 else key
    return events.Key(name, key if len(key) == 1 else key_to_character(key))


def click_events(x, y):
    return [kind(None, x, y, 0, 0, 1, False, False, False) for kind in (events.MouseDown, events.MouseUp)]


def opened(path, name=None, **flags):
    """What `dagwhen PATH[:NAME]` opens with these flags."""
    return target_for(LoadRequest(real_time(), (SourcePath(Path(path), name),), flags))


@asynccontextmanager
async def explorer(opening=None, size=(120, 36), theme=None, **stated):
    """`opening` is an Opening, a board's Request or an example's name. Or else state a schedule with keywords."""
    opening = EXAMPLES[opening].destination() if isinstance(opening, str) else opening
    app = DagwhenApp(opening or ExplorerTarget(ScheduleSpec({key: str(value) for key, value in stated.items()})))
    if theme:
        app.theme = theme
    async with app.run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver
