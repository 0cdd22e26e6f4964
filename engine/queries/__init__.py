"""The questions that users ask, each answered once for both the app and the commands."""
