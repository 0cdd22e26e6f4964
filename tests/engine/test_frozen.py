import pickle
from dataclasses import field, replace

import pytest

from dagwhen.engine.frozen import entity, frozen, frozen_entity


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


@entity
class Bag:
    name: str
    weight: int = field(default=1, kw_only=True)
    things: list = field(default_factory=list)


def test_defaults_factories_and_keywords_work_as_in_a_dataclass():
    first, second = Bag("a"), Bag("b", [1], weight=2)
    first.things.append(0)
    assert [vars(each) for each in (first, second, Bag(name="c"))] == [
        {"name": "a", "things": [0], "weight": 1},
        {"name": "b", "things": [1], "weight": 2},
        {"name": "c", "things": [], "weight": 1},
    ]


@pytest.mark.parametrize(("args", "kwargs"), [((), {}), (("a", [], 2), {}), (("a",), {"colour": "red"})])
def test_wrong_arguments_are_refused(args, kwargs):
    with pytest.raises(TypeError, match="__init__"):
        Bag(*args, **kwargs)
