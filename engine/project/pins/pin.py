"""What one file says of the Airflow release."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dagwhen.engine.errors import InputError
from dagwhen.engine.lazy import lazy_pattern
from dagwhen.engine.releases import KNOWN, Release

_VERSION = r"\d+(?:\.\d+){0,2}"
_REQUIREMENT = lazy_pattern(
    r"(?i)(?<![\w/.-])apache[-_.]airflow(?:[-_.]core)? *(?:\[[^\]\n]{0,2000}\])?[\"']? *\(?"
    r"((?: *(?:[<>]=?|[=!~]==?) *v?\d[\w.*+]* *,?)+)"
)
_FROM_GIT = lazy_pattern(r"github\.com/apache/airflow(?:\.git)?@v?(\d+\.\d+\.\d+)\b")
_CONSTRAINTS_URL = lazy_pattern(r"/airflow/(?:refs/(?:tags|heads)/)?constraints-(\d+[.-]\d+(?:\.\d+)?)\w*/")


class Pin(NamedTuple):
    file: Path
    allowed: str  # A PEP 440 specifier.

    @property
    def exact(self) -> str | None:
        """The one release or series that it names, if it is no range."""
        found = re.search(rf"(?:^|,)===?v?({_VERSION})(?![.\d]*\*)", self.allowed)
        return found[1] if found else None

    def allows(self, version: str) -> bool:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        with suppress(InvalidSpecifier):
            return SpecifierSet(self.allowed).contains(version)
        return False

    def releases(self) -> list[Release]:
        """The newest that it allows of each major release, oldest first."""
        if self.exact:
            texts = [self.exact]
        else:
            newest = {each[0]: each for each in KNOWN if self.allows(".".join(map(str, each)))}
            bounds = re.findall(rf"(?<!!)[=>]=?({_VERSION})", self.allowed)
            below = ["2.7"] if self.allows("2.7.0") or self.allows("2.0.0") else []
            texts = [f"{major}.{minor}" for major, minor, _ in newest.values()] or bounds[-1:] or below
        releases = []
        for text in texts:
            with suppress(InputError):
                releases.append(Release.parse(text))
        return releases


def specifiers_in(text: str) -> Iterator[str]:
    """Those of Airflow itself, in requirements or in a pip command."""
    yield from (found[1].replace(" ", "").rstrip(",") for found in _REQUIREMENT.finditer(text))
    yield from (f"=={version}" for version in _FROM_GIT.findall(text))


def constrained_in(text: str) -> Iterator[str]:
    """The release that a constraints URL is for. It installs no Airflow, and is often left behind by an upgrade."""
    return (f"=={version.replace('-', '.')}" for version in _CONSTRAINTS_URL.findall(text))


def without_comments(text: str) -> str:
    return re.sub(r"#(?<!\S#).*", "", text)
