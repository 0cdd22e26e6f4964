"""How much input dagwhen takes. Anything more is refused by name."""

FIRST_YEAR = 1970
LAST_YEAR = 2199
RUNS_A_COMMAND = 10_000_000
BYTES_A_FILE = 5_000_000
FILES_A_FOLDER = 20_000
CHARACTERS_A_CRON = 1_000
