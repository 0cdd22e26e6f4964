"""Short ways to state DAGs with sensors, without files."""

from pathlib import Path

from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.project.project import LoadedProject, LoadRequest
from dagwhen.engine.settings.dag_facts import DagFacts, Location, Sensor
from dagwhen.engine.settings.spec import ScheduleSpec
from tests.support import at

SITE = Location(Path("dags.py"), 7, 7)
NOW = at("2026-01-01T00:00Z")


def sensor(upstream="up", *deltas, task="wait", **more):
    return Sensor(task, SITE, upstream, deltas=deltas or (0,), **more)


def dag(name, cron=None, *sensors, facts=None, **stated):
    stated = {"cron": cron, "reading": "interval", "start": "2025-10-01", **stated}
    if cron in ("none", "@once", "@assets"):
        del stated["reading"]
    stated = {key: text for key, text in stated.items() if text is not None}
    return ScheduleSpec(stated, name, SITE.file, 1, dag=DagFacts(SITE, sensors=sensors, **(facts or {})))


def links_of(*specs, since=None, until=None):
    return ProjectLinks(LoadedProject(LoadRequest(NOW), specs, specs), lambda _: (since, until))
