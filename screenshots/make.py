"""Remake the screenshots from the real app: python -m screenshots.make"""

import asyncio
import os
import tempfile
from pathlib import Path

from dagwhen.engine.project.locate import Place
from dagwhen.engine.settings.source import Source
from dagwhen.tui.explorer.openings import EXAMPLES, Opening
from tests.driving import explorer

HERE = Path(__file__).parent
NOW = {"now": "2026-11-12 12:00"}
SIX = {"cron": "0 6 * * *", "start": "2026-11-01", "catchup": "true", **NOW}
FOURTH = "scheduled__2026-11-04T06:00:00+00:00"
WEEKDAYS = {"cron": "0 20 * * 1-5", "interval": "1d", "tz": "America/New_York", "against": "XNYS", **NOW}
MARKET = {"cron": "*/5 9-15 * * 1-5", "reading": "interval", "tz": "America/New_York", "now": "2026-11-12 10:02"}
YEAR = {"exchange": "XNYS", "start": "2025-12-01", "catchup": "true", "now": "2026-03-10 12:00"}
WIDE = (126, 34)

# name: (what to open, terminal size, keys to press, theme)
SHOTS = {
    "thanksgiving": (EXAMPLES["thanksgiving"], WIDE, [], None),
    "manual-trigger": (EXAMPLES["thanksgiving"], WIDE, ["m", *"2026-11-28 10:00", "enter"], None),
    "trigger-reading": (Opening(Source(SIX), at=FOURTH), WIDE, [], None),
    "interval-reading": (Opening(Source(SIX), at=FOURTH), WIDE, ["r"], None),
    "two-readings": (EXAMPLES["two-readings"], WIDE, [], None),
    "findings": (Opening(Source(WEEKDAYS)), WIDE, ["f"], None),
    "year": (Opening(Source(YEAR), at="2026-07-03 12:00", zoom="year"), (150, 34), [], None),
    "day": (Opening(Source(MARKET), zoom="day"), (150, 34), [], None),
    "folder": (Opening(place=Place(Path("docs/examples")), flags=NOW), (126, 20), [], None),
    "light-theme": (EXAMPLES["thanksgiving"], WIDE, [], "dagwhen-light"),
    "80x24": (EXAMPLES["thanksgiving"], (80, 24), [], None),
}


async def main():
    os.chdir(HERE.parent)
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as preferences:
        for name, (opening, size, keys, theme) in SHOTS.items():
            os.environ["DAGWHEN_CONFIG_DIR"] = str(Path(preferences, name))
            async with explorer(opening, size, theme) as driver:
                await driver.press(*keys)
                (HERE / f"{name}.svg").write_text(driver.app.export_screenshot(simplify=True), encoding="utf-8")
            print(f"screenshots/{name}.svg")


if __name__ == "__main__":
    asyncio.run(main())
