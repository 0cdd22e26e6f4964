"""Settings as the command line spells them."""

from collections.abc import Mapping

from dagwhen.engine.parsing.schedules import cron_texts, parse_switch
from dagwhen.engine.settings.fields import Shape
from dagwhen.engine.settings.kinds import FIELDS


def flag_of(key: str) -> str:
    return "--" + key.replace("_", "-")


def flags_for(values: Mapping[str, str]) -> list[str]:
    words = []
    for key, text in values.items():
        if FIELDS[key].shape is Shape.SWITCH:
            words.append(flag_of(key if parse_switch(text) else f"no_{key}"))
        else:
            words += [word for each in (cron_texts(text) if key == "cron" else [text]) for word in (flag_of(key), each)]
    return words
