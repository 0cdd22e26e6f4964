"""Instants, time zones and periods: their arithmetic, parsing and formatting."""
