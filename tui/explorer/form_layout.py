"""Works out the form's rows from a draft, and lays them out as lines of text."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len

from dagwhen.engine.prediction import Prediction
from dagwhen.engine.settings.as_text import flag_of
from dagwhen.engine.settings.fields import FieldGroup, FieldType, SettingField, is_switch, parse_switch
from dagwhen.engine.text import counted, printable
from dagwhen.engine.times.formatting import editable_text, iso_in
from dagwhen.tui.explorer.draft import OFFERED_KINDS, Draft
from dagwhen.tui.widgets.styled_text import StyledLine, StyleName, TextSpan, shortened, wrapped

SIDE, KIND, MORE = "side", "kind", "fold"
_SEARCHED = ("tz", "exchange", "country", "against")  # Fields with long lists of values.


class FormRow(NamedTuple):
    key: str
    label: str
    text: str
    help: str
    group: FieldGroup | None = None
    default: str = ""  # Shown faintly while the field is empty.
    choices: Mapping[str, str] | None = None  # If only these are allowed: each label, and its value.
    listing: Callable[[], Mapping[str, str]] | None = None  # The entries of its list, with their descriptions.
    meant: Callable[[str], str] | None = None  # Finds the entry that some text names, such as a zone by its city.
    searched: bool = False  # Typing opens its list and searches it.
    is_set: bool = False


def form_rows(
    draft: Draft, prediction: Prediction | None, side: str | None, *, show_all: bool, kept: set[str], measured: str = ""
) -> list[FormRow]:
    """`prediction` supplies the default values. A rarely used field is shown only if it is set or is in `kept`."""
    values, defaults = _values(draft, prediction), _defaults(draft, prediction)
    defaults |= {"takes": f"{measured}, measured"} if measured else {}
    fields = draft.fields(prediction.settings.kind.reading if prediction else None)
    fields.sort(key=lambda field: list(FieldGroup).index(field.group))
    rare = [field for field in fields if field.rare and field.key not in values and field.key not in kept]
    kinds = {label: kind.help for label, kind in OFFERED_KINDS.items()}
    rows = [_choice_row(KIND, "Kind", draft.kind.label, "What sort of schedule it is.", FieldGroup.WHEN, kinds)]
    if side:
        state = {"A": "The schedule itself", "B": "The one it is compared with"}
        rows.insert(
            0, _choice_row(SIDE, "Side", side, "Which side the form edits. B is A with your changes.", None, state)
        )
    rows += [
        _field_row(field, printable(values.get(field.key, "")), defaults.get(field.key))
        for field in fields
        if show_all or field not in rare
    ]
    if rare:
        words = "▾ Fewer settings" if show_all else f"▸ {counted(len(rare), 'more setting')}"
        rows.append(FormRow(MORE, words, "", f"{', '.join(field.label for field in rare)}.", choices={}))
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
        return {"tz": "the calendar's"} if draft.kind.accepts("exchange") else {}
    settings = prediction.settings
    defaults = {"tz": settings.zone.name, "catchup": str(settings.restriction.catchup)}
    return defaults | ({"reading": settings.kind.reading.value} if settings.kind.reading else {})


def _choice_row(
    key: str, label: str, text: str, help: str, group: FieldGroup | None, about: Mapping[str, str]
) -> FormRow:
    return FormRow(
        key, label, text, help, group, choices={each: each for each in about}, listing=lambda: about, is_set=True
    )


def _field_row(field: SettingField, text: str, default: str | None) -> FormRow:
    row = FormRow(field.key, field.label, text, f"{field.help} ({flag_of(field.key)})", field.group, is_set=bool(text))
    if field.shape is FieldType.SWITCH:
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
    return row._replace(searched=field.key in _SEARCHED, meant=field.lookup)


_LABEL_WIDTH = 14
_HELP_LINES = 3
_LIST_MARK = " ▾"

Paragraph = tuple[str, StyleName]
_KeyedLine = tuple[str | None, StyledLine]


class FieldError(NamedTuple):
    key: str
    message: str


class FormPage(NamedTuple):
    rows: Sequence[FormRow]
    current: str | None  # The key of the row that is being edited.
    error: FieldError | None
    about: Sequence[Paragraph]
    has_help: bool = True  # False if the help is shown outside the form.

    def preferred_height(self, width: int) -> int:
        if self.current is None:
            return len(self._summary_lines(width))
        return len(self._all_lines(width, spaced=False)) + 1 + _HELP_LINES + len(_paragraph_lines(self._impacts, width))

    def lines(self, width: int, height: int) -> list[_KeyedLine]:
        """The visible lines, each paired with the key of its row, if it has one."""
        about, spaced = _paragraph_lines(self.about, width), self._all_lines(width, spaced=True)
        texts = [(row.help, StyleName.MUTED) for row in self.rows if row.key == self.current and self.has_help]
        if help := _paragraph_lines(texts, width):
            help += [(None, ())] * (1 + _HELP_LINES - len(help))  # Pad it, so that the text below does not shift.
        if len(spaced) + (1 + _HELP_LINES) * self.has_help + len(about) <= height:
            return [*spaced, *help, *about]
        if self.current is None:
            return self._summary_lines(width)[:height]
        lines, room = self._all_lines(width, spaced=False), max(height - len(help), 1)
        if len(lines) <= room:
            return [
                *lines,
                *help,
                *(about if len(lines) + len(about) <= room else _paragraph_lines(self._impacts, width)),
            ][:height]
        room = room if help else max(room - 1, 1)  # Leave a line for the count of hidden rows.
        y = next(at for at, (key, _) in enumerate(lines) if key == self.current)
        following = next((at for at in range(y + 1, len(lines)) if lines[at][0]), len(lines) - 1)
        top = min(max(following + 1 - room, 0), y)
        shown, below = lines[top : top + room], {key for key, _ in lines[top + room :]} - {None}
        above = {key for key, _ in lines[:top]} - {None}
        counts = [f"{arrow} {len(keys)} more" for arrow, keys in (("↑", above), ("↓", below)) if keys]
        cue: _KeyedLine = (None, (TextSpan("  ".join(counts).rjust(width), StyleName.FAINT),))
        return [*shown, cue, *help[1:]][:height]

    @property
    def _impacts(self) -> list[Paragraph]:
        return [(text, style) for text, style in self.about if style not in (StyleName.PLAIN, StyleName.MUTED)]

    def _summary_lines(self, width: int) -> list[_KeyedLine]:
        """The lines of the closed form, which shows only the fields that are set."""
        rows = [row for row in self.rows if row.is_set or row.key == "tz" or self._has_error(row)]
        return [*(line for row in rows for line in self._lines_of(row, width)), *_paragraph_lines(self.about, width)]

    def _all_lines(self, width: int, *, spaced: bool) -> list[_KeyedLine]:
        lines: list[_KeyedLine] = []
        for group, rows in groupby(self.rows, lambda row: row.group):
            lines += [(None, ())] * (spaced and bool(lines))
            if group:
                lines.append(
                    (
                        None,
                        (
                            TextSpan(f"{group} ", StyleName.STRONG),
                            TextSpan("─" * (width - len(group) - 1), StyleName.RULE),
                        ),
                    )
                )
            lines += [line for row in rows for line in self._lines_of(row, width)]
        return lines

    def _has_error(self, row: FormRow) -> bool:
        return self.error is not None and row.key == self.error.key

    def _lines_of(self, row: FormRow, width: int) -> list[_KeyedLine]:
        if self.error and self._has_error(row):
            return [
                (row.key, _row_line(row, StyleName.ERROR, width)),
                *_paragraph_lines([(f"✖ {self.error.message}", StyleName.ERROR)], width)[1:],
            ]
        style = StyleName.MANUAL if row.key == self.current else StyleName.MUTED
        return [(row.key, (TextSpan(row.label, style),) if row.key == MORE else _row_line(row, style, width))]


def _row_line(row: FormRow, style: StyleName, width: int) -> StyledLine:
    mark = _LIST_MARK if row.choices or row.searched else ""
    room = max(width - _LABEL_WIDTH, 0)
    text = shortened(row.text or row.default, room)
    label = TextSpan(shortened(row.label, _LABEL_WIDTH - 1).ljust(_LABEL_WIDTH), style)
    return (
        label,
        TextSpan(text, StyleName.PLAIN if row.text else StyleName.FAINT),
        TextSpan(mark * (cell_len(text + mark) <= room), StyleName.FAINT),
    )


def _paragraph_lines(paragraphs: Sequence[Paragraph], width: int) -> list[_KeyedLine]:
    return [
        (None, line)
        for text, style in paragraphs
        for line in ((), *(line for part in text.splitlines() for line in wrapped(printable(part), width, style)))
    ]
