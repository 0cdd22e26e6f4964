"""Airflow releases, and the scheduling behaviour that differs between them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted, tidy

Version = tuple[int, int, int]

KNOWN: tuple[Version, ...] = ((2, 8, 4), (2, 9, 3), (2, 10, 5), (2, 11, 2), (3, 0, 6), (3, 1, 8), (3, 2, 2), (3, 3, 2))
"""The newest release of each series that dagwhen has been compared with."""

_OLDEST: Version = (2, 8, 0)
_ADDED: dict[str, Version] = {
    "DatasetOrTimeSchedule": (2, 9, 0),
    "DeltaTriggerTimetable": (2, 11, 0),
    "MultipleCronTriggerTimetable": (3, 0, 0),
    "run_immediately": (3, 0, 0),
    "CronPartitionTimetable": (3, 2, 0),
}
_DROPPED_BY_3 = {
    "schedule_interval": "schedule",
    "timetable": "schedule",
    "concurrency": "max_active_tasks",
    "fail_stop": "fail_fast",
    "default_view": "",
    "orientation": "",
    "full_filepath": "",
}
_VERSION_PATTERN = re.compile(
    r"v?(\d{1,3})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?(?:\.[x*])*\.?(?:(?:a|b|rc|\.?dev|\.?post)\d+)?"
)


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


@dataclass(frozen=True)
class Release:
    text: str  # As the user typed it, or as the project pins it.
    rules: Version  # The release whose rules apply.
    caveat: str = ""  # Set if the release is outside the known range, and so gets another's rules.

    @classmethod
    @lru_cache(maxsize=64)
    def parse(cls, typed: str) -> Self:
        """Parse a version. `2` and `2.10` mean the newest known release that starts with those numbers."""
        text = tidy(typed).lower()
        found = _VERSION_PATTERN.fullmatch(text)
        given = tuple(int(part) for part in found.groups() if part) if found else (0,)
        if not 1 <= given[0] <= KNOWN[-1][0]:
            span = f"{_dotted(_OLDEST[:2])} to {_dotted(KNOWN[-1][:2])}"
            raise InputError(f"{quoted(typed)} is not a known Airflow release. Give one from {span}, or 2 or 3.")
        text = text.removeprefix("v")
        if matching := [known for known in KNOWN if known[: len(given)] == given]:
            return cls(text, matching[-1])
        if given < _OLDEST:
            return cls(text, _OLDEST, f"Airflow {text} is older than dagwhen knows, so it gets the rules of 2.8.")
        newest = max(known for known in KNOWN if known[0] == given[0])
        if given > newest:
            caveat = f"Airflow {text} is newer than dagwhen knows, so it gets the rules of {_dotted(newest)}."
            return cls(text, newest, caveat)
        return cls(text, (given[0], given[1], given[2]))

    def __str__(self) -> str:
        return self.text

    @property
    def major(self) -> int:
        return self.rules[0]

    @property
    def names_runs_for_logical_date(self) -> bool:
        """Whether a scheduled run's id contains its logical date. Later releases use run_after."""
        return self.rules < (3, 2, 0)

    @property
    def bounds_events(self) -> bool:
        """Whether EventsTimetable respects the start date, the end date and catchup."""
        return self.rules >= (2, 8, 1)

    @property
    def reads_bare_crons_both_ways(self) -> bool:
        """Whether it has the setting create_cron_data_intervals."""
        return self.rules >= (2, 9, 0)

    @property
    def takes_a_window_by_rest(self) -> bool:
        return self.rules >= (2, 9, 0)

    @property
    def needs_a_start_date(self) -> bool:
        """Whether every scheduled DAG needs a start date. Later releases need one only with catchup."""
        return self.major == 2

    @property
    def may_have_pendulum_2(self) -> bool:
        return self.major == 2

    @property
    def has_only_pendulum_2(self) -> bool:
        """Whether a date in a template prints with a T. pendulum 3 prints a space."""
        return self.rules < (2, 8, 1)

    @property
    def drops_once_without_a_start(self) -> bool:
        return (3, 0, 0) <= self.rules < (3, 1, 0)

    @property
    def adds_noise_to_dateless_ids(self) -> bool:
        """Whether the id of a run with no logical date ends in random characters."""
        return (3, 0, 0) <= self.rules < (3, 1, 1)

    @property
    def dates_rest_runs_by_their_window(self) -> bool:
        """Whether a run triggered through the REST API gets the end of its inferred window as run_after."""
        return (3, 0, 0) <= self.rules < (3, 1, 7)

    @property
    def names_rest_runs_for_their_window(self) -> bool:
        return self.dates_rest_runs_by_their_window and self.rules >= (3, 1, 1)

    @property
    def resumes_from_existing_run(self) -> bool:
        """Whether the scheduler continues from the existing run when a logical date is already taken.

        Earlier schedulers continue from the run that they could not create.
        """
        return self.rules >= (3, 2, 0)

    @property
    def steps_past_an_empty_window(self) -> bool:
        """Whether an interval timetable skips the logical date of a last run whose window was empty."""
        return self.rules >= (3, 2, 2)

    @property
    def steps_past_any_used_date(self) -> bool:
        """Whether an interval timetable skips any window that does not start after the last run's."""
        return self.rules >= (3, 3, 2)

    @property
    def counts_months_as_30_days(self) -> bool:
        """Whether a month counts as 30 days when looking for the latest window with catchup off."""
        return self.rules < (3, 3, 1)

    @property
    def backfills_once(self) -> bool:
        """Whether an @once DAG can be backfilled. Later releases backfill only periodic timetables."""
        return self.rules < (3, 3, 0)

    @property
    def backfills_open_windows(self) -> bool:
        """Whether a backfill includes windows that have not ended.

        Airflow 3 leaves them out, and rejects future dates.
        """
        return self.major == 2

    @property
    def dates_asset_runs(self) -> bool:
        """Whether an asset-triggered run has a logical date and a window."""
        return self.major == 2

    @property
    def asset_run_type(self) -> str:
        return "dataset_triggered" if self.major == 2 else "asset_triggered"

    @property
    def triggered_run_type(self) -> str:
        """The run_type of a run that a TriggerDagRunOperator starts."""
        return "manual" if self.rules < (3, 3, 0) else "operator_triggered"

    def lacks(self, name: str) -> str:
        """A sentence saying that this release lacks a timetable class or argument, or "" if it has it."""
        since = _ADDED.get(name, _OLDEST)
        return f"Airflow {self} has no {name}, which came with {_dotted(since[:2])}." if self.rules < since else ""

    def dropped_argument(self, name: str) -> str | None:
        """What replaces an Airflow 2 argument of DAG(...) in this release: its new name, or "" if nothing does.

        None if the release still accepts the argument.
        """
        return _DROPPED_BY_3.get(name) if self.major >= 3 else None


NEWEST = Release.parse(_dotted(KNOWN[-1]))
