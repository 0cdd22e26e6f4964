"""The themes on offer, the look of each ink, and remembering which theme was chosen."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
from textual.app import App
from textual.style import Style
from textual.theme import Theme

from dagwhen.engine.files import write_atomically
from dagwhen.tui.drawing.ink import Ink

# Amber is kept for holidays and warnings, so that they are the loudest thing on the screen.
# fmt: off
THEMES = (
    Theme("dagwhen-dark", primary="#5b9bd9", secondary="#3fb8a8", accent="#b794f6", warning="#ffb224", error="#f2616b",
          success="#6cc96c", foreground="#dde3ea", background="#12161c", surface="#1a2029", panel="#252d39", dark=True),
    Theme("dagwhen-light", primary="#2563a8", secondary="#0a7166", accent="#7440c9", warning="#a85400", error="#c62836",
          success="#1f7a2d", foreground="#1c2430", background="#fcfcfd", surface="#f0f2f5", panel="#e1e6ed",
          dark=False),
)
# fmt: on

# Those of Textual's own in which every ink can be read. A test measures their contrast.
BORROWED = (
    *("catppuccin-frappe", "catppuccin-macchiato", "catppuccin-mocha", "dracula"),
    *("gruvbox", "monokai", "nord", "rose-pine", "rose-pine-moon"),
)

# These would be component classes in the stylesheet, but Textual matches each of those against every
# rule whenever focus moves, and for this many that cost a fifth of the start-up time.
INKS = {
    Ink.PLAIN: "$foreground",
    Ink.STRONG: "bold $foreground",
    Ink.MUTED: "$foreground 70%",
    Ink.FAINT: "$foreground 52%",
    Ink.RULE: "$foreground 20%",
    Ink.WINDOW: "$primary",
    Ink.TRACK: "$primary 38%",
    Ink.PILE: "$secondary 50%",
    Ink.DOT: "$text-primary",
    Ink.NEXT_WINDOW: "$primary 78%",
    Ink.SECOND: "$text-secondary",
    Ink.NEXT_SECOND: "$text-secondary 78%",
    Ink.WEEKEND: "$primary 85%",
    Ink.HOLIDAY: "bold $warning",
    Ink.HOLIDAY_LABEL: "bold reverse $warning",
    Ink.HOLIDAY_WINDOW: "$warning 80%",
    Ink.MARKET: "$text-secondary",
    Ink.MONTH: "bold $text-primary",
    Ink.SELECTED: "bold $foreground",
    Ink.SELECTED_BAND: "bold $foreground on $primary 45%",
    Ink.MANUAL: "bold $text-accent",
    Ink.NOW: "bold $text-success",
    Ink.WARNING: "$text-warning",
    Ink.ERROR: "$text-error",
    Ink.CURSOR: "bold reverse $foreground",
    Ink.DAY_SHADE: "on $panel",
    Ink.MONTH_SHADE: "on $primary 35%",
    Ink.NOW_SHADE: "on $success 16%",
    Ink.OFF_SHADE: "on $surface",
    Ink.OPEN_SHADE: "on $secondary 16%",
    Ink.ROW_SHADE: "on $primary 22%",
    Ink.HOLIDAY_SHADE: "on $warning 14%",
}


def inked(ground: Style, variables: dict[str, str], ink: Ink, shade: Ink | None = None) -> Style:
    for name in filter(None, (shade, ink)):
        ground += Style.parse(INKS[name], variables)
    return ground


def install_themes(app: App[Any]) -> None:
    """Leave the app with the themes on offer, and in the one that was last chosen."""
    for theme in THEMES:
        app.register_theme(theme)
    offered = {*(theme.name for theme in THEMES), *BORROWED} & set(app.available_themes)
    app.theme = name if (name := remembered_theme()) in offered else THEMES[0].name
    for name in set(app.available_themes) - offered:
        app.unregister_theme(name)


def _file() -> Path:
    return Path(os.environ.get("DAGWHEN_CONFIG_DIR") or platformdirs.user_config_dir("dagwhen"), "theme")


def remembered_theme() -> str:
    try:
        return _file().read_text().strip()
    except (OSError, ValueError):
        return ""


def remember_theme(name: str) -> None:
    with suppress(OSError):
        _file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_file(), name.encode())
