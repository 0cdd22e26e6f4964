"""Airflow's timetable classes, and dagwhen's own."""

from dataclasses import dataclass

from dagwhen.engine.readers.dags.python import containers
from dagwhen.engine.readers.dags.python.machine import Call, Native
from dagwhen.engine.readers.dags.python.stores import Dict, List
from dagwhen.engine.readers.dags.python.values import Value
from dagwhen.engine.readers.dags.recognisers.scene import Scene


@dataclass(eq=False)
class Timetable(Native):
    """It is read only if a DAG is given it."""

    made: Call
    is_known: bool = True


def timetable(scene: Scene, call: Call) -> Value:
    def as_it_is(value: Value) -> Value:
        changeable = type(value.data) in (List, Dict)
        return Value(containers.copy_of(call.machine, value.data), value.guesses) if changeable else value

    kept = call.passed_to(call.callee)
    kept.args, kept.kwargs = [*map(as_it_is, call.args)], as_it_is(Value(call.kwargs)).data
    kept.kwargs.slots = {name: as_it_is(each) for name, each in kept.kwargs.slots.items()}
    return Value(Timetable(kept))
