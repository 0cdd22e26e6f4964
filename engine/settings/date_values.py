"""The values in a task's context that depend on the schedule, and which releases have each."""

import datetime as dt
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from dagwhen.engine.releases import Release, Version


class DateBasis(Enum):
    """What a value is computed from, in its own run or a neighbouring one."""

    LOGICAL_DATE = auto()
    WINDOW_START = auto()
    WINDOW_END = auto()
    RUN_ID = auto()


@dataclass(frozen=True)
class DateValue:
    name: str
    basis: DateBasis = DateBasis.LOGICAL_DATE
    is_day: bool = False  # It is a date without a time, in UTC.
    replacement: str = ""  # If Airflow 3 has removed it, what to write in a template instead.

    def exists_on(self, release: Release) -> bool:
        return release.major < 3 or not self.replacement


_NODASH = "'%Y-%m-%d', '%Y%m%d'"

DATE_VALUES = {
    value.name: value
    for value in (
        DateValue("ds", is_day=True),
        DateValue("ds_nodash", is_day=True),
        DateValue("ts"),
        DateValue("ts_nodash"),
        DateValue("ts_nodash_with_tz"),
        DateValue("logical_date"),
        DateValue("data_interval_start", DateBasis.WINDOW_START),
        DateValue("data_interval_end", DateBasis.WINDOW_END),
        DateValue("prev_data_interval_start_success", DateBasis.WINDOW_START),
        DateValue("prev_data_interval_end_success", DateBasis.WINDOW_END),
        DateValue("run_id", DateBasis.RUN_ID),
        DateValue("task_instance_key_str", is_day=True),  # It ends with ds_nodash.
        DateValue("execution_date", replacement="logical_date"),
        DateValue("yesterday_ds", is_day=True, replacement="macros.ds_add(ds, -1)"),
        DateValue(
            "yesterday_ds_nodash", is_day=True, replacement=f"macros.ds_format(macros.ds_add(ds, -1), {_NODASH})"
        ),
        DateValue("tomorrow_ds", is_day=True, replacement="macros.ds_add(ds, 1)"),
        DateValue("tomorrow_ds_nodash", is_day=True, replacement=f"macros.ds_format(macros.ds_add(ds, 1), {_NODASH})"),
        DateValue("next_execution_date", DateBasis.WINDOW_END, replacement="data_interval_end"),
        DateValue("next_ds", DateBasis.WINDOW_END, is_day=True, replacement="data_interval_end | ds"),
        DateValue("next_ds_nodash", DateBasis.WINDOW_END, is_day=True, replacement="data_interval_end | ds_nodash"),
        DateValue("prev_execution_date", replacement="logical_date less one period"),
        DateValue("prev_ds", is_day=True, replacement="ds less one period"),
        DateValue("prev_ds_nodash", is_day=True, replacement="ds_nodash less one period"),
        DateValue("prev_execution_date_success", replacement="prev_data_interval_start_success"),
    )
}

# The rest of a task's context: each name with the first release that has it, and the first that lacks it.
_ALWAYS = (2, 0, 0), (99, 0, 0)
_OTHER_NAMES: dict[str, tuple[Version, Version]] = {
    **dict.fromkeys(("conn", "dag", "dag_run", "inlets", "macros", "outlets", "params", "task", "var"), _ALWAYS),
    **dict.fromkeys(("task_instance", "ti", "prev_start_date_success", "prev_end_date_success"), _ALWAYS),
    **dict.fromkeys(("conf", "expanded_ti_count", "test_mode", "triggering_dataset_events"), ((2, 0, 0), (3, 0, 0))),
    "map_index_template": ((2, 9, 0), _ALWAYS[1]),
    **dict.fromkeys(("inlet_events", "outlet_events"), ((2, 10, 0), _ALWAYS[1])),
    **dict.fromkeys(("task_reschedule_count", "triggering_asset_events"), ((3, 0, 0), _ALWAYS[1])),
    **dict.fromkeys(("asset_state_store", "partition_date", "task_state_store"), ((3, 3, 0), _ALWAYS[1])),
    "partition_key": ((3, 3, 0), _ALWAYS[1]),
}
CONTEXT_NAMES = frozenset({*DATE_VALUES, *_OTHER_NAMES})
"""Those of any release."""


@cache
def context_names(release: Release, *, has_logical_date: bool = True) -> frozenset[str]:
    """The names in a task's context."""
    others = (name for name, (since, until) in _OTHER_NAMES.items() if since <= release.rules < until)
    dates = [name for name, value in DATE_VALUES.items() if value.exists_on(release)]
    return frozenset({*others, *(dates if has_logical_date else ("run_id", "task_instance_key_str"))})


# Airflow's two macros for days, which templates and the project's own functions both call.


def ds_add(ds: object, days: int) -> str:
    if not days:
        return str(ds)
    return (dt.datetime.strptime(str(ds), "%Y-%m-%d") + dt.timedelta(days=days)).strftime("%Y-%m-%d")


def ds_format(ds: object, input_format: str, output_format: str) -> str:
    return dt.datetime.strptime(str(ds), input_format).strftime(output_format)
