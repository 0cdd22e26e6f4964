"""Finds the holiday lists that a project's schedules name, and refuses those outside the project."""

import os
from dataclasses import replace
from pathlib import Path

from dagwhen.engine.calendars.holiday_setting import holiday_files
from dagwhen.engine.dagfiles.deployment import find_exactly_in_project
from dagwhen.engine.files import may_read, outside_the_project
from dagwhen.engine.interpreter.values import Value
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.spec import ScheduleSpec, SettingNote

_KEYS = [key for key, field in FIELDS.items() if field.accepts_files]


def with_holiday_files_checked(spec: ScheduleSpec) -> ScheduleSpec:
    """Call it while the boundary is enforced. The lists themselves are read later, when the schedule is resolved."""
    for key in (key for key in _KEYS if key in spec.stated):
        stated = {**spec.stated, key: _in_project(spec.stated[key], spec) if spec.dag else spec.stated[key]}
        if outside := next((file for file in holiday_files(stated[key]) if not may_read(file)), None):
            del stated[key]
            spec = replace(spec, problems=(*spec.problems, SettingNote(key, str(outside_the_project(outside)))))
        spec = replace(spec, stated=stated)
    return spec


def _in_project(text: str, spec: ScheduleSpec) -> str:
    """A DAG names its lists by their paths in the deployment, such as /opt/airflow/dags/holidays.csv."""
    folder = Path(os.path.abspath(spec.file or "")).parent
    for file in holiday_files(text):
        if not (os.path.exists(file) and may_read(file)) and (own := find_exactly_in_project(Value(str(file)), folder)):
            text = text.replace(str(file), str(own))
    return text
