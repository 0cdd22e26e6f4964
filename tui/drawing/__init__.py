"""What both screens draw with."""
