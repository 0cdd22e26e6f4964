"""Taking an argument's value only where it is known, and keeping what was guessed on the way."""

import datetime as dt
import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dagwhen.engine.dagfiles.deployment import Deployment
from dagwhen.engine.dagfiles.version_hints import Imports
from dagwhen.engine.interpreter.host import Machine
from dagwhen.engine.interpreter.merging import Choice, Odds
from dagwhen.engine.interpreter.moving_dates import Moving
from dagwhen.engine.interpreter.objects import Member
from dagwhen.engine.interpreter.values import Guess, Spot, Unknown, Value, reason
from dagwhen.engine.settings.dag_facts import Location
from dagwhen.engine.text import quoted


class Unreadable(Exception):
    """The end of a sentence that starts with what cannot be read."""


class OwnClass(Unreadable):
    """The schedule is a timetable of a class that is not Airflow's."""


def shown(data: object) -> str:
    """For a message. A container is only named, since it may be vast or hold itself."""
    if isinstance(data, str):
        return quoted(data)
    small = isinstance(data, float | dt.date | None) or (isinstance(data, int) and abs(data) < 10**18)
    return f"{data!s:.60}" if small else "a value of this kind"


class ArgumentReader:
    def __init__(self, ruled_out: Collection[Guess] = ()) -> None:
        """`ruled_out` are the guesses that must be wrong for the code to have come this way."""
        self._ruled_out = ruled_out
        self.guesses: list[Guess | str] = []

    def data(self, value: Value) -> Any:
        if isinstance(value.data, Unknown) and value.data.fails:
            raise Unreadable(f"is one that Airflow would reject: {reason(value)}")
        if not value.known:
            raise Unreadable(f"cannot be resolved: {reason(value)}")
        if wrong := next((each for each in value.guesses if each in self._ruled_out), None):
            raise Unreadable(f"cannot be resolved: it depends on {wrong.spot}")
        self.guesses += value.guesses
        return self.data(value.data.value) if isinstance(value.data, Member) and value.data.cls.mixin else value.data

    def fixed(self, value: Value) -> Any:
        if isinstance(value.data, Moving):
            raise Unreadable(f"cannot be resolved: {value.data.made.code} depends on when the file is parsed")
        return self.data(value)

    def rejected(self, why: str) -> Unreadable:
        """A value that rests on a guess says more about the guess than about the DAG."""
        if guess := next((each for each in self.guesses if isinstance(each, Guess)), None):
            return Unreadable(f"cannot be resolved: it depends on {guess.spot}, and without it {why.rstrip('.')}")
        return Unreadable(f"is one that Airflow would reject: {why.rstrip('.')}")


@dataclass(eq=False)
class FileContext:
    file: Path  # As it was opened.
    absolute: str
    deployment: Deployment
    imports: Imports
    afterwards: Callable[[], AbstractContextManager[Machine]]  # For following what a task calls.

    def path(self, absolute: str) -> Path:
        """Spelt as the DAG file's is."""
        if absolute == self.absolute:
            return self.file
        return Path(absolute if self.file.is_absolute() else os.path.relpath(absolute))

    def site(self, spot: Spot) -> Location:
        return Location(self.path(spot.file), spot.line, spot.last_line)


def ruled_out(conditions: list[Choice]) -> set[Guess]:
    """The guesses that must be wrong for these to hold."""
    return {guess for each in conditions if each.odds is Odds.UNLIKELY for guess in each.guesses}
