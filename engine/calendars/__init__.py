"""Business calendars, as parts that compose: the open days, which of them, where a day is cut, and the delay."""
