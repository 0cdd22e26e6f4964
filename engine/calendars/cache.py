"""Built calendars, kept as JSON in the user's cache folder. A bad cache only ever costs time."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from dagwhen.engine.files import write_atomically

_FORMAT = 1


@cache
def holiday_data_version() -> str:
    from importlib.metadata import version

    return version("exchange_calendars")


def cached(name: str, build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    folder = os.environ.get("DAGWHEN_CACHE_DIR") or platformdirs.user_cache_dir("dagwhen")
    key = f"{name}-{holiday_data_version()}-{_FORMAT}"
    path = Path(folder, f"{key}.json")
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        stored = json.loads(path.read_bytes())
        data: dict[str, Any] = stored["data"]
        if stored["check"] == _checksum(key, data):
            return data
    data = build()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps({"check": _checksum(key, data), "data": data}).encode())
    return data


def _checksum(key: str, data: dict[str, Any]) -> int:
    """Damage that is still valid JSON would otherwise pass for a different holiday."""
    return zlib.crc32(json.dumps([key, data]).encode())
