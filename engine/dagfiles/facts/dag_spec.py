"""Builds one DAG's `ScheduleSpec`: its settings, the assumptions behind them, and what could not be read."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dagwhen.engine.cron.expression import AIRFLOW_PRESETS
from dagwhen.engine.dagfiles.airflow_api.objects import RecordedDag
from dagwhen.engine.dagfiles.airflow_api.schedules import RecordedTimetable
from dagwhen.engine.dagfiles.facts.arguments import (
    CustomTimetableClass,
    FileContext,
    RejectedArgument,
    UnreadableArgument,
    contradicted_assumptions,
    describe_value,
)
from dagwhen.engine.dagfiles.facts.dependencies import DependencyFinder
from dagwhen.engine.dagfiles.facts.ignored_arguments import ignored_dag_arguments
from dagwhen.engine.dagfiles.facts.plain_values import dag_arguments
from dagwhen.engine.dagfiles.facts.schedule_argument import ScheduleReader
from dagwhen.engine.dagfiles.facts.start_and_end import DagDate, DagDates
from dagwhen.engine.dagfiles.version_hints import airflow_2_argument
from dagwhen.engine.errors import InputError
from dagwhen.engine.interpreter.merging import Likelihood
from dagwhen.engine.interpreter.moving_dates import MovingDate
from dagwhen.engine.interpreter.objects import modelled_object
from dagwhen.engine.interpreter.syntax import last_name
from dagwhen.engine.interpreter.values import ABSENT, SourceNode, Value, explain_unknown
from dagwhen.engine.limits import FIRST_YEAR, LAST_YEAR
from dagwhen.engine.settings.dag_facts import Arguments, AssetCondition, DagFacts, TaskGraph, Unresolvable
from dagwhen.engine.settings.kinds import kind_stated
from dagwhen.engine.settings.kinds.business_calendar import OPEN_DAY_KEYS
from dagwhen.engine.settings.kinds.periodic import FixedPeriodKind
from dagwhen.engine.settings.spec import CUSTOM_CLASS, SCHEDULE, WHOLE_FILE, ImportProblem, ScheduleSpec, SettingNote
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


def _deduplicated(notes: list[SettingNote]) -> tuple[SettingNote, ...]:
    """An assumption behind several settings gets no key, so that overriding one of them does not remove it."""
    keys: dict[str, str] = {}
    for key, text in notes:
        keys[text] = key if keys.get(text, key) == key else ""
    return tuple(SettingNote(key, printable(text)) for text, key in keys.items())


def dag_call_site(dag: RecordedDag) -> SourceNode:
    """Where the DAG is created. If a factory in another file does that, it is the call to the factory in this file."""
    if not dag.at.file.endswith(".py"):
        return dag.at
    own = [each for each in (dag.at, *reversed(dag.callers)) if each.file == dag.file]
    outside_init = (
        each for each in own if not isinstance(each.node, ast.Call) or last_name(each.node.func) != "__init__"
    )
    return next(outside_init, dag.at)


class DagSpecBuilder:
    def __init__(self, dag: RecordedDag, context: FileContext) -> None:
        self._dag = dag
        self._context = context
        self._deployment = context.deployment
        self._contradicted = contradicted_assumptions(dag.conditions)
        self._stated: dict[str, str] = {}
        self._assumptions: list[SettingNote] = []
        self._problems: list[SettingNote] = []
        self._location = context.location(dag_call_site(dag))
        self._moving_start = self._airflow_2_hint = self._assets_code = ""
        self._start_lag = 0
        self._asset_condition: AssetCondition | None = None

    def build(self, task_graph: TaskGraph, failure: str) -> ScheduleSpec:
        """`failure` is the error that stops Airflow from importing the file, if any."""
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
        arguments = dag_arguments(self._dag)
        self._max_active_runs(arguments.get("max_active_runs"))
        if kind and not kind.is_time_based:
            del self._problems[settled:]  # The dates do not matter for a schedule that is not time-based.
            self._moving_start = ""
        elif self._version_is_assumed():
            self._assumptions.append(SettingNote("airflow", self._airflow_3_assumption()))
        failure = failure or self._dag.rejection or self._forbidden_runs(arguments)
        if failure and not any(isinstance(each, ImportProblem) for each in self._problems):
            self._problems.insert(0, ImportProblem(SCHEDULE, printable(f"Airflow cannot import the file: {failure}.")))
        for key, text in self._deployment.assumptions.items():
            if key not in self._stated and (kind or FixedPeriodKind).accepts(key):
                self._assumptions.append(SettingNote(key, text))
        dependencies = DependencyFinder(self._dag, dates, self._context, task_graph)
        facts = DagFacts(
            self._location,
            self._context.location(self._dag.at),
            self._dag.argument_names,
            moving_start=self._moving_start,
            longest_start_lag=self._start_lag,
            airflow_2_hint=self._airflow_2_hint,
            airflow_3_hint=printable(self._context.imports.airflow_3),
            assets=self._asset_condition.names if self._asset_condition else (),
            asset_condition=self._asset_condition,
            assets_code=self._assets_code,
            ignored_arguments=self._ignored_arguments(dates, on_airflow_2)
            | ignored_dag_arguments(self._dag, arguments, self._deployment),
            default_start=dates.fixed(dates.default("start_date")),
            task_dates=dates.of_every_task(),
            sensors=dependencies.sensors(),
            triggers=dependencies.triggers(),
            outlets=dependencies.outlets(),
            markers=dependencies.markers(),
            arguments=arguments,
            task_graph=task_graph,
        )
        return ScheduleSpec(
            self._stated,
            name,
            facts.location.file,
            facts.location.line,
            self._deployment.defaults,
            assumptions=_deduplicated(self._assumptions),
            problems=tuple(self._problems),
            dag=facts,
        )

    @contextmanager
    def _reading_setting(self, key: str) -> Iterator[ScheduleReader]:
        reader = ScheduleReader(self._contradicted)
        try:
            yield reader
        except UnreadableArgument as error:
            setting = CUSTOM_CLASS if isinstance(error, CustomTimetableClass) else key
            note = ImportProblem if isinstance(error, RejectedArgument) else SettingNote
            full_stop = "" if str(error).endswith("?") else "."
            self._problems.append(note(setting, printable(f"{_NOUNS[key]} {error}{full_stop}")))
        except (OverflowError, ValueError) as error:
            self._problems.append(
                SettingNote(key, printable(f"{_NOUNS[key]} cannot be read: {str(error).rstrip('.')}."))
            )
        else:
            self._assumptions += [SettingNote(key, str(assumption)) for assumption in reader.assumptions]

    def _conditions(self) -> None:
        for each in self._dag.conditions:
            created = [f"Took this DAG to be made, which depends on {each.at}."]
            self._assumptions += [
                SettingNote("", str(text))
                for text in (each.assumptions if each.likelihood is Likelihood.LIKELY else created)
            ]
        self._assumptions += [SettingNote("", str(assumption)) for assumption in self._dag.assumptions]

    def _name(self) -> str:
        value, location, reader = self._dag.arguments.get("dag_id"), self._location, ScheduleReader(self._contradicted)
        try:
            name, why = reader.data(value), explain_unknown(value)
        except UnreadableArgument as error:
            name, why = None, explain_unknown(value) if not value.known else str(error).partition(": ")[2]
        if not isinstance(name, str):
            self._assumptions.append(SettingNote("", f"Named it for its file and line, since {why}."))
            return printable(f"{location.file.stem}@{location.line}")
        self._assumptions += [SettingNote("", str(assumption)) for assumption in reader.assumptions]
        with self._reading_setting(WHOLE_FILE):
            if not re.fullmatch(r"[\w.-]{1,250}", name):
                raise reader.rejected(f"the id {quoted(name)} may have only letters, digits, '-', '.' and '_'")
        return printable(name[:250] or location.file.stem)

    def _version(self) -> None:
        release, imports, arguments = self._deployment.release, self._context.imports, self._dag.arguments
        dates = DagDates(self._dag, "UTC", on_airflow_2=False)
        starts = [
            each.data for each in (arguments.get("start_date"), dates.default("start_date")) if not each.assumptions
        ]
        uses_days_ago = any(isinstance(each, MovingDate) and "days_ago(" in each.read_at.code for each in starts)
        airflow_2_evidence = (
            airflow_2_argument(self._dag)
            or ("" if imports.airflow_3 else imports.airflow_2)
            or "days_ago" * uses_days_ago
        )
        # Airflow ignores it in default_args, but it shows which release the file was written for.
        hint = dates.default("schedule_interval")
        if not (release or airflow_2_evidence or imports.airflow_3) and hint.known and hint.data is not ABSENT:
            airflow_2_evidence = "schedule_interval"
        self._airflow_2_hint = printable(airflow_2_evidence or imports.airflow_2)
        if release:
            self._stated["airflow"] = release.text
        elif airflow_2_evidence:
            self._stated["airflow"] = "2"
            self._assumptions.append(
                SettingNote("airflow", f"Took it for Airflow 2, since Airflow 3 has no {airflow_2_evidence}.")
            )

    def _version_is_assumed(self) -> bool:
        """Whether the file is valid in both Airflow 2 and 3, and they would schedule it differently."""
        if (
            "airflow" in self._stated
            or self._context.imports.airflow_3
            or any(key in (SCHEDULE, CUSTOM_CLASS) for key, _ in self._problems)
        ):
            return False
        schedule, settled = self._dag.arguments.entries.get("schedule"), {*self._stated, *self._deployment.defaults}
        return not (
            schedule
            and "catchup" in settled
            and ("reading" in settled or isinstance(modelled_object(schedule), RecordedTimetable))
        )

    def _airflow_3_assumption(self) -> str:
        other = "reads a bare schedule as intervals and catches up by default"
        if "schedule" not in self._dag.argument_names:
            other = "runs a DAG with no schedule daily"
        return f"Took it for Airflow 3, though it would also load in Airflow 2, which {other}."

    def _schedule(self) -> None:
        dag, arguments = self._dag, self._dag.arguments
        given = [name for name in _SCHEDULE_ARGUMENTS if name in arguments.entries]
        if "timetable" in given and len(given) > 1:
            given = [name for name in given if arguments.entries[name].data is not None] or given[:1]
        with self._reading_setting(SCHEDULE) as reader:
            uncertainties = (each.problem.format(each.at) for each in dag.conditions if each.problem)
            if problem := dag.problem or next(uncertainties, "") or ("" if dag.registered else _NOT_FOUND):
                raise UnreadableArgument(f"cannot be resolved: {problem}")
            if len(given) > 1:
                raise reader.rejected(f"it has both {given[0]}= and {given[1]}=")
            for name in given or _SCHEDULE_ARGUMENTS:
                if reader.data(value := arguments.get(name)) is not ABSENT:
                    self._stated |= reader.schedule(value)
            self._asset_condition, self._assets_code = reader.asset_condition, reader.assets_code

    def _start(self, dates: DagDates, on_airflow_2: bool) -> None:
        with self._reading_setting("start") as reader:
            start, release = dates.start(reader), self._deployment.release
            # Releases before 2.8, which are given the rules of 2.8, did not reject this.
            if on_airflow_2 and dates.has_no_start and self._is_scheduled and not (release and release.caveat):
                raise reader.rejected("Airflow 2 needs one in the DAG or its default_args")
            catches_up = self._dag.arguments.get("catchup").data is True
            if not on_airflow_2 and dates.has_no_start and self._is_scheduled and catches_up:
                raise reader.rejected("catchup=True needs one in the DAG or its default_args")
            if dates.zone and self._uses_start_date_zone:
                self._stated.setdefault("tz", zone_name(dates.zone))
            if start and not FIRST_YEAR <= start.moment.year <= LAST_YEAR:
                start = self._within_limits(start, reader)
            if start:
                self._stated["start"] = dates.text(start)
                self._moving_start = printable(start.moving.read_at.code) if start.moving else ""
                self._start_lag = dates.longest_lag(start) if start.moving else 0

    def _within_limits(self, start: DagDate, reader: ScheduleReader) -> DagDate:
        """Extreme dates mean "always" or "never". One is kept, and rejected later, if runs are counted from it."""
        is_early = start.moment.year < FIRST_YEAR
        is_cron = self._stated.get("cron", "@once") != "@once"
        if is_early and not (is_cron and self._dag.arguments.get("catchup").data is False):
            return start
        reader.assumptions.append(
            f"Took the start, in {start.moment.year}, for the nearest date that dagwhen works with."
        )
        year, month, day = (FIRST_YEAR, 1, 2) if is_early else (LAST_YEAR, 12, 1)
        return DagDate(start.moment.replace(year=year, month=month, day=day))

    @property
    def _is_scheduled(self) -> bool:
        return kind_stated(self._stated) is not None

    @property
    def _uses_start_date_zone(self) -> bool:
        """The plugin's timetables use their calendar's zone instead."""
        return not self._stated.keys() & OPEN_DAY_KEYS

    def _end(self, dates: DagDates) -> None:
        with self._reading_setting("end") as reader:
            if (end := dates.end(reader)) and end.moment.year <= LAST_YEAR:
                self._stated["end"] = dates.text(end)
                if end.moving:
                    reader.assumptions.append(
                        f"Took the end date, {end.moving.read_at.code}, as of now. It moves at every parse."
                    )

    def _catchup(self) -> None:
        with self._reading_setting("catchup") as reader:
            if (catchup := reader.data(self._dag.arguments.get("catchup"))) is not ABSENT:
                if not isinstance(catchup, int | None):
                    raise UnreadableArgument(f"is {describe_value(catchup)}, where it should be True or False")
                self._stated["catchup"] = str(bool(catchup)).lower()

    def _forbidden_runs(self, arguments: Arguments) -> str:
        """Airflow rejects allowed_run_types that leave out the runs which the schedule makes."""
        if (given := arguments.get("allowed_run_types")) is None:
            return ""
        cron = self._stated.get("cron") if self._is_scheduled else "none"
        allowed = given if isinstance(given, tuple) else (given,)
        if not allowed or not all(isinstance(each, str) for each in allowed) or cron == "@partitioned":
            return ""
        needed = {"none": "manual", "@assets": "asset_triggered"}.get(cron or "", "scheduled")
        is_certain = not self._problems and arguments.assumed.isdisjoint({"allowed_run_types", "schedule"})
        return f"with this schedule, allowed_run_types must include {needed}" * (is_certain and needed not in allowed)

    def _max_active_runs(self, value: object) -> None:
        if type(value) is int and 0 < value < 10**9:
            self._stated["max_active_runs"] = str(value)
        elif value is Unresolvable.VALUE and "max_active_runs" in self._dag.argument_names:
            self._assumptions.append(
                SettingNote("max_active_runs", "Took the default for max_active_runs, which is not known.")
            )

    def _ignored_arguments(self, dates: DagDates, on_airflow_2: bool) -> dict[str, str]:
        if self._problems:
            return {}
        ignored = {}
        for name in ("schedule", "schedule_interval"):
            with suppress(UnreadableArgument, InputError, OverflowError):
                if (value := dates.default(name)).data is not ABSENT and not self._is_in_effect(value, on_airflow_2):
                    ignored[name] = printable(repr(value.data) if isinstance(value.data, str | None) else "...")
        in_effect = {"catchup": str(on_airflow_2), **self._deployment.defaults, **self._stated}["catchup"].lower()
        kind = kind_stated(self._stated)
        matters = kind.is_time_based if kind else on_airflow_2
        if isinstance(catchup := dates.default("catchup").data, bool) and catchup != (in_effect == "true"):
            ignored |= {"catchup": str(catchup)} if matters or ignored else {}
        return ignored

    def _is_in_effect(self, schedule: Value, on_airflow_2: bool) -> bool:
        requested, stated = ScheduleReader().schedule(schedule), self._stated
        if not self._is_scheduled:
            at_midnight = bool(
                re.search(r"T00:00(:00)?[Z+-]|^today 00:00 \S+( [-+]\d+[dw])?$", stated.get("start", ""))
            )
            daily = {"every": "1d"} | ({"cron": "@daily"} if at_midnight else {})
            stated = daily if on_airflow_2 else {"cron": "none"}
        return all(_expand_preset(stated.get(key, "")) == _expand_preset(text) for key, text in requested.items())


def _expand_preset(setting: str) -> str:
    return AIRFLOW_PRESETS.get(setting, setting)
