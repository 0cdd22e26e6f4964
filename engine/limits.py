"""Limits on the size of input. Larger input is rejected with a message that names the limit."""

FIRST_YEAR = 1970
LAST_YEAR = 2199
MAX_RUNS = 10_000_000
MAX_FILE_BYTES = 5_000_000
MAX_FOLDER_FILES = 20_000
MAX_CRON_LENGTH = 1_000
MAX_TOKENS_PER_FILE = 250_000
MAX_STEPS_PER_FILE = 1_000_000
