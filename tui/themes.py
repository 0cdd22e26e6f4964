"""dagwhen's two themes, and remembering which theme was chosen."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs
from textual.theme import Theme

from dagwhen.engine.files import write_atomically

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
