"""The Airflow release that a project pins."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dagwhen.engine.lazy import lazy_pattern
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
    (packages.is_requirements, packages.in_constraints_url),
    (is_dockerfile, images.in_constraints_url),
    (is_compose, images.in_constraints_url),
)
_NOT_DEPLOYED = lazy_pattern(r"(?i)(?<![a-z])(dev\w*|test\w*|ci|docs?|lint|local|old|legacy|bak|backup)(?![a-z])")


def find_pin(folders: Sequence[Path]) -> Pin | None:
    """The nearest. A range gives way to an exact pin beside it, or to one further up that it allows."""
    nearest: Pin | None = None
    for folder in folders:
        first = None
        for pin in _pins_at(folder):
            if pin.exact and (nearest is None or nearest.allows(pin.exact)):
                return pin
            first = first or pin
        nearest = nearest or first
    if nearest:
        return nearest
    from dagwhen.engine.project.pins.mentions import mentioned

    return next((pin for pin in mentioned(folders) if pin.releases()), None)


def _pins_at(folder: Path) -> Iterator[Pin]:
    """Best first. A file is read only when those before it have not decided."""
    files = sorted(
        files_at(folder), key=lambda file: (file.parent != folder, "override" not in file.name, len(file.name))
    )
    readings = [(file, read) for suits, read in _FORMATS for file in filter(suits, files)]
    readings.sort(key=lambda each: bool(_NOT_DEPLOYED.search(str(each[0].relative_to(folder)))))
    pins = (Pin(file, allowed) for file, read in readings for allowed in read(file))
    return (pin for pin in pins if pin.releases())
