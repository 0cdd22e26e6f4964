"""Airflow's `macros`."""

import datetime as dt
import difflib
import json
import re
from functools import cache
from typing import Any

from dateutil import parser, relativedelta, tz

from dagwhen.engine.releases import Release
from dagwhen.engine.settings.date_values import ds_add, ds_format
from dagwhen.engine.settings.template_facts import RUN_TIME, NeedsRunTime, PartlyKnown
from dagwhen.engine.times.zones import exact_zoneinfo


def parse(timestr: str, **options: Any) -> dt.datetime:
    # dateutil would take what is missing from today's date, and a zone's abbreviation from this machine.
    if isinstance(timestr, str) and not re.fullmatch(r"\d{4}-?\d\d-?\d\d[\dTZ:.+ -]*", timestr):
        raise NeedsRunTime
    date: dt.datetime = parser.parse(timestr, **options)
    return date.replace(tzinfo=tz.UTC) if isinstance(date.tzinfo, tz.tzlocal) else date


def gettz(name: str = "") -> dt.tzinfo:
    """A safe version of dateutil's gettz, which would open any path that it is given."""
    try:
        return exact_zoneinfo(name)
    except (LookupError, OSError, ValueError):
        raise NeedsRunTime from None


class _Macros(PartlyKnown):
    def attribute(self, name: str) -> object:
        """A plugin can add any name. But a name that is very close to a date function's is assumed to be a typo."""
        if name not in self.values and difflib.get_close_matches(name[:99], _COMMON_NAMES, cutoff=0.87):
            raise AttributeError(f"'macros' has no attribute '{name}'")
        return super().attribute(name)


_COMMON_NAMES = ("ds_add", "ds_format", "timedelta")


@cache
def macros_of(release: Release) -> PartlyKnown:
    steps = {name: getattr(relativedelta, name) for name in ("relativedelta", "MO", "TU", "WE", "TH", "FR", "SA", "SU")}
    zones = {"gettz": gettz, "UTC": tz.UTC, "tzutc": lambda: tz.UTC}
    dateutil = {
        "relativedelta": PartlyKnown("relativedelta", steps),
        "parser": PartlyKnown("parser", {"parse": parse, "isoparse": parser.isoparse}),
        "tz": PartlyKnown("tz", zones),
    }
    values = {
        **{each.__name__: each for each in (ds_add, ds_format, dt.datetime, dt.timedelta)},
        "dateutil": PartlyKnown("dateutil", dateutil),
        "json": PartlyKnown("json", {"dumps": json.dumps, "loads": json.loads}),
        "ds_format_locale": RUN_TIME,  # It needs Babel's data.
    }
    return _Macros("macros", values, ["ds_format_locale"] if release.rules < (2, 10, 0) else [])
