"""Where the user is looking, and how keys move that. No widgets, so it can run off the painting thread."""
