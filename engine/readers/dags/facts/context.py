"""What is known of a DAG file once it has been followed."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from dagwhen.engine.readers.dags.deployment import Deployment
from dagwhen.engine.readers.dags.facts.signs import Imports
from dagwhen.engine.readers.dags.python.choices import Choice, Odds
from dagwhen.engine.readers.dags.python.machine import Machine
from dagwhen.engine.readers.dags.python.values import Guess, Spot
from dagwhen.engine.settings.dag_facts import Site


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

    def site(self, spot: Spot) -> Site:
        return Site(self.path(spot.file), spot.line, spot.last_line)


def ruled_out(conditions: list[Choice]) -> set[Guess]:
    """The guesses that must be wrong for these to hold."""
    return {guess for each in conditions if each.odds is Odds.UNLIKELY for guess in each.guesses}
