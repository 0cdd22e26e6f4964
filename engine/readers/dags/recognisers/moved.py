"""The import paths that only one major release of Airflow has."""

import re

from dagwhen.engine.releases import Release

_ONLY_IN_2 = re.compile(
    r"airflow\.(contrib|(operators|sensors|hooks)\.\w+_(operator|sensor|hook)|operators\.(dummy|subdag|sensors)"
    r"|sensors\.sql|utils\.(dates\.days_ago|decorators\.apply_defaults|helpers\.chain))\b"
)

_GONE_IN_3_2 = re.compile(r"airflow\.(timetables\.)?datasets\b")


def only_in_2(path: str, release: Release | None = None) -> bool:
    """What the first releases of 3 kept counts only for a release that is known to be later."""
    return bool(_ONLY_IN_2.match(path) or (release and release.rules >= (3, 2) and _GONE_IN_3_2.match(path)))


def only_in_3(path: str) -> bool:
    return path == "airflow.sdk" or path.startswith("airflow.sdk.")


def lacks(release: Release, path: str) -> bool:
    return only_in_3(path) if release.major == 2 else only_in_2(path, release)
