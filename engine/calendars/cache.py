"""Caches built calendars as JSON in the user's cache folder. A missing or damaged entry is built again."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from dagwhen.engine.files import write_atomically

EXCHANGES, COUNTRIES = "exchange_calendars", "holidays"
"""The libraries that calendars are built from."""

_FORMAT = 3


@cache
def holiday_data_version(library: str = EXCHANGES) -> str:
    from importlib.metadata import version  # Slow to import, like platformdirs, and a plain cron needs neither.

    return version(library)


def cached(name: str, build: Callable[[], dict[str, Any]], library: str = EXCHANGES) -> dict[str, Any]:
    """Return the cached data for `name`, or else call `build` and cache its result."""
    import platformdirs

    folder = os.environ.get("DAGWHEN_CACHE_DIR") or platformdirs.user_cache_dir("dagwhen")
    key = f"{library}-{holiday_data_version(library)}-{name.replace('/', '-')}-{_FORMAT}"
    path = Path(folder, f"{key}.json")
    with suppress(OSError, ValueError):
        content = path.read_bytes()
        if content == _with_checksum(key, content.partition(b"\n")[2][:-1]):
            return dict(json.loads(content)["data"])
    data = build()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _with_checksum(key, json.dumps(data).encode()))
    return data


def _with_checksum(key: str, data: bytes) -> bytes:
    """Wrap the data with a checksum, because a damaged file can still be valid JSON with different holidays."""
    return b'{"check": %d, "data":\n%b}' % (zlib.crc32(key.encode() + data), data)
