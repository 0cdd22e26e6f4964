"""What has been edited, as one value, and the history of such values."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.tui.explorer.form.draft import Draft


class Lanes(NamedTuple):
    first: Draft
    # Lane B is lane A with these changes. With none, it is A's usual counterpart. None where there is no lane B.
    changes: Mapping[str, str] | None = None
    second: Draft | None = None  # While the form edits lane B.

    @property
    def in_form(self) -> Draft:
        return self.second or self.first

    @property
    def lane(self) -> str | None:
        """The one in the form, where there are two."""
        return None if self.changes is None else "B" if self.second else "A"

    def with_draft(self, draft: Draft) -> Self:
        """In place of the one in the form."""
        if self.second is None:
            return self._replace(first=draft)
        changes = self.changes
        with suppress(InputError):  # It is told when the lanes are loaded.
            before, after = self.first.spec().stated, draft.spec().stated
            changes = {key: after.get(key, "") for key in FIELDS if after.get(key) != before.get(key)}
        return self._replace(changes=changes, second=draft)


class History:
    def __init__(self, lanes: Lanes) -> None:
        self._steps = [lanes]
        self._at = 0
        self._typing: object = None

    @property
    def now(self) -> Lanes:
        return self._steps[self._at]

    def can_step(self, step: int) -> bool:
        return 0 <= self._at + step < len(self._steps)

    def step(self, step: int) -> None:
        """Undo with -1, and redo with 1."""
        self._at += step
        self._typing = None

    def record(self, lanes: Lanes, typing: object = None) -> None:
        """Changes in a row with the same `typing` are one step."""
        if lanes != self.now:
            self._at += typing is None or typing != self._typing
            self._steps[self._at :] = [lanes]
            self._typing = typing

    def amend(self, lanes: Lanes) -> None:
        """For what is no change to the schedule, and so no step."""
        self._steps[self._at] = lanes

    def rewrite(self, change: Callable[[Lanes], Lanes]) -> None:
        self._steps = [change(lanes) for lanes in self._steps]
