"""Reads the DAGs that dag-factory builds from YAML."""

from dagwhen.engine.dagfiles.airflow_api.host import AirflowHost
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.values import Value


def factory_call(host: AirflowHost, call: Call) -> Value:
    from dagwhen.engine.dagfiles.dag_factory import loader  # Imported here because few projects need the YAML parser.

    return loader.load_yaml_dags(call) if call.name == "load_yaml_dags" else loader.dag_factory(call)
