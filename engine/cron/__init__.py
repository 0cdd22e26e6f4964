"""Cron expressions: parsing, their ticks on a wall clock, and descriptions in English."""
