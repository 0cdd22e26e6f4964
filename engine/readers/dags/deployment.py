"""What DAG files are read under."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dagwhen.engine.releases import Release


@dataclass(frozen=True)
class Deployment:
    release: Release | None = None  # With none, each file is taken for what it shows.
    defaults: Mapping[str, str] = field(default_factory=dict)  # By setting: reading, catchup and tz.
    assumptions: Mapping[str, str] = field(default_factory=dict)  # By setting: where its default came from.
    variables: Mapping[str, str] = field(default_factory=dict)  # What Variable.get finds, as Airflow stores it.
