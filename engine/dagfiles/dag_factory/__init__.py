"""The DAGs that dag-factory makes from YAML."""

from dagwhen.engine.dagfiles.airflow_api.host import Scene
from dagwhen.engine.interpreter.host import Call
from dagwhen.engine.interpreter.values import Value


def factory_call(scene: Scene, call: Call) -> Value:
    from dagwhen.engine.dagfiles.dag_factory import loader  # Few projects need a YAML parser.

    return loader.load_yaml_dags(call) if call.name == "load_yaml_dags" else loader.dag_factory(call)
