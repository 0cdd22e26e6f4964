"""The board: the screen that shows all the schedules of a project."""
