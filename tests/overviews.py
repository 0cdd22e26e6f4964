"""An overview of DAGs that have no files."""

from pathlib import Path

from dagwhen.engine.answers.overview import checking
from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.project.locate import Place
from dagwhen.engine.project.project import Project, Request
from tests.linked import NOW


def overview_of(*sources, checked=True, **more):
    project = Project(Request(NOW, (Place(Path()),)), sources, sources, **more)
    overview = Overview.of(project, [Entry.of(project, source) for source in sources])
    return checking.checked(overview, overview.entries) if checked else overview
