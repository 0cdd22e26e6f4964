"""Writes settings back as text: values for a schedule file, KEY=VALUE changes and command-line flags."""

from collections.abc import Mapping

from dagwhen.engine.cron.expression import cron_texts
from dagwhen.engine.settings.fields import FieldType, parse_switch
from dagwhen.engine.settings.kinds import FIELDS
from dagwhen.engine.settings.resolve import Settings
from dagwhen.engine.times.formatting import exact_text


def portable_values(settings: Settings) -> dict[str, str]:
    """The stated values, in a form that means the same on any day and in any folder.

    Relative times such as 'tomorrow' become exact, and a deployment's defaults are written out.
    """
    spec, zone = settings.spec, settings.zone
    values = dict(spec.stated)
    if spec.kind is None:
        values |= settings.kind.initial_values
    if spec.deployment:
        values |= {"tz": zone.name, "catchup": str(settings.restriction.catchup).lower()}
        values |= {"reading": settings.kind.reading.value} if settings.kind.reading else {}
    if "max_active_runs" in spec.deployment:
        values["max_active_runs"] = str(settings.max_active_runs)
    start, end, _ = settings.restriction
    for key, instant in {"start": start, "end": end, "last_run": settings.last_run, "now": settings.now}.items():
        if key in values and instant is not None:
            values[key] = exact_text(instant, zone)
    values |= settings.kind.pinned_values()
    return {key: values[key] for key in FIELDS if key in values}


def changes_between(old: Settings, new: Settings) -> list[str]:
    """The KEY=VALUE pairs that turn `old` into `new`."""
    before, after = portable_values(old), portable_values(new)
    changed = [key for key in FIELDS if before.get(key) != after.get(key)]
    return [f"{key}={FIELDS[key].as_typed(after[key]) if key in after else ''}" for key in changed]


def flag_of(key: str) -> str:
    return "--" + key.replace("_", "-")


def flags_for(values: Mapping[str, str]) -> list[str]:
    """The command-line arguments that give these settings."""
    words = []
    for key, text in values.items():
        if FIELDS[key].shape is FieldType.SWITCH:
            words.append(flag_of(key if parse_switch(text) else f"no_{key}"))
        else:
            texts = cron_texts(text) if key == "cron" else [FIELDS[key].as_typed(text)]
            words += [word for each in texts for word in (flag_of(key), each)]
    return words
