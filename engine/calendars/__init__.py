"""Business calendars: which days are open, which of them get a run, and when each day's window ends."""
