"""Cron strings: what croniter makes of them, their wall-clock ticks, and their meaning in English."""
