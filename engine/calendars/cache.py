"""Built calendars, kept as JSON in the user's cache folder. A bad cache only ever costs time."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dagwhen.engine.files import write_atomically

EXCHANGES, COUNTRIES = "exchange_calendars", "holidays"
"""The libraries that calendars are built from."""

_FORMAT = 2


@cache
def holiday_data_version(library: str = EXCHANGES) -> str:
    # importlib.metadata takes longer to import than a cached calendar takes to load.
    spec = find_spec(library)
    beside = os.listdir(Path(spec.origin).parents[1]) if spec and spec.origin and os.path.exists(spec.origin) else []
    records = [name for name in beside if name.startswith(f"{library}-") and name.endswith(".dist-info")]
    if len(records) == 1:
        return Path(records[0]).stem.partition("-")[2]
    from importlib.metadata import version

    return version(library)


def cached(name: str, build: Callable[[], dict[str, Any]], library: str = EXCHANGES) -> dict[str, Any]:
    import platformdirs

    folder = os.environ.get("DAGWHEN_CACHE_DIR") or platformdirs.user_cache_dir("dagwhen")
    key = f"{library}-{holiday_data_version(library)}-{name.replace('/', '-')}-{_FORMAT}"
    path = Path(folder, f"{key}.json")
    with suppress(OSError, ValueError):
        content = path.read_bytes()
        if content == _sealed(key, content.partition(b"\n")[2][:-1]):
            return dict(json.loads(content)["data"])
    data = build()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, _sealed(key, json.dumps(data).encode()))
    return data


def _sealed(key: str, data: bytes) -> bytes:
    """With a checksum, since damage that is still valid JSON would pass for a different holiday."""
    return b'{"check": %d, "data":\n%b}' % (zlib.crc32(key.encode() + data), data)
