"""The Airflow release that a project pins."""

import re
from collections.abc import Iterable
from pathlib import Path

from dagwhen.engine.project.containers import is_compose, is_dockerfile
from dagwhen.engine.project.pins import images, packages
from dagwhen.engine.project.pins.pin import Pin
from dagwhen.engine.project.surroundings import files_at

# Within one folder, the earlier sort of file wins.
_FORMATS = (
    (packages.is_lock, packages.in_lock),
    (packages.is_requirements, packages.in_requirements),
    (packages.is_project_file, packages.in_project_file),
    (is_dockerfile, images.in_container),
    (is_compose, images.in_container),
)
_NOT_DEPLOYED = re.compile(r"(?i)(?<![a-z])(dev\w*|test\w*|ci|docs?|lint|local)(?![a-z])")


def find_pin(folders: Iterable[Path]) -> Pin | None:
    """The nearest. A range gives way to an exact pin beside it, or to one further up that it allows."""
    nearest: Pin | None = None
    for folder in folders:
        for pin in (pins := _pins_at(folder)):
            if pin.exact and (nearest is None or nearest.allows(pin.exact)):
                return pin
        nearest = nearest or next(iter(pins), None)
    return nearest


def _pins_at(folder: Path) -> list[Pin]:
    files = files_at(folder)
    pins = [Pin(file, allowed) for suits, read in _FORMATS for file in filter(suits, files) for allowed in read(file)]
    return sorted((pin for pin in pins if pin.releases()), key=lambda pin: bool(_NOT_DEPLOYED.search(pin.file.name)))
