"""The explorer: the screen that shows and edits one schedule."""
