"""Which release a project's DAG files share."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.project.config import Config
from dagwhen.engine.project.pins import find_pin
from dagwhen.engine.project.surroundings import shown
from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.settings.source import Source

_BOTH = "each file as it shows, since some need the one and some the other"


class Choice(NamedTuple):
    release: Release | None = None  # None until the files have shown which, or where they show both.
    origin: str = ""
    candidates: tuple[Release, ...] = (Release.parse("2"), NEWEST)  # One for each major release.

    @classmethod
    def before_reading(cls, given: Release | None, config: Config, folders: Sequence[Path]) -> Self:
        if given:
            return cls(given)
        if config.release and config.file:
            return cls(config.release, f"from {shown(config.file)}")
        if (pin := find_pin(folders)) is None:
            return cls()
        releases = tuple(pin.releases())
        origin = f"from {shown(pin.file)}" if pin.exact else f"from {pin.allowed} in {shown(pin.file)}"
        return cls(releases[0] if len(releases) == 1 else None, origin, releases)

    def after_reading(self, sources: Sequence[Source]) -> Self:
        dags = [source.dag for source in sources if source.dag]
        needs_2 = next((f"{dag.airflow_2_sign} at {dag.site}" for dag in dags if dag.airflow_2_sign), "")
        needs_3 = next((f"{dag.airflow_3_sign} at {dag.site}" for dag in dags if dag.airflow_3_sign), "")
        if needs_2 and needs_3:
            return self._replace(origin=_BOTH)
        if sign := needs_2 or needs_3:
            return self._replace(release=self.candidates[0 if needs_2 else -1], origin=f"from {sign}")
        return self._replace(release=self.candidates[-1], origin=self.origin or "since nothing pins or shows another")
