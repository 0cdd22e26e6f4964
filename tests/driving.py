"""Drives the app in tests, with Textual's pilot."""

import asyncio
import html
import re
import unicodedata
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from rich.cells import cell_len
from textual import events
from textual.keys import KEY_NAME_REPLACEMENTS, key_to_character

from dagwhen.engine.project.project import LoadRequest, SourcePath
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.app import DagwhenApp
from dagwhen.tui.clock import real_time
from dagwhen.tui.startup import EXAMPLES, ExplorerTarget, target_for

PATIENCE = 90
_SVG_TEXT = re.compile(r'<text [^>]*? x="([\d.]+)" [^>]*?-line-(\d+)\)">([^<\n]*)</text>')
_SVG_CELL_WIDTH = 12.2


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app
        self.notified, notify = [], self.app.notify
        self.app.notify = lambda message, **more: (self.notified.append(message), notify(message, **more))[1]

    @property
    def main(self):
        """The explorer or the board, whichever is on top."""
        return self.app.main_screens[-1]

    view = property(lambda self: self.main.view)
    form = property(lambda self: self.main.form)
    calendar = property(lambda self: self.main.panes.calendar)

    async def settle(self):
        """Wait until all input has been handled, background work has finished, and the screen has been painted."""
        async with asyncio.timeout(PATIENCE):
            idle_rounds = 0
            while idle_rounds < 2 and self.app.return_code is None:
                await self.pilot.pause(0.002 if self._is_busy else 0)
                if not self._is_busy:
                    await self._next_refresh()
                idle_rounds = 0 if self._is_busy else idle_rounds + 1

    async def _next_refresh(self):
        refreshed = asyncio.Event()
        if self.app.screen.call_after_refresh(refreshed.set):
            with suppress(TimeoutError):  # The screen may be closing.
                await asyncio.wait_for(refreshed.wait(), 0.5)

    async def until(self, condition):
        """For what happens outside the app's control, such as a file event."""
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await self.pilot.pause(0.01)
        await self.settle()

    @property
    def _is_busy(self):
        if self.app.is_working:
            return True
        screen = self.app.screen
        return any(each.message_queue_size for each in (self.app, screen, *screen.walk_children()))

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
        """What a terminal would show, read back from a screenshot."""
        lines = [""] * self.app.size.height
        for x, line, text in _SVG_TEXT.findall(self.app.export_screenshot(simplify=True)):
            y, column = int(line), round(float(x) / _SVG_CELL_WIDTH)
            if y < len(lines):
                lines[y] += " " * (column - cell_len(lines[y])) + html.unescape(text).replace("\xa0", " ")
        return "\n".join(line.rstrip() for line in lines)

    @property
    def inspector(self):
        return " ".join(self.main.panes.inspector.text.split())

    @property
    def toasts(self):
        return " ".join(self.notified)

    @property
    def run_id(self):
        return self.view.prediction.run_id(self.view.run)


def key_event(key):
    """`key` is a character, or Textual's name for a key."""
    if len(key) > 1:
        return events.Key(key, key_to_character(key))
    name = key if key.isalnum() else re.sub("[- ]", "_", unicodedata.name(key).lower())
    return events.Key(KEY_NAME_REPLACEMENTS.get(name, name), key)


def click_events(x, y):
    return [kind(None, x, y, 0, 0, 1, False, False, False) for kind in (events.MouseDown, events.MouseUp)]


def opened(path, name=None, **flags):
    """What `dagwhen PATH[:NAME]` opens with these flags."""
    return target_for(LoadRequest(real_time(), (SourcePath(Path(path), name),), flags))


@asynccontextmanager
async def explorer(target=None, size=(120, 36), theme=None, **stated):
    """`target` is an ExplorerTarget, a board's LoadRequest or an example's name. Or give settings as keywords."""
    target = EXAMPLES[target].target() if isinstance(target, str) else target
    app = DagwhenApp(target or ExplorerTarget(ScheduleSpec({key: str(value) for key, value in stated.items()})))
    if theme:
        app.theme = theme
    async with app.run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver
