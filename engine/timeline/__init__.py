"""The scheduler, played: nothing else loops over a timetable."""
