"""The screen for one schedule."""
