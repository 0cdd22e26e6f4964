"""Which recogniser each import path has. Airflow has moved its classes about, so a line names all their homes."""

import re
from functools import lru_cache

from dagwhen.engine.readers.dags.factory_yaml import FACTORY_PATHS, factory_call
from dagwhen.engine.readers.dags.recognisers import assets, dags, dates, groups, strangers, tasks, timetables, variables
from dagwhen.engine.readers.dags.recognisers.scene import Recogniser

LIBRARIES = ("airflow", "cosmos", "dagfactory", "dagwhen")
CONSTANTS = dates.CONSTANTS

# A team's own code may sit in a folder named airflow, so the prefix alone proves nothing.
_CORE = r"airflow\.((datasets|decorators|models|sdk|timetables|utils|providers\.common\.compat)\.(\w+\.)*)?"
_TIMEZONE = rf"{_CORE}timezone\."

_TABLE: list[tuple[str, Recogniser]] = [
    (rf"{_CORE}DAG", dags.dag_class),
    (rf"{_CORE}dag", dags.dag_decorator),
    (r"cosmos\.(\w+\.)*DbtDag", dags.dbt_dag),
    (FACTORY_PATHS, factory_call),
    (rf"{_CORE}TaskGroup|cosmos\.(\w+\.)*DbtTaskGroup", groups.task_group),
    (rf"{_CORE}task_group", groups.group_decorator),
    (rf"{_CORE}(task(\.\w+)?|setup|teardown)", tasks.task_decorator),
    (rf"{_CORE}(chain|chain_linear|cross_downstream)", tasks.joining),
    (r"[\w.]+(Operator|Sensor)\.partial", tasks.mapped_operator),
    (r"airflow\.[\w.]+(Operator|Sensor|Marker)", tasks.operator),
    (rf"{_CORE}(Asset|Dataset)(Alias|\.ref)?", assets.asset),
    (rf"{_CORE}(Asset|Dataset)(All|Any)", assets.condition),
    (rf"{_CORE}asset(\.multi)?", assets.asset_decorator),
    (rf"{_CORE}\w+(Timetable|Schedule|AtRuntime)|dagwhen\.engine\.plugin\.\w+Timetable", timetables.timetable),
    (rf"{_CORE}Variable\.get", variables.variable),
    (r"airflow\.utils\.dates\.days_ago", dates.days_ago),
    (rf"{_TIMEZONE}utcnow", dates.utc_now),
    (rf"{_TIMEZONE}datetime", dates.datetime),
    (rf"{_TIMEZONE}make_aware", dates.make_aware),
    (rf"{_TIMEZONE}parse", dates.parse),
    (rf"{_CORE}import_string", strangers.imported_by_name),
    (rf"{_CORE}(apply_defaults|provide_session)", strangers.plain_decorator),
    (r"airflow\.(?!(dags|plugins|include)\.)(?!.*\.DAG$).*|cosmos\..*", strangers.of_airflow),
]


@lru_cache(maxsize=4096)
def recogniser_for(path: str) -> Recogniser:
    return next((each for pattern, each in _TABLE if re.fullmatch(pattern, path)), strangers.stranger)
