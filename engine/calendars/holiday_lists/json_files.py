"""Reads holiday lists in JSON: dates or records, which may be nested under regions and years."""

import json
import re
from collections.abc import Iterator

from dagwhen.engine.calendars.holiday_lists import limits
from dagwhen.engine.calendars.holiday_lists.date_search import contains_date
from dagwhen.engine.calendars.holiday_lists.entries import HolidayEntry, ListContext, apply_heading
from dagwhen.engine.calendars.holiday_lists.free_text import entries_in_line
from dagwhen.engine.calendars.holiday_lists.rows import ListRow
from dagwhen.engine.calendars.holiday_lists.tables import entries_in_rows, entries_in_table
from dagwhen.engine.calendars.holiday_lists.vocabulary import (
    ColumnRole,
    DayStatus,
    normalised_words,
    role_of,
    status_of_name,
)
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import quoted, tidy

_DATE_ROLES = (ColumnRole.DATE, ColumnRole.START, ColumnRole.START_TIME, ColumnRole.OBSERVED)
_MAX_DEPTH = 20


def read_json(text: str, context: ListContext) -> list[HolidayEntry]:
    limits.require_at_most(text.count(",") + text.count("\n{"), limits.CELLS, "values")
    limits.require_at_most(text.count("[") + text.count("{"), limits.ROWS, "lists and objects")
    limits.require_searchable_size(map(str.strip, text.split('"')))
    text = re.sub(r"(?m)^[ \t]*(//|#|```).*", "", text)  # Comments, and the fence of a pasted block.
    try:
        documents = list(_documents(text))
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not JSON that can be read: {error.msg.lower()}.") from None
    except RecursionError:
        raise InputError(f"it is nested over the limit of {_MAX_DEPTH} deep.") from None
    return _entries(documents[0] if len(documents) == 1 else documents, (), context)


def _documents(text: str) -> Iterator[object]:
    """Decode each document in the text. JSON Lines has one per line."""
    decoder, gap, at = json.JSONDecoder(parse_int=str, parse_float=str), re.compile(r"\S"), 0
    while start := gap.search(text, at):
        document, at = decoder.raw_decode(text, start.start())
        yield document


def _entries(node: object, path: tuple[str, ...], context: ListContext) -> list[HolidayEntry]:
    limits.require_at_most(len(path), _MAX_DEPTH, "levels")
    if isinstance(node, list):
        return _in_list(node, path, context)
    if not isinstance(node, dict):
        return entries_in_line(_text(node), "/".join(path) or "item 1", context)
    limits.require_at_most(len(node), limits.ROWS, "rows")
    if node and all(contains_date(key) for key in node):
        return _in_records([(key, _record_for_date(key, value)) for key, value in node.items()], path, context)
    if _is_record(node):
        return _in_records([("", node)], path, context)
    if node and all(isinstance(value, dict) and _is_record(value) for value in node.values()):
        return _in_records([(key, {**value, "summary": key}) for key, value in node.items()], path, context)
    nested: list[HolidayEntry] = []
    named: list[HolidayEntry] = []
    for key, value in ((_text(key), value) for key, value in node.items()):
        found = _entries(value, (*path, key), context)
        if isinstance(value, list | dict):
            nested += apply_heading(key, found)
        else:
            named += [entry._replace(name=key, status=status_of_name(normalised_words(key))) for entry in found]
    if nested:  # A date next to the list is metadata, such as when it was updated.
        named = [entry._replace(status=DayStatus.STAMP) for entry in named]
        labels = [value for key, value in node.items() if role_of(key) is ColumnRole.REGION and isinstance(value, str)]
        if not labels and path[-1:] and path[-1].startswith("item "):
            labels = [value for key, value in node.items() if key in ("name", "id", "code") and isinstance(value, str)]
        if labels and normalised_words(labels[0]) not in map(normalised_words, path):
            nested = apply_heading(_text(labels[0]), nested)
    return nested + named


def _in_list(items: list[object], path: tuple[str, ...], context: ListContext) -> list[HolidayEntry]:
    limits.require_at_most(len(items), limits.ROWS, "rows")
    numbered = [(f"item {at}", item) for at, item in enumerate(items, 1)]
    records = [(place, item) for place, item in numbered if isinstance(item, dict)]
    if any(_is_record(item) for _, item in records) and len(records) == len(items):
        return _in_records(records, path, context)
    rows = [ListRow("/".join((*path, p)), list(map(_text, item))) for p, item in numbered if isinstance(item, list)]
    if len(rows) == len(items) and any(contains_date(cell) for row in rows for cell in row.cells):
        return entries_in_table(rows, context)
    found = [_entries(item, (*path, place), context) for place, item in numbered]
    for (place, item), entries in zip(numbered, found, strict=True):
        if not entries and isinstance(item, str) and any(found):
            raise InputError(f"{quoted(item)} ({'/'.join((*path, place))}) is not a date like 2026-11-26.")
    return [entry for entries in found for entry in entries]


def _in_records(
    records: list[tuple[str, dict[str, object]]], path: tuple[str, ...], context: ListContext
) -> list[HolidayEntry]:
    flat = [_flatten(record) for _, record in records]
    header = list(dict.fromkeys(key for record in flat for key in record))
    limits.require_at_most(len(header) * len(flat), limits.CELLS, "values")
    rows = [
        ListRow("/".join(filter(None, (*path, _text(place)))) or "item 1", [record.get(key, "") for key in header])
        for (place, _), record in zip(records, flat, strict=True)
    ]
    return entries_in_rows(header, [row for row in rows if row.text], context)


def _record_for_date(day: str, value: object) -> dict[str, object]:
    if isinstance(value, dict):
        return {"date": day, **value}
    return {"date": day, "holiday" if isinstance(value, bool) else "name": value}


def _flatten(record: dict[str, object]) -> dict[str, str]:
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            # Calendar services wrap the end in an object. In Google's, an all-day event has a date with no time.
            if role_of(key) is ColumnRole.END and ("date" in value or "isAllDay" not in record):
                cells["all day"] = str("date" in value)
            wrapped = (value[each] for each in ("date", "dateTime", "iso", "name", "en", "text") if each in value)
            value = next(wrapped, "")
        cells[_text(key)] = _text(value)
    return cells


def _is_record(node: dict[str, object]) -> bool:
    holds_a_list = any(
        isinstance(item, dict) and any(role_of(key) in _DATE_ROLES for key in item)
        for value in node.values()
        if isinstance(value, list)
        for item in value[:1]
    ) or any(isinstance(value, list) and contains_date(_text(value[:1])) for value in node.values())
    return not holds_a_list and any(
        role_of(k) in _DATE_ROLES and contains_date(cell) for k, cell in _flatten(node).items()
    )


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(_text(item) for item in value if not isinstance(item, list))
    if isinstance(value, dict):
        value = next((value[key] for key in ("code", "name", "text") if isinstance(value.get(key), str)), None)
    return "" if value is None else tidy(str(value)[: limits.LINE_LENGTH])
