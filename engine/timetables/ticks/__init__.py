"""The kinds of ticks, a module for each."""
