"""How much of a Python file is read. Anything more is refused by name."""

TOKENS_A_FILE = 250_000
STEPS_A_FILE = 1_000_000
