"""Asking for an instant."""

from typing import NamedTuple

from dagwhen.engine.answers.destinations import find_instant
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.times.instants import Instant
from dagwhen.engine.times.wording import moment_words
from dagwhen.engine.times.zones import UTC
from dagwhen.tui.dialogs.prompt import Prompt


class Typed(NamedTuple):
    text: str
    at: Instant


def ask_for_instant(heading: str, settings: Settings, cursor: Instant, now: Instant, text: str = "") -> Prompt[Typed]:
    """What is typed is in the zone of `settings`, and may name one of its holidays."""

    def read(typed: str) -> tuple[Typed, str]:
        at, how = find_instant(settings, typed, cursor, now)
        moments = "  ".join(f"= {moment_words(at, zone)}" for zone in dict.fromkeys((settings.zone, UTC)))
        return Typed(typed, at), f"{moments}\n{how[:1].upper()}{how[1:]}"

    examples = f"Like 2026-11-28 10:00, saturday, 16:00, thanksgiving or +2h.\nTimes are in {settings.zone.name}."
    return Prompt(heading, text, examples, read)
