"""Driving the explorer with Textual's pilot."""

import asyncio
from contextlib import asynccontextmanager

from textual import events

from dagwhen.engine.settings.source import Source
from dagwhen.tui.app import Explorer
from dagwhen.tui.explorer.openings import EXAMPLES, Opening

PATIENCE = 90
_KEY_NAMES = {" ": "space", ":": "colon", ",": "comma"}


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    async def settle(self):
        async with asyncio.timeout(PATIENCE):
            quiet = 0
            while quiet < 2 and not self.app.return_value:
                await self.pilot.pause()
                quiet = 0 if self.app.is_working else quiet + 1

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def burst(self, *keys):
        """Keys that arrive together, as they do over a slow link."""
        for key in keys:
            self.app.post_message(events.Key(_KEY_NAMES.get(key, key), key if len(key) == 1 else None))
        await self.settle()

    async def type(self, text, *then):
        """Replace the focused box's text."""
        await self.pilot.press("end", "ctrl+u", *text)
        await self.settle()
        await self.press(*then)

    async def edit(self, key, text):
        await self.focus_field(key)
        await self.type(text)

    async def focus_field(self, key):
        if not self.app.form.has_focus_within:
            await self.press("e")
        self.app.form.edit(key)
        await self.settle()

    @property
    def screen(self):
        """What a terminal would show."""
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    @property
    def inspector(self):
        return " ".join(self.app.inspector.text.split())

    @property
    def run_id(self):
        return self.app.view.forecast.run_id(self.app.view.run)


@asynccontextmanager
async def explorer(opening=None, size=(120, 36), theme=None, **stated):
    """`opening` is an Opening or an example's name. Or else state a schedule with keywords."""
    opening = EXAMPLES.get(opening) if isinstance(opening, str) else opening
    app = Explorer(opening or Opening(Source({key: str(value) for key, value in stated.items()})))
    if theme:
        app.theme = theme
    async with app.run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver
