"""What `which` and `rerun` share: a span of bad data, and the runs that it reached."""

from collections.abc import Iterable

import click

from dagwhen.engine.links.graph import LinkKind
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.downstream import AffectedRuns, Incident, with_downstream
from dagwhen.engine.queries.which import RunsCovering, runs_covering
from dagwhen.engine.text import counted, listed, quoted
from dagwhen.tui.cli.messages import say_last
from dagwhen.tui.cli.session import instant, required_instant

_NAMES_LISTED = 8

until = click.option("--until", metavar="T", help="Take all the time from --at up to, but not including, this.")
downstream = click.option(
    "--downstream", is_flag=True, help="Add the runs whose sensors wait for those runs, and so on."
)


def readers_of(prediction: Prediction, at: str, until: str | None) -> RunsCovering:
    return runs_covering(prediction, required_instant(prediction, "at", at), instant(prediction, "until", until))


def tell_of_zones(predictions: Iterable[Prediction], at: str) -> None:
    if len({required_instant(each, "at", at) for each in predictions}) > 1:
        say_last(
            f"Each schedule reads {quoted(at)} in its own zone, and they differ. For one instant, add a zone to it."
        )


def followed(project: LoadedProject, found: Iterable[AffectedRuns]) -> Incident:
    """With the runs downstream. It says where it could not look."""
    incident = with_downstream(ProjectLinks(project), found)
    for link, problem in incident.unfollowed.items():
        if link.kind is LinkKind.SENSOR:
            say_last(f"Not followed: {link.dag} waits for {link.upstream}, by {link.task}. {problem}")
        else:
            say_last(f"Not followed: {link.upstream} starts {link.dag or 'another DAG'}, by {link.task}. {problem}")
    places = project.request.paths
    if not any(place.path.is_dir() for place in places):
        seen = "Only the DAGs of this file were" if places else "No DAGs were"
        say_last(f"{seen} searched for sensors. To search a folder, name the DAG as FOLDER:NAME.")
    return incident


def totals(incident: Incident) -> str:
    runs = sum(len(span) for each in incident.steps for span in each.spans)
    return f"{counted(runs, 'run')} of {counted(len({each.prediction.name for each in incident.steps}), 'schedule')}"


def untouched(predictions: Iterable[Prediction], incident: Incident) -> str:
    """A sentence about the schedules with runs that read nothing by their windows, and so may hide a reader."""
    reached = {each.prediction.name for each in incident.steps}
    names = [
        each.name
        for each in predictions
        if each.name not in reached and (run := each.timeline.nearest(each.settings.now)) and run.start == run.end
    ]
    if len(names) > _NAMES_LISTED:
        names[_NAMES_LISTED - 1 :] = [f"{len(names) - _NAMES_LISTED + 1:,} more"]
    return f"The windows of {listed(names)} are empty, so what they read cannot be told." if names else ""
