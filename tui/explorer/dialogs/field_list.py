"""The list that a row of the form opens."""

from dagwhen.tui.dialogs.chooser import Chooser, Item
from dagwhen.tui.explorer.form.rows import FormRow


def field_list(row: FormRow, typed: str) -> Chooser[str]:
    choices = row.choices or {}

    def items() -> list[Item[str]]:
        listing = row.listing() if row.listing else {}
        unset = [Item("", "(not set)")] if row.searched and row.text else []
        return [*unset, *(Item(choices.get(name, name), name, about) for name, about in listing.items())]

    current = choices.get(row.text, row.text or row.default)
    return Chooser(row.label, items, current, typed=typed, as_typed=None if choices else str, meant=row.meant)
