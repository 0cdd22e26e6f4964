"""One DAG as a Source: its settings, what was assumed for them, and what could not be read."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from dagwhen.engine.cron.expression import AIRFLOW_PRESETS
from dagwhen.engine.dagfiles.airflow_api.objects import Dag
from dagwhen.engine.dagfiles.airflow_api.schedules import Timetable
from dagwhen.engine.dagfiles.facts.arguments import FileContext, OwnClass, Unreadable, ruled_out, shown
from dagwhen.engine.dagfiles.facts.dependencies import Ties
from dagwhen.engine.dagfiles.facts.schedule_argument import ScheduleReader
from dagwhen.engine.dagfiles.facts.start_and_end import DagDates, Date
from dagwhen.engine.dagfiles.version_hints import argument_of_2
from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter.merging import Odds
from dagwhen.engine.interpreter.moving_dates import Moving
from dagwhen.engine.interpreter.objects import native_of
from dagwhen.engine.interpreter.syntax import last_name
from dagwhen.engine.interpreter.values import ABSENT, Spot, Value, reason
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.settings.dag_facts import DagFacts, Location
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.kinds.business_calendar import OPEN_DAY_KEYS
from dagwhen.engine.settings.kinds.periodic import FixedPeriodKind
from dagwhen.engine.settings.spec import CUSTOM_CLASS, SCHEDULE, WHOLE_FILE, ScheduleSpec, SettingNote
from dagwhen.engine.text import printable, quoted
from dagwhen.engine.times.zones import zone_name

_NOUNS = {
    SCHEDULE: "The schedule",
    "start": "The start date",
    "end": "The end date",
    "catchup": "catchup",
    WHOLE_FILE: "The DAG",
}
_SCHEDULE_ARGUMENTS = ("schedule", "schedule_interval", "timetable")
_NOT_FOUND = "it is not seen to reach a global name or a with block, and Airflow finds only a DAG that does"


def _once_each(remarks: list[SettingNote]) -> tuple[SettingNote, ...]:
    """A guess behind several settings lapses with none of them alone."""
    keys: dict[str, str] = {}
    for key, text in remarks:
        keys[text] = key if keys.get(text, key) == key else ""
    return tuple(SettingNote(key, printable(text)) for text, key in keys.items())


def place_of(dag: Dag) -> Spot:
    """Where a factory in another file makes it, its place is the call in this one."""
    if not dag.spot.file.endswith(".py"):
        return dag.spot
    own = [each for each in (dag.spot, *reversed(dag.callers)) if each.file == dag.file]
    outside_init = (
        each for each in own if not isinstance(each.node, ast.Call) or last_name(each.node.func) != "__init__"
    )
    return next(outside_init, dag.spot)


class DagSource:
    def __init__(self, dag: Dag, context: FileContext) -> None:
        self._dag = dag
        self._context = context
        self._deployment = context.deployment
        self._ruled_out = ruled_out(dag.conditions)
        self._stated: dict[str, str] = {}
        self._assumptions: list[SettingNote] = []
        self._problems: list[SettingNote] = []
        self._site = context.site(place_of(dag))
        self._moving_start = self._sign_of_2 = self._assets_code = ""
        self._assets: tuple[str, ...] = ()

    def complete(self, uses: Mapping[str, Location], failure: str) -> ScheduleSpec:
        """`failure` is what keeps Airflow from importing the file."""
        self._conditions()
        name = self._name()
        self._version()
        self._schedule()
        kind, settled = kind_stated(self._stated), len(self._problems)
        on_airflow_2 = self._stated.get("airflow", "").startswith(("1", "2"))
        dates = DagDates(self._dag, self._deployment.defaults.get("tz", "UTC"), on_airflow_2=on_airflow_2)
        self._start(dates, on_airflow_2)
        self._end(dates)
        self._catchup()
        if kind and not kind.is_time_based:
            del self._problems[settled:]  # With no runs by the clock, its dates decide nothing.
            self._moving_start = ""
        elif self._version_is_a_guess():
            self._assumptions.append(SettingNote("airflow", self._airflow_3_guess()))
        if failure and not any("would reject" in each.text for each in self._problems):
            self._problems.insert(0, SettingNote(SCHEDULE, printable(f"Airflow cannot import the file: {failure}.")))
        for key, text in self._deployment.assumptions.items():
            if key not in self._stated and (kind or FixedPeriodKind).takes(key):
                self._assumptions.append(SettingNote(key, text))
        ties = Ties(self._dag, dates, self._context)
        facts = DagFacts(
            self._site,
            self._context.site(self._dag.spot),
            self._dag.given,
            moving_start=self._moving_start,
            airflow_2_hint=self._sign_of_2,
            airflow_3_hint=printable(self._context.imports.of_3),
            assets=self._assets,
            assets_code=self._assets_code,
            ignored_arguments=self._ignored_arguments(dates, on_airflow_2),
            default_start=dates.fixed(dates.default("start_date")),
            task_dates=dates.of_every_task(),
            uses=uses,
            sensors=ties.sensors(),
            triggers=ties.triggers(),
            outlets=ties.outlets(),
        )
        return ScheduleSpec(
            self._stated,
            name,
            facts.site.file,
            facts.site.line,
            self._deployment.defaults,
            assumptions=_once_each(self._assumptions),
            problems=tuple(self._problems),
            dag=facts,
        )

    @contextmanager
    def _reading(self, key: str) -> Iterator[ScheduleReader]:
        reader = ScheduleReader(self._ruled_out)
        try:
            yield reader
        except Unreadable as error:
            mended_by = CUSTOM_CLASS if isinstance(error, OwnClass) else key
            self._problems.append(SettingNote(mended_by, printable(f"{_NOUNS[key]} {error}.")))
        except (OverflowError, ValueError) as error:
            self._problems.append(
                SettingNote(key, printable(f"{_NOUNS[key]} cannot be read: {str(error).rstrip('.')}."))
            )
        else:
            self._assumptions += [SettingNote(key, str(guess)) for guess in reader.guesses]

    def _conditions(self) -> None:
        for each in self._dag.conditions:
            made = [f"Took this DAG to be made, which depends on {each.at}."]
            self._assumptions += [
                SettingNote("", str(text)) for text in (each.guesses if each.odds is Odds.LIKELY else made)
            ]
        self._assumptions += [SettingNote("", str(guess)) for guess in self._dag.guesses]

    def _name(self) -> str:
        value, site, reader = self._dag.arguments.get("dag_id"), self._site, ScheduleReader(self._ruled_out)
        try:
            name, why = reader.data(value), reason(value)
        except Unreadable as error:
            name, why = None, reason(value) if not value.known else str(error).partition(": ")[2]
        if not isinstance(name, str):
            self._assumptions.append(SettingNote("", f"Named it for its file and line, since {why}."))
            return printable(f"{site.file.stem}@{site.line}")
        self._assumptions += [SettingNote("", str(guess)) for guess in reader.guesses]
        with self._reading(WHOLE_FILE):
            if not re.fullmatch(r"[\w.-]{1,250}", name):
                raise reader.rejected(f"the id {quoted(name)} may have only letters, digits, '-', '.' and '_'")
        return printable(name[:250] or site.file.stem)

    def _version(self) -> None:
        release, imports, arguments = self._deployment.release, self._context.imports, self._dag.arguments
        dates = DagDates(self._dag, "UTC", on_airflow_2=False)
        starts = [each.data for each in (arguments.get("start_date"), dates.default("start_date")) if not each.guesses]
        uses_days_ago = any(isinstance(each, Moving) and "days_ago(" in each.made.code for each in starts)
        shows_2 = argument_of_2(self._dag) or ("" if imports.of_3 else imports.of_2) or "days_ago" * uses_days_ago
        # Airflow 3 ignores it there too, but it tells which release the file was written for.
        hint = dates.default("schedule_interval")
        if not (release or shows_2 or imports.of_3) and hint.known and hint.data is not ABSENT:
            shows_2 = "schedule_interval"
        self._sign_of_2 = printable(shows_2 or imports.of_2)
        if release:
            self._stated["airflow"] = release.text
        elif shows_2:
            self._stated["airflow"] = "2"
            self._assumptions.append(
                SettingNote("airflow", f"Took it for Airflow 2, since Airflow 3 has no {shows_2}.")
            )

    def _version_is_a_guess(self) -> bool:
        """Whether the file suits both releases, and they would run it differently."""
        if (
            "airflow" in self._stated
            or self._context.imports.of_3
            or any(key in (SCHEDULE, CUSTOM_CLASS) for key, _ in self._problems)
        ):
            return False
        schedule, settled = self._dag.arguments.slots.get("schedule"), {*self._stated, *self._deployment.defaults}
        return not (
            schedule and "catchup" in settled and ("reading" in settled or isinstance(native_of(schedule), Timetable))
        )

    def _airflow_3_guess(self) -> str:
        other = "reads a bare schedule as intervals and catches up by default"
        if "schedule" not in self._dag.given:
            other = "runs a DAG with no schedule daily"
        return f"Took it for Airflow 3, though it would also load in Airflow 2, which {other}."

    def _schedule(self) -> None:
        dag, arguments = self._dag, self._dag.arguments
        given = [name for name in _SCHEDULE_ARGUMENTS if name in arguments.slots]
        if "timetable" in given and len(given) > 1:
            given = [name for name in given if arguments.slots[name].data is not None] or given[:1]
        with self._reading(SCHEDULE) as reader:
            doubts = (each.problem.format(each.at) for each in dag.conditions if each.problem)
            if problem := dag.problem or next(doubts, "") or ("" if dag.registered else _NOT_FOUND):
                raise Unreadable(f"cannot be resolved: {problem}")
            if len(given) > 1:
                raise reader.rejected(f"it has both {given[0]}= and {given[1]}=")
            for name in given or _SCHEDULE_ARGUMENTS:
                if reader.data(value := arguments.get(name)) is not ABSENT:
                    self._stated |= reader.schedule(value)
            self._assets, self._assets_code = tuple(map(printable, reader.assets)), reader.assets_code

    def _start(self, dates: DagDates, on_airflow_2: bool) -> None:
        with self._reading("start") as reader:
            start, release = dates.start(reader), self._deployment.release
            # Releases before 2.8, which get its rules for want of their own, did not refuse this.
            if on_airflow_2 and dates.has_no_start and self._is_scheduled and not (release and release.caveat):
                raise reader.rejected("Airflow 2 needs one in the DAG or its default_args")
            catches_up = self._dag.arguments.get("catchup").data is True
            if not on_airflow_2 and dates.has_no_start and self._is_scheduled and catches_up:
                raise reader.rejected("catchup=True needs one in the DAG or its default_args")
            if dates.zone and self._takes_the_starts_zone:
                self._stated.setdefault("tz", zone_name(dates.zone))
            if start and not FIRST_YEAR <= start.moment.year <= LAST_YEAR:
                start = self._within_limits(start, reader)
            if start:
                self._stated["start"] = dates.text(start)
                self._moving_start = printable(start.moving.made.code) if start.moving else ""

    def _within_limits(self, start: Date, reader: ScheduleReader) -> Date:
        """Such dates stand for "always" and "never". Where the runs are counted from it, the date is refused."""
        is_early = start.moment.year < FIRST_YEAR
        by_the_clock = self._stated.get("cron", "@once") != "@once"
        if is_early and not (by_the_clock and self._dag.arguments.get("catchup").data is False):
            return start
        reader.guesses.append(f"Took the start, in {start.moment.year}, for the nearest date that dagwhen works with.")
        year, month, day = (FIRST_YEAR, 1, 2) if is_early else (LAST_YEAR, 12, 1)
        return Date(start.moment.replace(year=year, month=month, day=day))

    @property
    def _is_scheduled(self) -> bool:
        return kind_stated(self._stated) is not None

    @property
    def _takes_the_starts_zone(self) -> bool:
        """The plugin's classes have their calendar's."""
        return not self._stated.keys() & OPEN_DAY_KEYS

    def _end(self, dates: DagDates) -> None:
        with self._reading("end") as reader:
            if (end := dates.end(reader)) and end.moment.year <= LAST_YEAR:
                self._stated["end"] = dates.text(end)
                if end.moving:
                    reader.guesses.append(
                        f"Took the end date, {end.moving.made.code}, as of now. It moves at every parse."
                    )

    def _catchup(self) -> None:
        with self._reading("catchup") as reader:
            if (catchup := reader.data(self._dag.arguments.get("catchup"))) is not ABSENT:
                if not isinstance(catchup, int | None):
                    raise Unreadable(f"is {shown(catchup)}, where it should be True or False")
                self._stated["catchup"] = str(bool(catchup)).lower()

    def _ignored_arguments(self, dates: DagDates, on_airflow_2: bool) -> dict[str, str]:
        if self._problems:
            return {}
        ignored = {}
        for name in ("schedule", "schedule_interval"):
            with suppress(Unreadable, InputError, OverflowError):
                if (value := dates.default(name)).data is not ABSENT and not self._is_in_effect(value, on_airflow_2):
                    ignored[name] = printable(repr(value.data) if isinstance(value.data, str | None) else "...")
        in_effect = {"catchup": str(on_airflow_2), **self._deployment.defaults, **self._stated}["catchup"].lower()
        kind = kind_stated(self._stated)
        matters = kind.is_time_based if kind else on_airflow_2
        if isinstance(catchup := dates.default("catchup").data, bool) and catchup != (in_effect == "true"):
            ignored |= {"catchup": str(catchup)} if matters or ignored else {}
        return ignored

    def _is_in_effect(self, schedule: Value, on_airflow_2: bool) -> bool:
        wished, stated = ScheduleReader().schedule(schedule), self._stated
        if not self._is_scheduled:
            at_midnight = bool(
                re.search(r"T00:00(:00)?[Z+-]|^today 00:00 \S+( [-+]\d+[dw])?$", stated.get("start", ""))
            )
            daily = {"every": "1d"} | ({"cron": "@daily"} if at_midnight else {})
            stated = daily if on_airflow_2 else {"cron": "none"}
        return all(_spelt_out(stated.get(key, "")) == _spelt_out(text) for key, text in wished.items())


def _spelt_out(setting: str) -> str:
    return AIRFLOW_PRESETS.get(setting, setting)
