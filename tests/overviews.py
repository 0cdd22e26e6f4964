"""An overview of DAGs that have no files."""

from pathlib import Path

from dagwhen.engine.answers.overview import checking
from dagwhen.engine.answers.overview.entry import Entry
from dagwhen.engine.answers.overview.overview import Overview
from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from tests.linked import NOW


def overview_of(*specs, checked=True, **more):
    project = LoadedProject(LoadRequest(NOW, (SourcePath(Path()),)), specs, specs, **more)
    overview = Overview.of(project, [Entry.of(project, spec) for spec in specs])
    return checking.checked(overview, overview.entries) if checked else overview
