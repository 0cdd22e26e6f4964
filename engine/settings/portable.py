"""Settings as text that means the same on any day and in any folder, for saving and for sharing."""

import shlex

from dagwhen.engine.parsing.schedules import cron_texts, parse_switch
from dagwhen.engine.settings.fields import FIELDS, Kind, Shape
from dagwhen.engine.settings.settings import Settings
from dagwhen.engine.times.wording import exact_text


def portable_values(settings: Settings) -> dict[str, str]:
    """What was stated, with 'tomorrow' pinned down and a deployment's defaults written out."""
    source, zone = settings.source, settings.zone
    values = dict(source.stated)
    if source.kind is None:
        values |= {"every": "1d"} if settings.kind is Kind.PERIOD else {"cron": "none"}
    if source.deployment:
        values |= {"tz": zone.name, "catchup": str(settings.restriction.catchup).lower()}
        values |= {"reading": settings.reading.value} if settings.reading else {}
    start, end, _ = settings.restriction
    for key, instant in {"start": start, "end": end, "last_run": settings.last_run, "now": settings.now}.items():
        if key in values and instant is not None:
            values[key] = exact_text(instant, zone)
    if "events" in values:
        values["events"] = "; ".join(exact_text(event, zone) for event in settings.events)
    return {key: values[key] for key in FIELDS if key in values}


def command_line(settings: Settings, *more: str) -> str:
    """The command that opens the explorer on these settings."""
    words = ["dagwhen"]
    if custom := settings.source.custom:
        words += [
            "--timetable",
            f"{custom.file}:{custom.name}",
            "--timetable-data",
            custom.data,
            "--python",
            custom.python,
        ]
    for key, text in portable_values(settings).items():
        flag = FIELDS[key].flag
        if FIELDS[key].shape is Shape.SWITCH:
            words.append(flag if parse_switch(text) else flag.replace("--", "--no-"))
        else:
            words += [word for each in (cron_texts(text) if key == "cron" else [text]) for word in (flag, each)]
    return shlex.join([*words, *more])


def changes_between(old: Settings, new: Settings) -> list[str]:
    """The KEY=VALUE pairs that turn one into the other."""
    before, after = portable_values(old), portable_values(new)
    return [f"{key}={after.get(key, '')}" for key in FIELDS if before.get(key) != after.get(key)]
