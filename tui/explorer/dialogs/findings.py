"""The findings for the schedule in the year ahead, those of its links included."""

from dagwhen.engine.answers.check import YEAR, check
from dagwhen.engine.answers.project_check import duplicate_ids
from dagwhen.engine.project.config import Config
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.project.project import Project
from dagwhen.engine.project.verdict import Verdict
from dagwhen.engine.times.wording import day_words
from dagwhen.tui.dialogs.findings import Findings
from dagwhen.tui.explorer.state import View


def findings_of(view: View, project: Project | None) -> Findings:
    forecast, links, now = view.forecast, view.links, view.forecast.settings.now
    since = None if now <= view.at < YEAR.after(now) else view.at  # The year from now, unless the cursor has left it.

    def find() -> list[Finding]:
        source = forecast.source
        found = [Finding(forecast.name, source, note, forecast.zone) for note in check(forecast, since)]
        found += links.findings(links.touching([source.name])) if links else []
        found += [each for each in duplicate_ids(project) if each.source.place == source.place] if project else []
        return list(Verdict.on(found, project.config if project else Config()).findings)

    day = day_words(forecast.zone.day(now if since is None else since))
    return Findings(f"Findings for a year from {day}", find, forecast.name)
