"""dagwhen's two themes, and remembering which theme was chosen."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs
from textual.theme import Theme

from dagwhen.engine.files import write_atomically
from dagwhen.tui.drawing.ink import Ink

# Amber is kept for holidays and warnings, so that they are the loudest thing on the screen.
# fmt: off
THEMES = (
    Theme("dagwhen-dark", primary="#5b9bd9", secondary="#3fb8a8", accent="#b794f6", warning="#ffb224", error="#f2616b",
          success="#6cc96c", foreground="#dde3ea", background="#12161c", surface="#1a2029", panel="#252d39", dark=True),
    Theme("dagwhen-light", primary="#2563a8", secondary="#0d8073", accent="#7440c9", warning="#c96a00", error="#c62836",
          success="#1f7a2d", foreground="#1c2430", background="#fcfcfd", surface="#f0f2f5", panel="#e1e6ed",
          dark=False),
)
# fmt: on

# These would be component classes in the stylesheet, but Textual matches each of those against every
# rule whenever focus moves, and for this many that cost a fifth of the start-up time.
INKS = {
    Ink.PLAIN: "$foreground",
    Ink.STRONG: "bold $foreground",
    Ink.MUTED: "$foreground 64%",
    Ink.FAINT: "$foreground 45%",
    Ink.RULE: "$foreground 20%",
    Ink.WINDOW: "$primary",
    Ink.NEXT_WINDOW: "$primary 70%",
    Ink.SECOND: "$secondary",
    Ink.NEXT_SECOND: "$secondary 70%",
    Ink.WEEKEND: "$primary 85%",
    Ink.HOLIDAY: "bold $warning",
    Ink.HOLIDAY_LABEL: "bold reverse $warning",
    Ink.SELECTED: "bold $foreground",
    Ink.MANUAL: "bold $text-accent",
    Ink.NOW: "bold $text-success",
    Ink.WARNING: "$text-warning",
    Ink.ERROR: "$text-error",
    Ink.CURSOR: "bold reverse $foreground",
    Ink.DAY_SHADE: "on $panel",
    Ink.OFF_SHADE: "on $surface",
    Ink.HOLIDAY_SHADE: "on $warning 14%",
}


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
