"""Remake the screenshots from the real app: python -m screenshots.make [NAME ...]"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.tui.startup import ExplorerTarget, ScreenTarget
from tests.driving import explorer

HERE = Path(__file__).parent
SIX = ScheduleSpec({"cron": "0 6 * * *", "start": "2026-11-01", "catchup": "true", "now": "2026-11-12 12:00"}, "daily")
FOURTH = "scheduled__2026-11-04T06:00:00+00:00"
NYSE = ScheduleSpec({"exchange": "XNYS", "start": "2025-12-01", "catchup": "true", "now": "2026-03-10 12:00"}, "trades")


class Shot(NamedTuple):
    target: ScreenTarget | str  # Or an example's name.
    keys: tuple[str, ...] = ()
    size: tuple[int, int] = (135, 37)
    theme: str | None = None


SHOTS = {
    "thanksgiving": Shot("thanksgiving"),
    "month-end": Shot("month-end"),
    "day": Shot("thanksgiving", ("z", "z"), (148, 37)),
    "two-readings": Shot("two-readings"),
    "80x24": Shot("thanksgiving", size=(80, 24)),
    "incident": Shot("incident", size=(135, 25)),
    "deadline": Shot("incident", (*"/finance", "enter", "l", "right"), (135, 28)),
    "board-links": Shot("deployment", ("l",), (120, 36)),
    "history-calendar": Shot("incident", (*"/sessions", "enter", "enter", "[", "[", "z", "z"), (148, 40)),
    "templates": Shot("deployment", (*"/sales_mart", "enter", "enter", "p"), (120, 33)),
    "year": Shot(ExplorerTarget(NYSE, at="scheduled__2026-07-06T22:00:00+00:00", zoom="year"), size=(150, 40)),
    "manual-trigger": Shot("thanksgiving", ("m", *"2026-11-28 10:00", "enter")),
    "trigger-reading": Shot(ExplorerTarget(SIX, at=FOURTH)),
    "interval-reading": Shot(ExplorerTarget(SIX, at=FOURTH), ("r",)),
    "light-theme": Shot("thanksgiving", theme="dagwhen-light"),
}


async def main(names):
    os.chdir(HERE.parent)
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as preferences:
        for name in names or SHOTS:
            target, keys, size, theme = SHOTS[name]
            os.environ["DAGWHEN_CONFIG_DIR"] = str(Path(preferences, name))
            async with explorer(target, size, theme) as driver:
                await driver.press(*keys)
                (HERE / f"{name}.svg").write_text(driver.app.export_screenshot(simplify=True), encoding="utf-8")
            print(f"screenshots/{name}.svg")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
