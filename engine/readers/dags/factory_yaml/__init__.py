"""The DAGs that dag-factory makes from YAML."""

from dagwhen.engine.readers.dags.python.machine import Call
from dagwhen.engine.readers.dags.python.values import Value
from dagwhen.engine.readers.dags.recognisers.scene import Scene


def factory_call(scene: Scene, call: Call) -> Value:
    from dagwhen.engine.readers.dags.factory_yaml import loading  # Few projects need a YAML parser.

    return loading.load_yaml_dags(call) if call.name == "load_yaml_dags" else loading.dag_factory(call)
