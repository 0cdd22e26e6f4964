"""Timetables. A built-in one is ticks, which say when, times a reading, which makes runs of them."""
