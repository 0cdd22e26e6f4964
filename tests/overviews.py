"""An overview of DAGs that have no files."""

from pathlib import Path

from dagwhen.engine.project.project import LoadedProject, LoadRequest, SourcePath
from dagwhen.engine.queries import overview as checking
from dagwhen.engine.queries.overview import Overview, OverviewEntry
from dagwhen.engine.queries.run_bars import project_bars
from tests.linked_dags import NOW


def overview_of(*specs, checked=True, **more):
    project = LoadedProject(LoadRequest(NOW, (SourcePath(Path()),)), specs, specs, **more)
    overview = Overview.of(project, [OverviewEntry.of(project, spec) for spec in specs])
    return checking.check_entries(overview, overview.entries) if checked else overview


def with_forecast(overview):
    return overview.with_bars(project_bars(overview.project, None))
