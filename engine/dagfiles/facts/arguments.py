"""Reads an argument's value if it is known, and collects the assumptions that it depends on."""

import datetime as dt
import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.version_hints import VersionSpecificImports
from dagwhen.engine.interpreter.interpreter import Interpreter
from dagwhen.engine.interpreter.merging import BranchCondition, Likelihood
from dagwhen.engine.interpreter.moving_dates import MovingDate
from dagwhen.engine.interpreter.objects import EnumMember
from dagwhen.engine.interpreter.values import Assumption, SourceNode, Unknown, Value, explain_unknown
from dagwhen.engine.releases import NEWEST, Release
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.text import quoted


class UnreadableArgument(Exception):
    """Its message continues a sentence that starts with the argument's name."""


class RejectedArgument(UnreadableArgument):
    """Airflow would raise an error for it."""


class CustomTimetableClass(UnreadableArgument):
    """The schedule is a timetable of a class that is not Airflow's."""


def describe_value(data: object) -> str:
    """A value for a message. Containers are not printed, since they may be huge or contain themselves."""
    if isinstance(data, str):
        return quoted(data)
    small = isinstance(data, float | dt.date | None) or (isinstance(data, int) and abs(data) < 10**18)
    return f"{data!s:.60}" if small else "a value of this kind"


class ArgumentReader:
    """Reads the values for one setting. It raises UnreadableArgument for any that is unknown."""

    def __init__(self, contradicted_assumptions: Collection[Assumption] = ()) -> None:
        """`contradicted_assumptions` must be false for the code to have reached the call."""
        self._contradicted = contradicted_assumptions
        self.assumptions: list[Assumption | str] = []

    def data(self, value: Value) -> Any:
        if isinstance(value.data, Unknown) and value.data.fails:
            raise RejectedArgument(f"is one that Airflow would reject: {explain_unknown(value)}")
        if not value.known:
            raise UnreadableArgument(f"cannot be resolved: {explain_unknown(value)}")
        if wrong := next((each for each in value.assumptions if each in self._contradicted), None):
            raise UnreadableArgument(f"cannot be resolved: it depends on {wrong.at}")
        self.assumptions += value.assumptions
        return (
            self.data(value.data.value) if isinstance(value.data, EnumMember) and value.data.cls.mixin else value.data
        )

    def fixed(self, value: Value) -> Any:
        if isinstance(value.data, MovingDate):
            raise UnreadableArgument(
                f"cannot be resolved: {value.data.read_at.code} depends on when the file is parsed"
            )
        return self.data(value)

    def rejected(self, why: str) -> UnreadableArgument:
        """The error for a value that Airflow rejects. If the value was assumed, the assumption is blamed instead."""
        if assumption := next((each for each in self.assumptions if isinstance(each, Assumption)), None):
            return UnreadableArgument(
                f"cannot be resolved: it depends on {assumption.at}, and without it {why.rstrip('.')}"
            )
        return RejectedArgument(f"is one that Airflow would reject: {why.rstrip('.')}")


@dataclass(eq=False)
class FileContext:
    """What is known about a DAG file after it has been followed."""

    file: Path  # As the user spelt it.
    absolute: str
    deployment: Deployment
    imports: VersionSpecificImports
    at_task_time: Callable[[], AbstractContextManager[Interpreter]]  # An interpreter for following what a task calls.
    patches: tuple[str, ...] = ()  # The attributes of Airflow that it assigns to.

    @property
    def certain_release(self) -> Release | None:
        """None if neither the project nor the file's imports show whether it is for Airflow 2 or 3."""
        by_imports = NEWEST if self.imports.airflow_3 else Release.parse("2") if self.imports.airflow_2 else None
        return self.deployment.release or by_imports

    def path(self, absolute: str) -> Path:
        """The path, relative if the DAG file's path is relative."""
        if absolute == self.absolute:
            return self.file
        return Path(absolute if self.file.is_absolute() else os.path.relpath(absolute))

    def location(self, source_node: SourceNode) -> Location:
        return Location(self.path(source_node.file), source_node.line, source_node.last_line)


def contradicted_assumptions(conditions: list[BranchCondition]) -> set[Assumption]:
    """The assumptions that must be false for these conditions to hold."""
    return {
        assumption for each in conditions if each.likelihood is Likelihood.UNLIKELY for assumption in each.assumptions
    }
