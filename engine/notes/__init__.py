"""What there is to say about runs and schedules, in one vocabulary."""
