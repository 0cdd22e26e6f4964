"""Variable.get."""

import json

from dagwhen.engine.readers.dags.python.machine import Call
from dagwhen.engine.readers.dags.python.objects import truth
from dagwhen.engine.readers.dags.python.standard import setting_or_default
from dagwhen.engine.readers.dags.python.values import FALSE, Value, derived, unknown
from dagwhen.engine.readers.dags.recognisers.scene import Scene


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
