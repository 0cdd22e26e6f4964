"""The explorer and the commands. Both ask the engine, and word its answers."""
