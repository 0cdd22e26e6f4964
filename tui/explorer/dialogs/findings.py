"""The findings for the schedule in the year ahead, those of its links included."""

from dagwhen.engine.answers.check import YEAR, check
from dagwhen.engine.project.findings import Finding
from dagwhen.engine.times.wording import day_words
from dagwhen.tui.dialogs.findings import Findings
from dagwhen.tui.explorer.state import View


def findings_of(view: View) -> Findings:
    forecast, now = view.forecast, view.forecast.settings.now
    since = None if now <= view.at < YEAR.after(now) else view.at  # The year from now, unless the cursor has left it.

    def find() -> list[Finding]:
        found = [Finding(forecast.name, forecast.source, note, forecast.zone) for note in check(forecast, since)]
        found += view.links.findings(view.links.touching([forecast.source.name])) if view.links else []
        return sorted(found, key=lambda finding: finding.order)

    day = day_words(forecast.zone.day(now if since is None else since))
    return Findings(f"Findings for a year from {day}", find, forecast.name)
