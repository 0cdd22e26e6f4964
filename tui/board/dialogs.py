"""The board's dialogs: go to a time, list the findings, and find the quietest times of day."""

from dataclasses import replace
from functools import cache

from dagwhen.engine.queries.overview import Overview
from dagwhen.engine.queries.quiet_slots import DAYS_SEARCHED, load_by_time_of_day, parse_job_length, quiet_slots
from dagwhen.engine.settings.resolve import resolve
from dagwhen.engine.settings.spec import ScheduleSpec
from dagwhen.engine.text import counted
from dagwhen.engine.times.instants import Instant
from dagwhen.tui.board.inspector import project_remarks
from dagwhen.tui.board.view import BoardView
from dagwhen.tui.widgets.dialogs import FindingsDialog, PromptDialog, TypedInstant, instant_prompt

_MAX_FINDINGS = 300
_SLOTS_LISTED = 5


def go_to_prompt(view: BoardView) -> PromptDialog[TypedInstant]:
    now, prediction = view.overview.now, view.selected.prediction if view.selected else None
    settings = replace(prediction.settings if prediction else resolve(ScheduleSpec(), now), zone=view.zone)
    return instant_prompt("Go to", settings, view.viewed_time or now, now)


def findings_list(overview: Overview, *, is_complete: bool) -> FindingsDialog:
    broken = overview.broken
    found = [*broken, *(each for each in overview.warnings_and_errors if each not in broken)]
    found = found or [each for entry in overview.selected for each in entry.findings or ()]
    span = "in the last 30 days, and ahead" if overview.runs.history else "in the year ahead"
    heading = f"Findings {span if is_complete else 'so far'}"
    heading += f": the worst {_MAX_FINDINGS} of {len(found):,}" if found[_MAX_FINDINGS:] else ""
    return FindingsDialog(heading, lambda: found[:_MAX_FINDINGS], remarks=project_remarks(overview))


def quiet_slots_prompt(view: BoardView) -> PromptDialog[Instant]:
    """It gives the next start of the quietest slot, among the DAGs that count in the load strip."""
    overview, zone = view.overview, view.zone
    load = cache(lambda: load_by_time_of_day(overview, view.entries_in_load, zone))

    def read(typed: str) -> tuple[Instant, str]:
        slots = quiet_slots(load(), parse_job_length(typed), _SLOTS_LISTED)
        lines = [f"{'Quiet':13}{'Cron':14}Other DAGs running"]
        lines += [f"{each.period:13}{each.cron:14}{each.usual} usually, {each.most} at most" for each in slots]
        dags = counted(len(view.entries_in_load), "DAG")
        lines.append(f"Beside {dags}, over {DAYS_SEARCHED} days, in {zone.name}. Enter goes to the first.")
        return slots[0].next_start(zone, overview.now), "\n".join(lines)

    return PromptDialog("Quietest times for a new daily job that takes", "1h", "For example: 20m or 2h", read)
