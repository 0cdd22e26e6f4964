"""What was stated about a schedule, and what that comes to."""
