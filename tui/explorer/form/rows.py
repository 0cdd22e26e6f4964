"""The form's rows, worked out from a draft."""

from typing import NamedTuple

from dagwhen.engine.forecast import Forecast
from dagwhen.engine.parsing.schedules import is_switch, parse_switch
from dagwhen.engine.settings.fields import Field, Shape
from dagwhen.engine.text import printable
from dagwhen.engine.times.wording import editable_text, iso_in
from dagwhen.tui.explorer.form.draft import OFFERED_KINDS, Draft
from dagwhen.tui.flags import flag_of

LANE, KIND = "lane", "kind"


class Row(NamedTuple):
    key: str
    label: str
    text: str
    hint: str
    default: str = ""  # Shown faintly while there is no text.
    options: dict[str, str] | None = None  # For a choice: what is shown, and the value that it stands for.


def rows_of(draft: Draft, forecast: Forecast | None, lane: str | None) -> list[Row]:
    """`forecast` is the last good one, which supplies the defaults."""
    defaults: dict[str, str] = {}
    if forecast:
        settings = forecast.settings
        defaults |= {"tz": settings.zone.name, "catchup": str(settings.restriction.catchup)}
        defaults |= {"reading": settings.kind.reading.value} if settings.kind.reading else {}
    rows = [
        Row(
            KIND,
            "Kind",
            draft.kind.label,
            "← and → change a choice.",
            options={label: label for label in OFFERED_KINDS},
        )
    ]
    if lane:
        hint = "Which lane the form edits. B is A with your changes."
        rows.insert(0, Row(LANE, "Lane", lane, hint, options={"A": "A", "B": "B"}))
    values, fields = draft.values, draft.fields(forecast.settings.kind.reading if forecast else None)
    if forecast:
        # A DAG file's dates come in full ISO form, which is too long for the row.
        for key, instant in zip(("start", "end"), forecast.settings.restriction[:2], strict=True):
            if instant is not None and key not in draft.edits and values.get(key) == iso_in(instant, forecast.zone):
                values[key] = editable_text(instant, forecast.zone).removesuffix(" 00:00")
    return rows + [_row(field, printable(values.get(field.key, "")), defaults.get(field.key)) for field in fields]


def _row(field: Field, text: str, default: str | None) -> Row:
    hint = f"{flag_of(field.key)}: {field.help}"
    if field.shape is Shape.SWITCH:
        words = ("desk", "builtin") if field.key == "builtin_bounds" else ("off", "on")
        text = text or default or "false"
        shown = words[parse_switch(text)] if is_switch(text) else text
        return Row(field.key, field.label, shown, hint, options=dict(zip(words, ("false", "true"), strict=True)))
    if field.choices:
        options = {choice: str(choice) for choice in field.choices}
        return Row(field.key, field.label, text or default or field.choices[0], hint, options=options)
    return Row(field.key, field.label, text, hint, default or field.unset)
