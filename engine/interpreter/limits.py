"""Limits on a Python file. A file that is over one is reported with that limit."""

MAX_TOKENS_PER_FILE = 250_000
MAX_STEPS_PER_FILE = 1_000_000
