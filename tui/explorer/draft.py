"""What has been typed into the form, valid or not, for each side of a comparison, and its undo stack."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from dagwhen.engine.calendars.holiday_setting import holiday_files
from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.fields import COMMON_FIELDS, Reading, SettingField, asks_for_a_trigger, reading_stated
from dagwhen.engine.settings.kinds import FIELDS, KIND_KEYS, KINDS, check_typed_values
from dagwhen.engine.settings.kinds.base import ScheduleKind
from dagwhen.engine.settings.kinds.business_calendar import BusinessDayKind
from dagwhen.engine.settings.kinds.periodic import CronKind, FixedPeriodKind
from dagwhen.engine.settings.spec import SCHEDULE, ScheduleSpec
from dagwhen.engine.text import listed
from dagwhen.engine.times.zones import UTC, Zone

_IN_ORDER: list[type[ScheduleKind]] = [
    CronKind,
    FixedPeriodKind,
    BusinessDayKind,
    *sorted(KINDS, key=lambda kind: not kind.fields),
]
OFFERED_KINDS = {kind.label: kind for kind in _IN_ORDER if kind.initial_values}


@dataclass(frozen=True)
class Draft:
    opened: ScheduleSpec
    kind: type[ScheduleKind]
    edits: Mapping[str, str] = field(default_factory=dict)
    kind_chosen: bool = False

    @classmethod
    def of(cls, spec: ScheduleSpec) -> Self:
        if spec.kind is None and any(problem.key == SCHEDULE for problem in spec.problems):
            return cls(spec, CronKind)
        return cls(spec, spec.kind_or_default)

    def edited_to_match(self, other: "Draft") -> Self:
        """This draft, with the edits that give it the other's values."""
        ours, theirs = self.values, other.values
        edits = {key: theirs.get(key, "") for key in FIELDS if theirs.get(key) != ours.get(key)}
        return replace(self, kind=other.kind, edits=edits, kind_chosen=other.kind is not self.kind)

    @cached_property
    def is_edited(self) -> bool:
        try:
            return self.spec().stated != self.opened.stated
        except InputError:
            return True

    @property
    def files(self) -> list[Path]:
        """The holiday files that its settings name."""
        if not (texts := [text for key, text in self.values.items() if FIELDS[key].accepts_files]):
            return []
        return [file for text in texts for file in holiday_files(text)]

    @cached_property
    def values(self) -> Mapping[str, str]:
        values = {**self.opened.inactive, **self.opened.stated}
        if self.opened.kind and self.opened.kind.is_preset:
            del values["cron"]  # It holds a name such as "@once", which the form shows as the kind.
        return {key: text for key, text in {**values, **self.edits}.items() if text.strip()}

    def fields(self, reading: Reading | None = None) -> list[SettingField]:
        """The fields to show. `reading` is the default reading, used if none is set."""
        values = self.values
        reading = reading_stated(values) or (None if asks_for_a_trigger(values) else reading)
        return [each for each in (*self.kind.fields, *COMMON_FIELDS) if self.kind.accepts(each.key, reading)]

    def with_value(self, key: str, text: str) -> Self:
        return replace(self, edits={**self.edits, key: text})

    def with_kind(self, kind: type[ScheduleKind], zone: Zone | None) -> Self:
        """Change the kind. The current `zone` is kept, even if it came from the old kind's calendar."""
        if kind is self.kind:
            return self
        draft = replace(self, kind=kind, kind_chosen=True)
        if zone and zone is not UTC and "tz" not in self.values:
            draft = draft.with_value("tz", zone.name)
        for key, text in kind.initial_values.items() if kind.fields else ():
            alike = next(
                (each.identifying_keys for each in KINDS if key in each.identifying_keys and each.fields), (key,)
            )
            if self.values.keys().isdisjoint(alike):
                draft = draft.with_value(key, text)
        return draft

    def on_top_of(self, spec: ScheduleSpec) -> "Draft":
        """The same edits, applied to a schedule that has been reloaded."""
        kind = self.kind if self.kind_chosen else Draft.of(spec).kind
        return replace(self, opened=spec, kind=kind)

    @property
    def _kind_keys(self) -> list[str]:
        return [field.key for field in self.kind.fields if field.key in self.kind.identifying_keys]

    @property
    def _names_its_kind(self) -> bool:
        return any(key in self.values for key in self._kind_keys)

    def spec(self) -> ScheduleSpec:
        values, edits = self.values, dict(self.edits)
        typed = {key: text for key, text in edits.items() if text != self.opened.stated.get(key)}
        check_typed_values({key: text for key, text in typed.items() if self.kind.accepts(key)})
        reshaped = self.kind_chosen or any(key in edits for key in self._kind_keys)
        if not reshaped:
            return self.opened.changed({key: text.strip() for key, text in edits.items()}, lenient=True)
        if self._kind_keys and not self._names_its_kind:
            labels = listed((FIELDS[key].label for key in self._kind_keys), "or")
            raise InputError(f"Fill in {labels}.", self._kind_keys[0])
        stated = {each.key: values[each.key] for each in self.fields() if each.key in values}
        if self.kind.is_preset:
            stated["cron"] = self.kind.initial_values.get("cron") or self.opened.stated["cron"]
        edits = {key: text for key, text in edits.items() if key not in KIND_KEYS}
        changed = self.opened.changed(edits | {key: stated[key] for key in KIND_KEYS if key in stated})
        return replace(
            changed, stated=stated, inactive={key: text for key, text in values.items() if key not in stated}
        )


class EditState(NamedTuple):
    first: Draft
    # Side B is side A with these changes. Empty means A's default counterpart, and None means no comparison.
    changes: Mapping[str, str] | None = None
    second: Draft | None = None  # Set while the form edits side B.

    @property
    def in_form(self) -> Draft:
        return self.second or self.first

    @property
    def side(self) -> str | None:
        """The side that the form edits, or None if there is no comparison."""
        return None if self.changes is None else "B" if self.second else "A"

    def with_draft(self, draft: Draft) -> Self:
        """Replace the draft that the form edits."""
        if self.second is None:
            return self._replace(first=draft)
        changes = self.changes
        with suppress(InputError):  # The error is reported when the state is loaded.
            before, after = self.first.spec().stated, draft.spec().stated
            changes = {key: after.get(key, "") for key in FIELDS if after.get(key) != before.get(key)}
        return self._replace(changes=changes, second=draft)


class UndoStack:
    def __init__(self, state: EditState) -> None:
        self._steps = [state]
        self._at = 0
        self._typing: object = None

    @property
    def current(self) -> EditState:
        return self._steps[self._at]

    def can_step(self, step: int) -> bool:
        return 0 <= self._at + step < len(self._steps)

    def step(self, step: int) -> None:
        """Undo with -1, and redo with 1."""
        self._at += step
        self._typing = None

    def record(self, state: EditState, typing: object = None) -> None:
        """Add an undo step. Consecutive changes with the same `typing` token are merged into one."""
        if state != self.current:
            self._at += typing is None or typing != self._typing
            self._steps[self._at :] = [state]
            self._typing = typing

    def amend(self, state: EditState) -> None:
        """Replace the current state without adding an undo step."""
        self._steps[self._at] = state

    def rewrite(self, change: Callable[[EditState], EditState]) -> None:
        self._steps = [change(state) for state in self._steps]
