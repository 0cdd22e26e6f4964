"""The small values of a schedule: crons, a close, yes or no, one of a few words."""

import re
from collections.abc import Sequence

from dagwhen.engine.calendars.close import Close
from dagwhen.engine.cron.expression import Cron, parse_cron
from dagwhen.engine.errors import InputError
from dagwhen.engine.parsing.durations import parse_duration
from dagwhen.engine.parsing.instants import parse_time_of_day
from dagwhen.engine.text import listed, quoted, tidy
from dagwhen.engine.times.instants import DAY, SECOND

_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def cron_texts(typed: str) -> list[str]:
    """Several crons are set apart by semicolons."""
    texts = [re.sub(" ?, ?", ",", tidy(text)) for text in typed.split(";")]
    return [text.lower() if " " not in text else text for text in texts if text]


def parse_crons(typed: str) -> tuple[Cron, ...]:
    if not (texts := cron_texts(typed)):
        raise InputError("The cron is empty. Write one like '0 6 * * *' or @daily.")
    return tuple(map(parse_cron, texts))


def parse_close(typed: str) -> Close:
    market = re.fullmatch(r"market ?(?:([+-]) ?(.+))?", tidy(typed), re.IGNORECASE)
    if not market:
        try:
            return Close(parse_time_of_day(typed) // SECOND * SECOND)
        except InputError as error:
            raise InputError(f"{error} For the exchange's own close, write market or market+30m.") from None
    shift = parse_duration(market[2] or "0")
    if shift.roughly >= DAY:
        raise InputError(f"{quoted(typed)} is a day or more from the close. Keep it under 24h.")
    return Close(-shift.elapsed if market[1] == "-" else shift.elapsed, market=True)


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
