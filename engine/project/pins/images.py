"""Pins in Dockerfiles and compose files."""

from collections.abc import Iterator
from pathlib import Path

from dagwhen.engine.lazy import lazy_pattern
from dagwhen.engine.project.containers import container_in
from dagwhen.engine.project.pins.pin import constrained_in, specifiers_in

_NAMED_FOR_AIRFLOW = (
    lazy_pattern(r"composer-[\w.-]*?airflow-(\d+\.\d+(?:\.\d+)?)"),
    lazy_pattern(
        r"(?:apache/airflow|bitnami\w*/airflow[\w-]*|/ap-airflow|/docker-airflow):(?:slim-)?(\d+\.\d+(?:\.\d+)?)"
    ),
    lazy_pattern(r"mwaa-local:(\d+[._]\d+(?:[._]\d+)?)"),
    lazy_pattern(r"(?:astro\S*/|astro-)runtime:(3\.\d+)-\d"),
)
# Before Airflow 3, Astro Runtime counted its own versions: 4 held Airflow 2.2, and 13 holds 2.11.
_OLD_ASTRO = lazy_pattern(r"astro-runtime:([4-9]|1[0-3])(?!\d)")
_ASTRO_AHEAD = 2


def in_container(file: Path) -> Iterator[str]:
    """What pip installs comes first, since it replaces what the image holds."""
    container = container_in(file)
    for command in container.commands:
        yield from specifiers_in(command)
    for image in container.images:
        yield from in_image(image)


def in_image(image: str) -> Iterator[str]:
    if found := next(filter(None, (pattern.search(image) for pattern in _NAMED_FOR_AIRFLOW)), None):
        yield f"=={found[1].replace('_', '.')}"
    elif found := _OLD_ASTRO.search(image):
        yield f"==2.{int(found[1]) - _ASTRO_AHEAD}"


def in_constraints_url(file: Path) -> Iterator[str]:
    return constrained_in("\n".join(container_in(file).commands))
