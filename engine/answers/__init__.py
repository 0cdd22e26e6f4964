"""The questions that people bring, each answered once for the explorer and the commands."""
