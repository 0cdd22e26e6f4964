"""The user interfaces: the commands (cli) and the terminal app. Both get their answers from the engine."""
