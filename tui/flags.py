"""Settings as the command line spells them."""

import shlex
from collections.abc import Mapping

from dagwhen.engine.parsing.schedules import cron_texts, parse_switch
from dagwhen.engine.settings.fields import Shape
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.portable import portable_values
from dagwhen.engine.settings.settings import Settings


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


def command_line(settings: Settings, *more: str) -> str:
    """The command that opens the explorer on these settings."""
    words = ["dagwhen"]
    if custom := settings.source.custom:
        words += ["--timetable", f"{custom.file}:{custom.name}"]
        words += ["--timetable-data", custom.data, "--python", custom.python]
    return shlex.join([*words, *flags_for(portable_values(settings)), *more])
