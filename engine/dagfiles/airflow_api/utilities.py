"""Airflow's own helpers for dates."""

import datetime as dt
import json
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.library.safe_calls import NotPlain, apply_call
from dagwhen.engine.interpreter.library.stdlib import read_the_clock, setting_or_default
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME
from dagwhen.engine.interpreter.objects import truth
from dagwhen.engine.interpreter.values import FALSE, Library, Value, derived, unknown

_MODULES = ("airflow.utils.timezone", "airflow.sdk.timezone", "airflow.providers.common.compat.sdk.timezone")

CONSTANTS = {
    **{f"{module}.utc": Value(Library("pendulum.UTC")) for module in _MODULES},
    **{f"airflow.macros.{name}": Value(Library(f"datetime.{name}")) for name in ("datetime", "timedelta")},
}


def days_ago(scene: Scene, call: Call) -> Value:
    def date(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> dt.datetime:
        return PARSE_TIME.replace(hour=hour, minute=minute, second=second, microsecond=microsecond) - dt.timedelta(n)

    return read_the_clock("today", date, call)


def utc_now(scene: Scene, call: Call) -> Value:
    return read_the_clock("now", lambda: PARSE_TIME, call)


def datetime(scene: Scene, call: Call) -> Value:
    """It puts in the deployment's zone, as a DAG does for any naive date."""
    return apply_call(dt.datetime, call)


def make_aware(scene: Scene, call: Call) -> Value:
    def aware(value: dt.datetime, timezone: Any = scene.constants["airflow.settings.TIMEZONE"].data) -> dt.datetime:
        import pendulum

        if value.tzinfo or not isinstance(timezone, pendulum.Timezone):
            raise NotPlain
        return timezone.convert(value.replace(fold=1))

    return apply_call(aware, call)


def parse(scene: Scene, call: Call) -> Value:
    zone = call.argument(1, "timezone", scene.constants["airflow.settings.TIMEZONE"])
    return call.machine.call(call.to(Value(Library("pendulum.parse")), [call.argument(0, "string")], {"tz": zone}))


def variable(scene: Scene, call: Call) -> Value:
    key, variables = call.argument(0, "key"), scene.deployment.variables
    if not isinstance(key.data, str) or key.data not in variables:
        return setting_or_default(call.argument(1, "default_var", call.argument(None, "default")), call.at)
    is_json, why = truth(call.argument(2, "deserialize_json", FALSE))
    if is_json is None:
        return derived(call.at, why)
    try:
        text = variables[key.data]
        return call.machine.wrap(json.loads(text) if is_json else text).given(key.guesses)
    except (ValueError, RecursionError):
        return unknown(call.at, "is given a value that is not JSON")
