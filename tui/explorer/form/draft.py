"""What has been typed into the form, valid or not. Nothing typed is lost when the kind changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from dagwhen.engine.errors import InputError
from dagwhen.engine.settings.fields import COMMON_FIELDS, Field
from dagwhen.engine.settings.kinds import FIELDS, KIND_KEYS, KINDS
from dagwhen.engine.settings.kinds.cron import CronKind
from dagwhen.engine.settings.kinds.kind import Kind
from dagwhen.engine.settings.kinds.named import NamedKind
from dagwhen.engine.settings.kinds.period import PeriodKind
from dagwhen.engine.settings.kinds.trading import TradingKind
from dagwhen.engine.settings.reading import Reading, asks_for_a_trigger, reading_stated
from dagwhen.engine.settings.source import SCHEDULE, Source
from dagwhen.engine.text import listed
from dagwhen.engine.times.zones import UTC, Zone

_IN_ORDER: list[type[Kind]] = [CronKind, PeriodKind, TradingKind, *sorted(KINDS, key=lambda kind: not kind.fields)]
OFFERED_KINDS = {kind.label: kind for kind in _IN_ORDER if kind.starter}


@dataclass(frozen=True)
class Draft:
    opened: Source
    kind: type[Kind]
    edits: Mapping[str, str] = field(default_factory=dict)
    kind_chosen: bool = False

    @classmethod
    def of(cls, spec: Source) -> Self:
        if spec.kind is None and any(problem.key == SCHEDULE for problem in spec.problems):
            return cls(spec, CronKind)
        return cls(spec, spec.kind_or_default)

    def towards(self, other: "Draft") -> Self:
        """With the edits that make it say what the other does."""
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
        """The lists of days that it names."""
        if not (texts := [text for key, text in self.values.items() if FIELDS[key].takes_files]):
            return []
        from dagwhen.engine.readers.holidays import holiday_files

        return [file for text in texts for file in holiday_files(text)]

    @cached_property
    def values(self) -> Mapping[str, str]:
        values = {**self.opened.aside, **self.opened.stated}
        if self.opened.kind and issubclass(self.opened.kind, NamedKind):
            del values["cron"]  # It holds "@once" or the like, which the kind stands for here.
        return {key: text for key, text in {**values, **self.edits}.items() if text.strip()}

    def fields(self, reading: Reading | None = None) -> list[Field]:
        """Those to show. `reading` is the default one, for where none is stated."""
        values = self.values
        reading = reading_stated(values) or (None if asks_for_a_trigger(values) else reading)
        return [each for each in (*self.kind.fields, *COMMON_FIELDS) if self.kind.takes(each.key, reading)]

    def with_value(self, key: str, text: str) -> Self:
        return replace(self, edits={**self.edits, key: text})

    def with_kind(self, kind: type[Kind], zone: Zone | None) -> Self:
        """`zone` is the one in force, which stays though it came with the old kind's calendar."""
        if kind is self.kind:
            return self
        draft = replace(self, kind=kind, kind_chosen=True)
        if zone and zone is not UTC and "tz" not in self.values:
            draft = draft.with_value("tz", zone.name)
        for key, text in kind.starter.items() if kind.fields else ():
            alike = next((each.named_by for each in KINDS if key in each.named_by and each.fields), (key,))
            if self.values.keys().isdisjoint(alike):
                draft = draft.with_value(key, text)
        return draft

    def over(self, spec: Source) -> "Draft":
        """The same edits on a file that has been read again."""
        kind = self.kind if self.kind_chosen else Draft.of(spec).kind
        return replace(self, opened=spec, kind=kind)

    @property
    def _kind_keys(self) -> list[str]:
        return [field.key for field in self.kind.fields if field.key in self.kind.named_by]

    @property
    def _names_its_kind(self) -> bool:
        return any(key in self.values for key in self._kind_keys)

    def spec(self) -> Source:
        values, edits = self.values, dict(self.edits)
        reshaped = self.kind_chosen or any(key in edits for key in self._kind_keys)
        if not reshaped:
            return self.opened.changed({key: text.strip() for key, text in edits.items()}, lenient=True)
        if self._kind_keys and not self._names_its_kind:
            labels = listed((FIELDS[key].label for key in self._kind_keys), "or")
            raise InputError(f"Fill in {labels}.", self._kind_keys[0])
        stated = {each.key: values[each.key] for each in self.fields() if each.key in values}
        if issubclass(self.kind, NamedKind):
            stated["cron"] = self.kind.starter.get("cron") or self.opened.stated["cron"]
        edits = {key: text for key, text in edits.items() if key not in KIND_KEYS}
        changed = self.opened.changed(edits | {key: stated[key] for key in KIND_KEYS if key in stated})
        return replace(changed, stated=stated, aside={key: text for key, text in values.items() if key not in stated})
