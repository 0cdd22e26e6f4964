"""The form's rows, worked out from a draft."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from dagwhen.engine.parsing.schedules import is_switch, parse_switch
from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.fields import Field, Group, Shape
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.wording import editable_text, iso_in
from dagwhen.tui.explorer.form.draft import OFFERED_KINDS, Draft
from dagwhen.tui.flags import flag_of

LANE, KIND, FOLD = "lane", "kind", "fold"
_SEARCHED = ("tz", "exchange", "country", "against")  # Nobody knows these lists by heart.


class FormRow(NamedTuple):
    key: str
    label: str
    text: str
    help: str
    group: Group | None = None
    default: str = ""  # Shown faintly while there is no text.
    choices: Mapping[str, str] | None = None  # Where nothing else will do: what is shown, and the value it stands for.
    listing: Callable[[], Mapping[str, str]] | None = None  # What its list shows, each with words about it.
    meant: Callable[[str], str] | None = None  # The entry in that list that some words name.
    searched: bool = False  # Typing opens its list.
    is_set: bool = False


def rows_of(
    draft: Draft, prediction: Prediction | None, lane: str | None, *, unfolded: bool, kept: set[str]
) -> list[FormRow]:
    """`forecast` is the last good one, which supplies the defaults. A rare field is shown if it is set, or `kept`."""
    values, defaults = _values(draft, prediction), _defaults(draft, prediction)
    fields = draft.fields(prediction.settings.kind.reading if prediction else None)
    fields.sort(key=lambda field: list(Group).index(field.group))
    rare = [field for field in fields if field.rare and field.key not in values and field.key not in kept]
    kinds = {label: kind.help for label, kind in OFFERED_KINDS.items()}
    rows = [_choice(KIND, "Kind", draft.kind.label, "What sort of schedule it is.", Group.WHEN, kinds)]
    if lane:
        lanes = {"A": "The schedule itself", "B": "The one it is compared with"}
        rows.insert(0, _choice(LANE, "Lane", lane, "Which lane the form edits. B is A with your changes.", None, lanes))
    rows += [
        _row(field, printable(values.get(field.key, "")), defaults.get(field.key))
        for field in fields
        if unfolded or field not in rare
    ]
    if rare:
        words = "▾ Fewer settings" if unfolded else f"▸ {counted(len(rare), 'more setting')}"
        rows.append(FormRow(FOLD, words, "", f"{', '.join(field.label for field in rare)}.", choices={}))
    return rows


def _values(draft: Draft, prediction: Prediction | None) -> dict[str, str]:
    values = dict(draft.values)
    if prediction:
        # A DAG file's dates come in full ISO form, which is too long for the row.
        for key, instant in zip(("start", "end"), prediction.settings.restriction[:2], strict=True):
            if instant is not None and key not in draft.edits and values.get(key) == iso_in(instant, prediction.zone):
                values[key] = editable_text(instant, prediction.zone).removesuffix(" 00:00")
    return values


def _defaults(draft: Draft, prediction: Prediction | None) -> dict[str, str]:
    if prediction is None:
        return {"tz": "the calendar's"} if draft.kind.takes("exchange") else {}
    settings = prediction.settings
    defaults = {"tz": settings.zone.name, "catchup": str(settings.restriction.catchup)}
    return defaults | ({"reading": settings.kind.reading.value} if settings.kind.reading else {})


def _choice(key: str, label: str, text: str, help: str, group: Group | None, about: Mapping[str, str]) -> FormRow:
    return FormRow(
        key, label, text, help, group, choices={each: each for each in about}, listing=lambda: about, is_set=True
    )


def _row(field: Field, text: str, default: str | None) -> FormRow:
    row = FormRow(field.key, field.label, text, f"{field.help} ({flag_of(field.key)})", field.group, is_set=bool(text))
    if field.shape is Shape.SWITCH:
        choices, text = {"no": "false", "yes": "true"}, text or default or "false"
        shown = list(choices)[parse_switch(text)] if is_switch(text) else text
        return row._replace(text=shown, choices=choices, listing=lambda: dict.fromkeys(choices, ""))
    names = (lambda: field.choices) if field.choices else field.suggest
    row = row._replace(
        default=default or field.unset, listing=field.described or (names and (lambda: dict.fromkeys(names(), "")))
    )
    if field.choices:
        return row._replace(
            text=text or default or "", default="default", choices={str(each): str(each) for each in field.choices}
        )
    return row._replace(searched=field.key in _SEARCHED, meant=field.meant)
