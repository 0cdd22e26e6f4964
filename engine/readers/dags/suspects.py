"""Calls into what cannot be seen, whose results a file treats as DAGs."""

import re

from dagwhen.engine.readers.dags.python.interpreter import Interpreter
from dagwhen.engine.readers.dags.python.values import Spot, Unknown, Value
from dagwhen.engine.readers.dags.recognisers.scene import Scene

_A_DAGS_NAME = re.compile(r"(?i)(\w+_)?dag")


def suspect(interpreter: Interpreter, scene: Scene, *, has_dags: bool) -> Spot | None:
    """The first such call."""

    def origin(value: Value) -> Spot | None:
        spot = value.data.spot if isinstance(value.data, Unknown) else None
        return scene.strangers.get(spot.node) if spot else None

    lines = (
        {each.line for each in scene.strangers.values() if each.file == scene.file}
        if interpreter.unknown_globals
        else ()
    )
    found = [at for at, value in interpreter.unknown_globals if origin(value) or at.line in lines]
    if not has_dags:
        names = interpreter.main.scope.slots
        named = (origin(value) for name, value in names.items() if _A_DAGS_NAME.fullmatch(str(name)))
        found += [*filter(None, named), *scene.scheduled_strangers]
    return next((each for each in found if each.file == scene.file), None)
