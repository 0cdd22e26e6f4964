"""What the explorer and the board share: their keys, their footer, and how they talk to the app."""
