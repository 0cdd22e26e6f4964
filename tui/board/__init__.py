"""The screen for many schedules."""
