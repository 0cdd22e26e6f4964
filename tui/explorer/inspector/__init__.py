"""The inspector: the selected run in words."""
