import pickle
from dataclasses import field, replace

from dagwhen.engine.frozen import frozen, frozen_entity


@frozen
class Point:
    x: int
    y: int = 0
    label: str = field(default="", compare=False, repr=False)


@frozen
class Corner(Point):
    pass


@frozen_entity
class Pin:
    at: Point


def test_values_are_equal_by_the_fields_that_are_compared():
    assert len({Point(1), Point(1, 0, "a"), pickle.loads(pickle.dumps(Point(1)))}) == 1
    assert replace(Point(1), y=2) == Point(1, 2) != Point(1)


def test_a_value_of_another_class_is_not_equal():
    assert Corner(1) == Corner(1) != Point(1) != (1, 0)


def test_an_entity_equals_only_itself():
    pin = Pin(Point(1))
    assert len({pin, pin, replace(pin)}) == 2


def test_the_fields_are_shown():
    assert repr(Pin(Corner(1, 2, "a"))) == "Pin(at=Corner(x=1, y=2))"
