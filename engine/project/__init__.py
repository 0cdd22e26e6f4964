"""Many schedules: where they are, what they share, and what is wrong with them."""
