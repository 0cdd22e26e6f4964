"""A link between two DAGs, and what comes of it."""

from enum import StrEnum

from dagwhen.engine.frozen import frozen, frozen_entity
from dagwhen.engine.project.links.matching import Miss
from dagwhen.engine.settings.dag_facts import Sensor, Site
from dagwhen.engine.settings.source import Source
from dagwhen.engine.times.zones import UTC, Zone


class LinkKind(StrEnum):
    SENSOR = "sensor"
    TRIGGER = "trigger"
    ASSET = "asset"


class Status(StrEnum):
    OK = "ok"
    MISSES = "misses"
    UNKNOWN = "unknown"


@frozen_entity
class Link:
    kind: LinkKind
    dag: str | None  # The one that waits or is started. None where a trigger's target cannot be worked out.
    upstream: str | None  # Likewise for a sensor's.
    upstream_task: str | None
    task: str
    site: Site
    owner: Source  # The DAG that has the task: the waiting one for a sensor, and else the upstream.
    sensor: Sensor | None = None
    asset: str = ""


@frozen
class Outcome:
    """Over the waiting runs of a span."""

    status: Status
    problem: str = ""  # Why it is unknown. The rest is then None.
    runs: int | None = None
    misses: int | None = None
    first_miss: Miss | None = None
    longest_wait: int | None = None
    waits_too_long: bool = False
    zone: Zone = UTC  # The waiting DAG's.
