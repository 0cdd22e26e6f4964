"""The findings for the schedule in the year ahead, those of its links included."""

from dagwhen.engine.project.config import ProjectConfig
from dagwhen.engine.project.project import LoadedProject
from dagwhen.engine.rules.checker import project_findings
from dagwhen.engine.rules.checker import YEAR, check, link_findings
from dagwhen.engine.rules.findings import ProjectFinding
from dagwhen.engine.rules.waivers import CheckResult
from dagwhen.engine.times.wording import day_words
from dagwhen.tui.dialogs.findings import Findings
from dagwhen.tui.explorer.state import View


def findings_of(view: View, project: LoadedProject | None) -> Findings:
    prediction, links, now = view.prediction, view.links, view.prediction.settings.now
    since = None if now <= view.at < YEAR.after(now) else view.at  # The year from now, unless the cursor has left it.

    def find() -> list[ProjectFinding]:
        spec = prediction.spec
        found = [ProjectFinding(prediction.name, spec, note, prediction.zone) for note in check(prediction, since)]
        found += link_findings(links, links.touching([spec.name])) if links else []
        found += [each for each in project_findings(project) if each.spec.place == spec.place] if project else []
        return list(CheckResult.of(found, project.config if project else ProjectConfig()).findings)

    day = day_words(prediction.zone.day(now if since is None else since))
    return Findings(f"Findings for a year from {day}", find, prediction.name)
