"""A user's own Timetable class."""

from dagwhen.engine.settings.kinds.kind import Basis, Kind
from dagwhen.engine.timetables.protocol import Timetable


class CustomKind(Kind):
    label = "Custom class"

    def __init__(self, basis: Basis) -> None:
        super().__init__(basis)
        assert basis.custom
        self._custom = basis.custom

    def timetable(self) -> Timetable:
        from dagwhen.engine.timetables.custom import CustomTimetable

        return CustomTimetable(self._custom)
