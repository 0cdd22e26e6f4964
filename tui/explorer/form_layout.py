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

SIDE, KIND, MORE = "lane", "kind", "fold"
_SEARCHED = ("tz", "exchange", "country", "against")  # Nobody knows these lists by heart.


class FormRow(NamedTuple):
    key: str
    label: str
    text: str
    help: str
    group: FieldGroup | None = None
    default: str = ""  # Shown faintly while there is no text.
    choices: Mapping[str, str] | None = None  # Where nothing else will do: what is shown, and the value it stands for.
    listing: Callable[[], Mapping[str, str]] | None = None  # What its list shows, each with words about it.
    meant: Callable[[str], str] | None = None  # The entry in that list that some words name.
    searched: bool = False  # Typing opens its list.
    is_set: bool = False


def form_rows(
    draft: Draft, prediction: Prediction | None, lane: str | None, *, unfolded: bool, kept: set[str]
) -> list[FormRow]:
    """`forecast` is the last good one, which supplies the defaults. A rare field is shown if it is set, or `kept`."""
    values, defaults = _values(draft, prediction), _defaults(draft, prediction)
    fields = draft.fields(prediction.settings.kind.reading if prediction else None)
    fields.sort(key=lambda field: list(FieldGroup).index(field.group))
    rare = [field for field in fields if field.rare and field.key not in values and field.key not in kept]
    kinds = {label: kind.help for label, kind in OFFERED_KINDS.items()}
    rows = [_choice_row(KIND, "Kind", draft.kind.label, "What sort of schedule it is.", FieldGroup.WHEN, kinds)]
    if lane:
        lanes = {"A": "The schedule itself", "B": "The one it is compared with"}
        rows.insert(
            0, _choice_row(SIDE, "Lane", lane, "Which lane the form edits. B is A with your changes.", None, lanes)
        )
    rows += [
        _field_row(field, printable(values.get(field.key, "")), defaults.get(field.key))
        for field in fields
        if unfolded or field not in rare
    ]
    if rare:
        words = "▾ Fewer settings" if unfolded else f"▸ {counted(len(rare), 'more setting')}"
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
        return {"tz": "the calendar's"} if draft.kind.takes("exchange") else {}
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
    return row._replace(searched=field.key in _SEARCHED, meant=field.meant)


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
    fault: FieldError | None
    about: Sequence[Paragraph]

    def height_wanted(self, width: int) -> int:
        if self.current is None:
            return len(self._brief(width))
        return len(self._full(width, airy=False)) + 1 + _HELP_LINES + len(_paragraph_lines(self._impacts, width))

    def lines(self, width: int, height: int) -> list[_KeyedLine]:
        """Those in sight, each with the key of the row that it is."""
        about, airy = _paragraph_lines(self.about, width), self._full(width, airy=True)
        help = _paragraph_lines([(row.help, StyleName.MUTED) for row in self.rows if row.key == self.current], width)
        help += [(None, ())] * (1 + _HELP_LINES - len(help)) * bool(help)  # So that what follows holds still.
        if len(airy) + 1 + _HELP_LINES + len(about) <= height:
            return [*airy, *help, *about]
        if self.current is None:
            return self._brief(width)[:height]
        lines, room = self._full(width, airy=False), max(height - len(help), 1)
        if len(lines) <= room:
            return [
                *lines,
                *help,
                *(about if len(lines) + len(about) <= room else _paragraph_lines(self._impacts, width)),
            ][:height]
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
        return [(text, ink) for text, ink in self.about if ink not in (StyleName.PLAIN, StyleName.MUTED)]

    def _brief(self, width: int) -> list[_KeyedLine]:
        """Only what is set."""
        rows = [row for row in self.rows if row.is_set or row.key == "tz" or self._is_faulty(row)]
        return [*(line for row in rows for line in self._lines_of(row, width)), *_paragraph_lines(self.about, width)]

    def _full(self, width: int, *, airy: bool) -> list[_KeyedLine]:
        lines: list[_KeyedLine] = []
        for group, rows in groupby(self.rows, lambda row: row.group):
            lines += [(None, ())] * (airy and bool(lines))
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

    def _is_faulty(self, row: FormRow) -> bool:
        return self.fault is not None and row.key == self.fault.key

    def _lines_of(self, row: FormRow, width: int) -> list[_KeyedLine]:
        if self.fault and self._is_faulty(row):
            return [
                (row.key, _row_line(row, StyleName.ERROR, width)),
                *_paragraph_lines([(f"✖ {self.fault.message}", StyleName.ERROR)], width)[1:],
            ]
        ink = StyleName.MANUAL if row.key == self.current else StyleName.MUTED
        return [(row.key, (TextSpan(row.label, ink),) if row.key == MORE else _row_line(row, ink, width))]


def _row_line(row: FormRow, ink: StyleName, width: int) -> StyledLine:
    mark = _LIST_MARK if row.choices or row.searched else ""
    room = max(width - _LABEL_WIDTH, 0)
    text = shortened(row.text or row.default, room)
    label = TextSpan(shortened(row.label, _LABEL_WIDTH - 1).ljust(_LABEL_WIDTH), ink)
    return (
        label,
        TextSpan(text, StyleName.PLAIN if row.text else StyleName.FAINT),
        TextSpan(mark * (cell_len(text + mark) <= room), StyleName.FAINT),
    )


def _paragraph_lines(paragraphs: Sequence[Paragraph], width: int) -> list[_KeyedLine]:
    return [
        (None, line)
        for text, ink in paragraphs
        for line in ((), *(line for part in text.splitlines() for line in wrapped(printable(part), width, ink)))
    ]
