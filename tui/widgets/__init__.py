"""What the explorer and the board share: drawing, dialogs, keys, background jobs and the file watcher."""
