"""The note codes and their severities."""

from dataclasses import dataclass
from enum import StrEnum

from dagwhen.engine.errors import InputError
from dagwhen.engine.text import did_you_mean, listed, quoted, tidy
from dagwhen.engine.times.instants import Instant


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Code(StrEnum):
    """Within a severity, the more harmful comes first."""

    severity: Severity

    def __new__(cls, value: str, severity: Severity = Severity.INFO) -> "Code":
        code = str.__new__(cls, value)
        code._value_ = value
        code.severity = severity
        return code

    UNRESOLVED = "unresolved", Severity.ERROR
    DUPLICATE_ID = "duplicate-id", Severity.ERROR
    NEEDS_AIRFLOW_2 = "needs-airflow-2", Severity.ERROR
    NEEDS_AIRFLOW_3 = "needs-airflow-3", Severity.ERROR
    SENSOR_MISSES = "sensor-misses", Severity.ERROR
    EMPTY_WINDOW = "empty-window"
    NEVER_FIRES = "never-fires", Severity.ERROR
    STALL = "stall", Severity.ERROR
    GAP = "gap", Severity.ERROR
    OVERLAP = "overlap", Severity.ERROR
    NAIVE_TIME = "naive-time", Severity.ERROR
    IGNORES_START = "ignores-start", Severity.ERROR
    SERIALIZATION = "serialization", Severity.ERROR
    DS_SHIFT = "ds-shift", Severity.WARNING
    LOST_RUN = "lost-run", Severity.WARNING
    DS_REPEATED = "ds-repeated", Severity.WARNING
    NO_TASKS = "no-tasks", Severity.WARNING
    SENSOR_WAITS = "sensor-waits", Severity.WARNING
    IGNORED_ARGUMENT = "ignored-argument", Severity.WARNING
    SKIPPED_DATE = "skipped-date", Severity.WARNING
    DATE_TAKEN = "date-taken", Severity.WARNING
    CALENDAR_ENDS = "calendar-ends", Severity.WARNING
    CRON_SURPRISE = "cron-surprise", Severity.WARNING
    MOVING_START = "moving-start", Severity.WARNING
    CATCHUP_FLOOD = "catchup-flood", Severity.WARNING
    MID_SESSION = "mid-session", Severity.WARNING
    CLOSED_DAY = "closed-day", Severity.WARNING
    DS_NOT_LOCAL_DATE = "ds-not-local-date", Severity.WARNING
    HOLIDAY_STRETCH = "holiday-stretch"
    MOVED = "moved"
    EARLY_CLOSE = "early-close"
    CLOCK_CHANGE = "clock-change"
    WEEKEND_STRETCH = "weekend-stretch"
    NOT_CAUGHT_UP = "not-caught-up"


def code_named(typed: str) -> Code:
    try:
        return Code(tidy(typed).lower().replace("_", "-"))
    except ValueError:
        advice = did_you_mean(typed, Code, cutoff=0.5) or f" The codes are {listed(sorted(Code))}."
        raise InputError(f"{quoted(typed)} is not a finding's code.{advice}") from None


UNUSUAL = frozenset(
    {Code.HOLIDAY_STRETCH, Code.EARLY_CLOSE, Code.CLOCK_CHANGE, Code.CLOSED_DAY, Code.GAP, Code.OVERLAP, Code.STALL}
)


@dataclass(frozen=True)
class Note:
    """One thing to say. As a finding it stands for `count` cases, and describes the first."""

    code: Code
    message: str
    fix: str = ""
    start: Instant | None = None
    end: Instant | None = None
    position: int | None = None  # The run to look at.
    count: int = 1
    level: Severity | None = None  # Its severity here, where that is not the code's usual one.
    traceback: str = ""
    causes: frozenset[str] = frozenset()  # What tells it from another with its code. No line or date goes in here.

    @property
    def severity(self) -> Severity:
        return self.level or self.code.severity

    @property
    def harm(self) -> tuple[int, int]:
        """Sorts the worst first."""
        return self.severity.rank, list(Code).index(self.code)
