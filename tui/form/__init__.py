"""The timetable form."""
