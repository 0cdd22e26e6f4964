"""The settings of one schedule: as the user stated them (ScheduleSpec), and parsed (Settings)."""
