"""An Airflow release, and what differs between releases."""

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
_SPELLING = re.compile(r"v?(\d{1,3})(?:\.(\d{1,3}))?(?:\.(\d{1,3}))?(?:\.[x*])*\.?(?:(?:a|b|rc|\.?dev|\.?post)\d+)?")


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


@dataclass(frozen=True)
class Release:
    text: str  # As it was given or pinned.
    rules: Version  # The release whose rules apply.
    caveat: str = ""  # Why those are not its own.

    @classmethod
    @lru_cache(maxsize=64)
    def parse(cls, typed: str) -> Self:
        """`2` and `2.10` stand for the newest known release that begins so."""
        text = tidy(typed).lower()
        found = _SPELLING.fullmatch(text)
        given = tuple(int(part) for part in found.groups() if part) if found else (0,)
        if not 1 <= given[0] <= KNOWN[-1][0]:
            span = f"{_dotted(_OLDEST[:2])} to {_dotted(KNOWN[-1][:2])}"
            raise InputError(f"{quoted(typed)} is not a release that dagwhen knows. Give one from {span}, or 2 or 3.")
        text = text.removeprefix("v")
        if begun := [known for known in KNOWN if known[: len(given)] == given]:
            return cls(text, begun[-1])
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
        """Later releases put run_after in a scheduled run's id."""
        return self.rules < (3, 2, 0)

    @property
    def bounds_events(self) -> bool:
        """Whether listed events heed the start date, the end date and catchup."""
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
        """For any schedule. Later releases need one only to catch up."""
        return self.major == 2

    @property
    def may_have_pendulum_2(self) -> bool:
        return self.major == 2

    @property
    def drops_once_without_a_start(self) -> bool:
        return (3, 0, 0) <= self.rules < (3, 1, 0)

    @property
    def adds_noise_to_dateless_ids(self) -> bool:
        """Whether the id of a run with no logical date ends in random characters."""
        return (3, 0, 0) <= self.rules < (3, 1, 1)

    @property
    def dates_rest_runs_by_their_window(self) -> bool:
        """Whether a run triggered through REST has its inferred window's end as run_after."""
        return (3, 0, 0) <= self.rules < (3, 1, 7)

    @property
    def names_rest_runs_for_their_window(self) -> bool:
        return self.dates_rest_runs_by_their_window and self.rules >= (3, 1, 1)

    @property
    def resumes_from_holder(self) -> bool:
        """Past a logical date that is in use, earlier schedulers go on from the run that they could not create."""
        return self.rules >= (3, 2, 0)

    @property
    def steps_past_an_empty_window(self) -> bool:
        """Whether an interval timetable avoids the logical date of a trigger's last run."""
        return self.rules >= (3, 2, 2)

    @property
    def steps_past_any_used_date(self) -> bool:
        return self.rules >= (3, 3, 2)

    @property
    def counts_months_as_30_days(self) -> bool:
        """When catchup off looks for the latest window."""
        return self.rules < (3, 3, 1)

    @property
    def backfills_once(self) -> bool:
        """Later releases refuse to backfill a timetable that is not periodic, @once included."""
        return self.rules < (3, 3, 0)

    @property
    def backfills_open_windows(self) -> bool:
        """Airflow 3 leaves out a window whose end is not past, and refuses dates in the future."""
        return self.major == 2

    @property
    def dates_asset_runs(self) -> bool:
        """Whether a run that assets start has a logical date and a window."""
        return self.major == 2

    def lacks(self, name: str) -> str:
        """For one of Airflow's timetable classes or their arguments, a sentence that says so. Else nothing."""
        since = _ADDED.get(name, _OLDEST)
        return f"Airflow {self} has no {name}, which came with {_dotted(since[:2])}." if self.rules < since else ""

    def dropped_argument(self, name: str) -> str | None:
        """For an argument of Airflow 2's DAG(...) that this release lacks, its new name or else "". Otherwise None."""
        return _DROPPED_BY_3.get(name) if self.major >= 3 else None


NEWEST = Release.parse(_dotted(KNOWN[-1]))
