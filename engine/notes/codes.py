"""The note codes and their severities."""

from enum import StrEnum

from dagwhen.engine.errors import InputError
from dagwhen.engine.frozen import frozen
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
    meaning: str

    def __new__(cls, value: str, severity: Severity = Severity.INFO, meaning: str = "") -> "Code":
        code = str.__new__(cls, value)
        code._value_ = value
        code.severity = severity
        code.meaning = meaning
        return code

    UNRESOLVED = "unresolved", Severity.ERROR, "A schedule cannot be worked out from its file"
    DUPLICATE_ID = "duplicate-id", Severity.ERROR, "Two DAGs have one id"
    NEEDS_AIRFLOW_2 = "needs-airflow-2", Severity.ERROR, "The file does not import on Airflow 3"
    NEEDS_AIRFLOW_3 = "needs-airflow-3", Severity.ERROR, "The file does not import on Airflow 2"
    SENSOR_MISSES = "sensor-misses", Severity.ERROR, "A sensor waits for a run that never comes"
    EMPTY_WINDOW = "empty-window", Severity.INFO, "The window starts where it ends"
    NEVER_FIRES = "never-fires", Severity.ERROR, "Airflow never creates a run"
    STALL = "stall", Severity.ERROR, "Airflow stops scheduling"
    GAP = "gap", Severity.ERROR, "Some time is read by no run"
    OVERLAP = "overlap", Severity.ERROR, "Some time is read twice"
    NAIVE_TIME = "naive-time", Severity.ERROR, "A timetable returns a time with no zone"
    IGNORES_START = "ignores-start", Severity.ERROR, "A timetable runs before the start date"
    SERIALIZATION = "serialization", Severity.ERROR, "A timetable changes when it is stored"
    DS_SHIFT = "ds-shift", Severity.WARNING, "The same run gets another ds"
    LOST_RUN = "lost-run", Severity.WARNING, "A change of schedule passes over a run"
    DS_REPEATED = "ds-repeated", Severity.WARNING, "A change of schedule uses a ds twice"
    NO_TASKS = "no-tasks", Severity.WARNING, "A run turns green with no task in it"
    SENSOR_WAITS = "sensor-waits", Severity.WARNING, "A sensor waits too long"
    IGNORED_ARGUMENT = "ignored-argument", Severity.WARNING, "An argument in default_args has no effect"
    SKIPPED_DATE = "skipped-date", Severity.WARNING, "A change of schedule skips a logical date"
    DATE_TAKEN = "date-taken", Severity.WARNING, "Another run has this logical date"
    CALENDAR_ENDS = "calendar-ends", Severity.WARNING, "The holiday data runs out"
    CRON_SURPRISE = "cron-surprise", Severity.WARNING, "The cron does not mean what it seems to"
    MOVING_START = "moving-start", Severity.WARNING, "The start date moves"
    CATCHUP_FLOOD = "catchup-flood", Severity.WARNING, "Many runs are due at once"
    MID_SESSION = "mid-session", Severity.WARNING, "The day is cut while the market is open"
    CLOSED_DAY = "closed-day", Severity.WARNING, "A run falls on a day when the market is shut"
    DS_NOT_LOCAL_DATE = "ds-not-local-date", Severity.WARNING, "ds is not the local day"
    HOLIDAY_STRETCH = "holiday-stretch", Severity.INFO, "A closure stretches the window"
    MOVED = "moved", Severity.INFO, "A closure moves the run"
    EARLY_CLOSE = "early-close", Severity.INFO, "The market closes early"
    CLOCK_CHANGE = "clock-change", Severity.INFO, "The clocks change"
    WEEKEND_STRETCH = "weekend-stretch", Severity.INFO, "The window spans a weekend"
    NOT_CAUGHT_UP = "not-caught-up", Severity.INFO, "The run is from before the DAG was on"


_PLACES = {code: at for at, code in enumerate(Code)}


def code_named(typed: str) -> Code:
    try:
        return Code(tidy(typed).lower().replace("_", "-"))
    except ValueError:
        advice = did_you_mean(typed, Code, cutoff=0.5) or f" The codes are {listed(sorted(Code))}."
        raise InputError(f"{quoted(typed)} is not a finding's code.{advice}") from None


UNUSUAL = frozenset(
    {Code.HOLIDAY_STRETCH, Code.MOVED, Code.EARLY_CLOSE, Code.CLOCK_CHANGE, Code.CLOSED_DAY}
    | {Code.GAP, Code.OVERLAP, Code.STALL}
)


@frozen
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
    changes: tuple[tuple[str, str], ...] = ()  # Settings, by key, that carry out the fix.
    causes: frozenset[str] = frozenset()  # What tells it from another with its code. No line or date goes in here.

    @property
    def severity(self) -> Severity:
        return self.level or self.code.severity

    @property
    def harm(self) -> tuple[int, int]:
        """Sorts the worst first."""
        return self.severity.rank, _PLACES[self.code]
