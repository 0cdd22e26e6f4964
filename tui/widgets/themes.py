"""The colour themes, the definition of each named style, and storing the user's choice of theme."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
from textual.app import App
from textual.style import Style
from textual.theme import Theme

from dagwhen.engine.files import write_atomically
from dagwhen.tui.widgets.styled_text import StyleName

# Amber is reserved for holidays and warnings, so that they stand out.
# fmt: off
THEMES = (
    Theme("dagwhen-dark", primary="#5b9bd9", secondary="#3fb8a8", accent="#b794f6", warning="#ffb224", error="#f2616b",
          success="#6cc96c", foreground="#dde3ea", background="#12161c", surface="#1a2029", panel="#252d39", dark=True),
    Theme("dagwhen-light", primary="#2563a8", secondary="#0a7166", accent="#7440c9", warning="#a85400", error="#c62836",
          success="#1f7a2d", foreground="#1c2430", background="#fcfcfd", surface="#f0f2f5", panel="#e1e6ed",
          dark=False),
)
# fmt: on

# The built-in themes in which every style is legible. A test measures their contrast.
TEXTUAL_THEMES = (
    *("catppuccin-frappe", "catppuccin-macchiato", "catppuccin-mocha", "dracula"),
    *("gruvbox", "monokai", "nord", "rose-pine", "rose-pine-moon"),
)

# These are not component classes in the stylesheet, because Textual matches each of those against every CSS rule
# whenever the focus moves, which is slow for this many.
STYLE_DEFINITIONS = {
    StyleName.PLAIN: "$foreground",
    StyleName.STRONG: "bold $foreground",
    StyleName.MUTED: "$foreground 70%",
    StyleName.FAINT: "$foreground 52%",
    StyleName.RULE: "$foreground 20%",
    StyleName.WINDOW: "$primary",
    StyleName.FAINT_WINDOW: "$primary 38%",
    StyleName.HISTOGRAM: "$secondary 50%",
    StyleName.DOT: "$text-primary",
    StyleName.ALTERNATE_WINDOW: "$primary 78%",
    StyleName.SIDE_B: "$text-secondary",
    StyleName.ALTERNATE_SIDE_B: "$text-secondary 78%",
    StyleName.WEEKEND: "$primary 85%",
    StyleName.HOLIDAY: "bold $warning",
    StyleName.HOLIDAY_LABEL: "bold reverse $warning",
    StyleName.HOLIDAY_WINDOW: "$warning 80%",
    StyleName.MARKET: "$text-secondary",
    StyleName.MONTH: "bold $text-primary",
    StyleName.SELECTED: "bold $foreground",
    StyleName.SELECTED_BAND: "bold $foreground on $primary 45%",
    StyleName.SELECTED_HOLIDAY_BAND: "bold $text-warning on $warning 25%",
    StyleName.MANUAL: "bold $text-accent",
    StyleName.NOW: "bold $text-success",
    StyleName.SUCCESS: "$text-success",
    StyleName.WARNING: "$text-warning",
    StyleName.ERROR: "$text-error",
    StyleName.CURSOR: "bold reverse $foreground",
    StyleName.CURSOR_SHADE: "on $accent 20%",
    StyleName.DAY_SHADE: "on $panel",
    StyleName.MONTH_SHADE: "on $primary 35%",
    StyleName.NOW_SHADE: "on $success 16%",
    StyleName.OFF_SHADE: "on $surface",
    StyleName.OPEN_SHADE: "on $secondary 16%",
    StyleName.ROW_SHADE: "on $primary 22%",
    StyleName.HOLIDAY_SHADE: "on $warning 14%",
}


def resolve_style(ground: Style, variables: dict[str, str], style: StyleName, shade: StyleName | None = None) -> Style:
    for name in filter(None, (shade, style)):
        ground += Style.parse(STYLE_DEFINITIONS[name], variables)
    return ground


def install_themes(app: App[Any]) -> None:
    """Register the supported themes, remove the others, and select the one that the user last chose."""
    for theme in THEMES:
        app.register_theme(theme)
    offered = {*(theme.name for theme in THEMES), *TEXTUAL_THEMES} & set(app.available_themes)
    app.theme = name if (name := remembered_theme()) in offered else THEMES[0].name
    for name in set(app.available_themes) - offered:
        app.unregister_theme(name)


def _theme_file() -> Path:
    return Path(os.environ.get("DAGWHEN_CONFIG_DIR") or platformdirs.user_config_dir("dagwhen"), "theme")


def remembered_theme() -> str:
    try:
        return _theme_file().read_text().strip()
    except (OSError, ValueError):
        return ""


def remember_theme(name: str) -> None:
    with suppress(OSError):
        _theme_file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_theme_file(), name.encode())
