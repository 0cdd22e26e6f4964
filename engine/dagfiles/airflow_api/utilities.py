"""Models of Airflow's date helpers and of `Variable.get`."""

import datetime as dt
import json
from dataclasses import dataclass
from typing import Any

from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost, deployed_value
from dagwhen.engine.interpreter.host import Call, ModelledObject
from dagwhen.engine.interpreter.library.allowlist import check_date_format
from dagwhen.engine.interpreter.library.environment import deployment_value_or_default
from dagwhen.engine.interpreter.library.safe_calls import NotConstant, apply_call
from dagwhen.engine.interpreter.library.stdlib import moving_date_from_clock
from dagwhen.engine.interpreter.moving_dates import PARSE_TIME
from dagwhen.engine.interpreter.objects import truth
from dagwhen.engine.interpreter.values import FALSE, ExternalName, Value, unknown, unknown_from
from dagwhen.engine.settings.date_values import ds_add, ds_format

_MODULES = ("airflow.utils.timezone", "airflow.sdk.timezone", "airflow.providers.common.compat.sdk.timezone")

CONSTANTS = {
    **{f"{module}.utc": Value(ExternalName("pendulum.UTC")) for module in _MODULES},
    **{f"airflow.macros.{name}": Value(ExternalName(f"datetime.{name}")) for name in ("datetime", "timedelta")},
}


def days_ago(host: AirflowHost, call: Call) -> Value:
    def date(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> dt.datetime:
        return PARSE_TIME.replace(hour=hour, minute=minute, second=second, microsecond=microsecond) - dt.timedelta(n)

    return moving_date_from_clock("today", date, call)


def utc_now(host: AirflowHost, call: Call) -> Value:
    return moving_date_from_clock("now", lambda: PARSE_TIME, call)


def datetime(host: AirflowHost, call: Call) -> Value:
    """Airflow adds the default time zone here. The result is left naive, since a DAG adds the same zone later."""
    return apply_call(dt.datetime, call)


def make_aware(host: AirflowHost, call: Call) -> Value:
    def aware(value: dt.datetime, timezone: Any = host.constants["airflow.settings.TIMEZONE"].data) -> dt.datetime:
        import pendulum

        if value.tzinfo or not isinstance(timezone, pendulum.Timezone):
            raise NotConstant
        return timezone.convert(value.replace(fold=1))

    return apply_call(aware, call)


def parse(host: AirflowHost, call: Call) -> Value:
    zone = call.argument(1, "timezone", host.constants["airflow.settings.TIMEZONE"])
    return call.nested(Value(ExternalName("pendulum.parse")), [call.argument(0, "string")], {"tz": zone}).run()


def variable(host: AirflowHost, call: Call) -> Value:
    key = call.argument(0, "key")
    if not isinstance(key.data, str) or (found := host.deployment.variable(key.data)) is None:
        return deployment_value_or_default(call.argument(1, "default_var", call.argument(None, "default")), call.at)
    is_json, why = truth(call.argument(2, "deserialize_json", FALSE))
    if is_json is None:
        return unknown_from(call.at, why)
    text = deployed_value(found, call.at).assuming(key.assumptions)
    try:
        return (
            call.interpreter.wrap(json.loads(text.data)).assuming(text.assumptions) if is_json and text.known else text
        )
    except (ValueError, RecursionError):
        return unknown(call.at, "is given a value that is not JSON")


@dataclass(eq=False)
class ParamDefault(ModelledObject):
    """`Param(...)`. A scheduled run gets its default."""

    default: Value


def param(host: AirflowHost, call: Call) -> Value:
    return Value(ParamDefault(call.argument(0, "default")))


def day_macro(host: AirflowHost, call: Call) -> Value:
    """`ds_add` and `ds_format`."""

    def formatted(ds: str, input_format: str, output_format: str) -> str:
        check_date_format(output_format)
        return ds_format(ds, input_format, output_format)

    return apply_call(ds_add if call.name == "ds_add" else formatted, call)
