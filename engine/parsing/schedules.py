"""The small values of a schedule: crons, yes or no, one of a few words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from dagwhen.engine.cron.expression import Cron, parse_cron
from dagwhen.engine.errors import InputError
from dagwhen.engine.text import listed, quoted, tidy

_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@lru_cache(maxsize=256)
def cron_texts(typed: str) -> tuple[str, ...]:
    """Several crons are set apart by semicolons."""
    texts = [re.sub(" ?, ?", ",", tidy(text)) for text in typed.split(";")]
    return tuple(text.lower() if " " not in text else text for text in texts if text)


def parse_crons(typed: str) -> tuple[Cron, ...]:
    if not (texts := cron_texts(typed)):
        raise InputError("The cron is empty. Write one like '0 6 * * *' or @daily.")
    return tuple(map(parse_cron, texts))


def is_switch(typed: str) -> bool:
    return tidy(typed).lower() in _SWITCH


def parse_switch(typed: str) -> bool:
    if not is_switch(typed):
        raise InputError(f"{quoted(typed)} is neither true nor false.")
    return _SWITCH[tidy(typed).lower()]


def parse_choice(typed: str, choices: Sequence[str]) -> str:
    if (choice := tidy(typed).lower().replace("_", "-")) not in choices:
        raise InputError(f"{quoted(typed)} is not one of {listed(choices, 'or')}.")
    return choice
