"""Names to complete, in the shell and in the form."""

from collections.abc import Callable, Iterable

from dagwhen.engine.calendars.exchange import exchange_names
from dagwhen.engine.cron.expression import AIRFLOW_PRESETS
from dagwhen.engine.parsing.zones import zone_names

SUGGESTIONS: dict[str, Callable[[], Iterable[str]]] = {
    "cron": lambda: AIRFLOW_PRESETS,
    "exchange": exchange_names,
    "against": exchange_names,
    "close": lambda: ("market", "market+30m"),
    "tz": zone_names,
}
