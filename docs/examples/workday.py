"""A timetable class of one's own: a run after each weekday, reading that day."""

from airflow.timetables.base import DagRunInfo, DataInterval, Timetable


class Workday(Timetable):
    description = "Runs after each weekday."

    def infer_manual_data_interval(self, *, run_after):
        day = run_after.start_of("day").subtract(days=1)
        while day.weekday() > 4:
            day = day.subtract(days=1)
        return DataInterval(day, day.add(days=1))

    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        day = last_automated_data_interval.end if last_automated_data_interval else restriction.earliest
        if day is None:
            return None
        while day.weekday() > 4:
            day = day.add(days=1)
        return DagRunInfo.interval(day, day.add(days=1))
