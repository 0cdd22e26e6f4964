"""Options and helpers shared by `which` and `rerun`, which find the runs affected by a period of bad data."""

from collections.abc import Iterable, Sequence

import click

from dagwhen.engine.links.graph import LinkKind
from dagwhen.engine.links.project_links import ProjectLinks
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.queries.downstream import AffectedRuns, Incident, with_downstream
from dagwhen.engine.queries.which import RunsCovering, runs_covering
from dagwhen.engine.text import counted, listed, quoted
from dagwhen.tui.cli.messages import print_later
from dagwhen.tui.cli.session import instant, required_instant

_MAX_NAMES = 8

until = click.option("--until", metavar="T", help="Use the period from --at up to, but not including, this time.")
downstream = click.option(
    "--downstream", is_flag=True, help="Include the runs that wait for those runs, directly or indirectly."
)


def runs_covering_flags(prediction: Prediction, at: str, until: str | None) -> RunsCovering:
    return runs_covering(prediction, required_instant(prediction, "at", at), instant(prediction, "until", until))


def warn_about_zones(predictions: Iterable[Prediction], at: str) -> None:
    if len({required_instant(each, "at", at) for each in predictions}) > 1:
        print_later(
            f"Each schedule reads {quoted(at)} in its own zone, and they differ. For one instant, add a zone to it."
        )


def add_downstream(project: LoadedProject, found: Sequence[AffectedRuns], at: str, until: str | None) -> Incident:
    """Add the downstream runs, and report the links that could not be followed."""
    incident = with_downstream(ProjectLinks(project), found, at, until)
    for link, problem in incident.unfollowed.items():
        if link.kind is LinkKind.SENSOR:
            print_later(f"Not followed: {link.dag} waits for {link.upstream}, by {link.task}. {problem}")
        else:
            print_later(f"Not followed: {link.upstream} starts {link.dag or 'another DAG'}, by {link.task}. {problem}")
    places = project.request.paths
    if not any(place.path.is_dir() for place in places):
        seen = "Only the DAGs of this file were" if places else "No DAGs were"
        print_later(f"{seen} searched for sensors. To search a folder, name the DAG as FOLDER:NAME.")
    return incident


def totals(incident: Incident) -> str:
    runs = sum(len(span) for each in incident.steps for span in each.spans)
    return f"{counted(runs, 'run')} of {counted(len({each.prediction.name for each in incident.steps}), 'schedule')}"


def empty_window_note(predictions: Iterable[Prediction], incident: Incident) -> str:
    """A sentence about the schedules with empty windows, whose runs may have read the data too."""
    reached = {each.prediction.name for each in incident.steps}
    names = [
        each.name
        for each in predictions
        if each.name not in reached and (run := each.timeline.nearest(each.settings.now)) and run.start == run.end
    ]
    if len(names) > _MAX_NAMES:
        names[_MAX_NAMES - 1 :] = [f"{len(names) - _MAX_NAMES + 1:,} more"]
    return f"The windows of {listed(names)} are empty, so it is not known what they read." if names else ""
